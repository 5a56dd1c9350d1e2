//! The six parameter services and `/parameter_events`. r2r's own know no ranges, send no events
//! and check an atomic set one name at a time.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use futures::channel::mpsc;
use futures::future::{Either, ready};
use futures::{FutureExt, Stream, StreamExt, stream};
use r2r::rcl_interfaces::msg::{Parameter, ParameterEvent, SetParametersResult};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use r2r::{Publisher, QosProfile, ServiceRequest, WrappedServiceTypeSupport};

use super::interfaces::{describe, from_ros, list, messages, to_ros, type_code};
use super::logging::{now, without_nul};
use super::parameters::Parameters;
use super::program::Node;
use crate::params::{self, Overrides, Spec, Table, Value};

/// How many requests to set may wait, which is as many as the middleware holds.
const MAX_REQUESTS: usize = QosProfile::parameters().depth;

/// The parameters in force.
pub(super) type Current<S> = Rc<RefCell<Parameters<S>>>;

/// Serves `parameters` from now on. A change takes effect only if `apply` accepts its settings.
/// Its second argument says whether to read the settings' files anew.
pub(super) fn serve<S: Table + Clone + 'static>(
    node: &mut Node,
    parameters: Parameters<S>,
    apply: impl AsyncFn(S, bool) -> Result<()> + 'static,
) -> Result<Current<S>> {
    parameters.report();
    let current = Rc::new(RefCell::new(parameters));
    serve_reads(node, &current)?;

    let setter = Setter {
        current: current.clone(),
        node: node.name.to_string(),
        events: (node.ros).create_publisher("/parameter_events", QosProfile::parameter_events())?,
        apply,
    };
    let all = messages(&current.borrow(), |_| true);
    setter.announce(all, Vec::new());

    // One task takes both kinds of set, so that each sees the result of the last.
    let singly = requests::<SetParameters::Service>(node, "set_parameters")?;
    let together = requests::<SetParametersAtomically::Service>(node, "set_parameters_atomically")?;
    let arriving = stream::select(singly.map(Either::Left), together.map(Either::Right));
    // A set waits for the frame in hand, and r2r drops what does not fit its own queue of ten.
    let (queue, mut sets) = mpsc::channel(MAX_REQUESTS);
    node.spawn(arriving.map(Ok).forward(queue).map(drop))?;
    node.spawn(async move {
        while let Some(request) = sets.next().await {
            match request {
                Either::Left(request) => {
                    let results = setter.set_each(&request.message.parameters).await;
                    respond(request, SetParameters::Response { results });
                }
                Either::Right(request) => {
                    let result = setter.set(&request.message.parameters).await;
                    respond(request, SetParametersAtomically::Response { result });
                }
            }
        }
    })?;
    Ok(current)
}

fn serve_reads<S: Table + 'static>(node: &mut Node, current: &Current<S>) -> Result<()> {
    answer::<GetParameters::Service, S>(node, "get_parameters", current, |all, request| {
        let values = request.names.iter().map(|name| to_ros(all.get(name)));
        GetParameters::Response {
            values: values.collect(),
        }
    })?;
    answer::<GetParameterTypes::Service, S>(
        node,
        "get_parameter_types",
        current,
        |all, request| {
            let types = request
                .names
                .iter()
                .map(|name| type_code(all.get(name).as_ref()));
            GetParameterTypes::Response {
                types: types.collect(),
            }
        },
    )?;
    answer::<DescribeParameters::Service, S>(
        node,
        "describe_parameters",
        current,
        |all, request| {
            let descriptors = request.names.iter().map(|name| describe(all.specs(), name));
            DescribeParameters::Response {
                descriptors: descriptors.collect(),
            }
        },
    )?;
    answer::<ListParameters::Service, S>(node, "list_parameters", current, |all, request| {
        let result = list(all.specs(), request);
        ListParameters::Response { result }
    })
}

fn requests<T: WrappedServiceTypeSupport + 'static>(
    node: &mut Node,
    service: &str,
) -> Result<impl Stream<Item = ServiceRequest<T>> + Unpin + use<T>> {
    let name = format!("~/{service}");
    Ok(node.ros.create_service(&name, QosProfile::parameters())?)
}

fn answer<T: WrappedServiceTypeSupport + 'static, S: 'static>(
    node: &mut Node,
    service: &str,
    current: &Current<S>,
    reply: fn(&Parameters<S>, &T::Request) -> T::Response,
) -> Result<()> {
    let current = current.clone();
    let task = requests::<T>(node, service)?.for_each(move |request| {
        let response = reply(&current.borrow(), &request.message);
        respond(request, response);
        ready(())
    });
    node.spawn(task)
}

fn respond<T: WrappedServiceTypeSupport + 'static>(
    request: ServiceRequest<T>,
    response: T::Response,
) {
    if let Err(error) = request.respond(response) {
        tracing::warn!("the answer to a parameter request was lost: {error}");
    }
}

fn result(outcome: Result<()>) -> SetParametersResult {
    let reason = outcome.err().map(|error| format!("{error:#}"));
    if let Some(reason) = &reason {
        tracing::warn!("refused a change: {reason}");
    }
    SetParametersResult {
        successful: reason.is_none(),
        reason: without_nul(&reason.unwrap_or_default()),
    }
}

struct Setter<S, F> {
    current: Current<S>,
    node: String,
    events: Publisher<ParameterEvent>,
    apply: F,
}

impl<S: Table + Clone, F: AsyncFn(S, bool) -> Result<()>> Setter<S, F> {
    /// Each is judged by itself, unless they are a dump, whose values only make sense together.
    async fn set_each(&self, requested: &[Parameter]) -> Vec<SetParametersResult> {
        let values = requested.iter().filter_map(|one| from_ros(one).ok());
        let mut dump: Overrides = values.collect();
        dump.retain(|name, value| self.current.borrow().check_live(name, value).is_ok());
        if !params::is_dump(&S::specs(), &dump) || self.change(&dump).await.is_err() {
            dump.clear();
        }
        let mut results = Vec::new();
        for one in requested.chunks(1) {
            let is_loaded = dump.contains_key(&one[0].name);
            results.push(if is_loaded {
                result(Ok(()))
            } else {
                self.set(one).await
            });
        }
        results
    }

    async fn set(&self, requested: &[Parameter]) -> SetParametersResult {
        let changes: Result<Overrides, _> = requested.iter().map(from_ros).collect();
        result(async { self.change(&changes?).await }.await)
    }

    async fn change(&self, changes: &Overrides) -> Result<()> {
        let old = self.current.borrow().clone();
        let new = old.with(changes)?;
        let is_live = |spec: &Spec| !spec.start_only && changes.contains_key(&spec.name);
        if new.specs().iter().any(is_live) {
            // A file's name is set again because its content has changed.
            let repeats_file = |(name, value): (&String, &Value)| {
                let is_file = name.ends_with("_file") && !value.to_string().is_empty();
                is_file && old.get(name).as_ref() == Some(value)
            };
            (self.apply)(new.settings.clone(), changes.iter().any(repeats_file)).await?;
        }
        // A preset changes more than itself.
        let differs = |name: &str| new.get(name) != old.get(name);
        let changed = messages(&new, |name| changes.contains_key(name) || differs(name));
        self.announce(Vec::new(), changed);
        self.current.replace(new);
        Ok(())
    }

    fn announce(&self, new_parameters: Vec<Parameter>, changed_parameters: Vec<Parameter>) {
        let event = ParameterEvent {
            stamp: now(),
            node: self.node.clone(),
            new_parameters,
            changed_parameters,
            deleted_parameters: Vec::new(),
        };
        if let Err(error) = self.events.publish(&event) {
            tracing::warn!("a parameter event was lost: {error}");
        }
    }
}

//! What every node does first and last: arguments, logging, signals and the exit status.

use std::io::Write;
use std::panic;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use signal_hook::consts::{SIGALRM, SIGINT, SIGTERM};

use super::parameters::{self, Parameters};
use super::transport::{self, Transport};
use super::{logging, memory};
use crate::arguments::{Arguments, NodeName, Request, Rule};
use crate::params::{ParameterError, Spec, Table};
use crate::stream::{Failure, Topic};

/// An r2r node with its names, its tasks and its signals.
pub(super) struct Node {
    pub(super) ros: r2r::Node,
    pub(super) name: NodeName,
    /// A thread is stuck in a driver, so the process must end without its exit handlers.
    pub(super) abandons_thread: bool,
    remappings: Vec<Rule>,
    tasks: LocalPool,
    stop: Arc<AtomicBool>,
    input_ended: Arc<AtomicBool>,
}

impl Node {
    /// Waits for messages, then runs the tasks that they wake. False once told to stop.
    pub(super) fn spin(&mut self, timeout: Duration) -> bool {
        self.ros.spin_once(timeout);
        self.tasks.run_until_stalled();
        !self.stop.load(Ordering::Relaxed)
    }

    /// Whether SIGALRM has said that no more input will come.
    pub(super) fn input_has_ended(&self) -> bool {
        self.input_ended.load(Ordering::Relaxed)
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + 'static) -> Result<()> {
        Ok(self.tasks.spawner().spawn_local(task)?)
    }

    /// The absolute name of `topic`, after remapping.
    pub(super) fn resolve(&self, topic: &str) -> String {
        self.name.resolve(topic, &self.remappings)
    }

    /// Whether another node publishes the absolute name `topic`.
    pub(super) fn is_published(&self, topic: &str) -> bool {
        let publishers = self
            .ros
            .get_publishers_info_by_topic(topic, false)
            .unwrap_or_default();
        publishers.iter().any(|publisher| {
            let namespace = publisher.node_namespace.trim_end_matches('/');
            (namespace, publisher.node_name.as_str()) != (self.name.namespace(), self.name.name())
        })
    }

    pub(super) fn is_remapped(&self, topic: &str) -> bool {
        self.resolve(topic) != self.name.resolve(topic, &[])
    }
}

/// Whether the nodes were built with this type of message. The ROS 2 from PyPI has no tf2_msgs.
pub(super) fn has_type(topic: Topic) -> bool {
    r2r::WrappedNativeMsgUntyped::new_from(topic.type_name).is_ok()
}

/// Runs `body` as a node. Exits with 0 when told to stop, 1 on a failure and 2 on wrong usage.
pub(super) fn main<S: Table>(
    name: &str,
    aliases: &[&str],
    about: &str,
    transport: Transport,
    topics: fn(&S, Request) -> Vec<String>,
    body: impl FnOnce(&mut Node, Parameters<S>) -> Result<()>,
) -> ExitCode {
    let arguments = match Arguments::parse(std::env::args_os().skip(1)) {
        Ok(arguments) => arguments,
        Err(error) => return fail(&error, 2),
    };
    if let Some(request) = arguments.request {
        let specs = Parameters::<S>::own_specs();
        let text = match request {
            Request::Help => help(about, &specs),
            Request::Parameters => format!("{:#}\n", parameters::to_json(&specs)),
            Request::Inputs | Request::Outputs => {
                let node = arguments.node_name(name);
                let resolve = |topic: &String| node.resolve(topic, &arguments.remappings) + "\n";
                match S::resolve(&arguments.overrides::<S>(&node, aliases)) {
                    Ok(settings) => topics(&settings, request).iter().map(resolve).collect(),
                    Err(error) => return fail(&error.into(), 2),
                }
            }
        };
        let written = std::io::stdout().write_all(text.as_bytes());
        return written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    memory::use_one_heap();
    let mut node = match start(name, transport, &arguments) {
        Ok(node) => node,
        Err(error) => return fail(&error, 2),
    };
    let outcome = Parameters::new(arguments.overrides::<S>(&node.name, aliases))
        .map_err(anyhow::Error::from)
        .and_then(|parameters| body(&mut node, parameters));
    let status = match &outcome {
        Ok(()) => 0,
        Err(error) if error.is::<ParameterError>() => 2,
        Err(error) if matches!(error.downcast_ref(), Some(Failure::Settings(_))) => 2,
        Err(_) => 1,
    };
    let code = outcome.map_or_else(|error| fail(&error, status), |()| ExitCode::SUCCESS);
    if node.abandons_thread {
        drop(node);
        signal_hook::low_level::exit(status.into());
    }
    code
}

fn fail(error: &anyhow::Error, status: u8) -> ExitCode {
    if tracing::enabled!(tracing::Level::ERROR) {
        tracing::error!("{error:#}");
    } else {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(status)
}

fn start(name: &str, transport: Transport, arguments: &Arguments) -> Result<Node> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    // LLVM, in an OpenCL driver, takes SIGUSR1 and SIGUSR2 for itself.
    let input_ended = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGALRM, input_ended.clone())?;
    let profile = match transport {
        Transport::LargeMessages => transport::offer_profile(),
        Transport::Default => None,
    };
    let mut ros = r2r::Node::create(context()?, name, "").context("ROS refused the node")?;
    logging::install(&mut ros, arguments)?;
    if profile.is_some() {
        transport::defer_discovery();
    }
    Ok(Node {
        name: NodeName::new(&ros.namespace()?, ros.name()?),
        ros,
        abandons_thread: false,
        remappings: arguments.remappings.clone(),
        tasks: LocalPool::new(),
        stop,
        input_ended,
    })
}

fn context() -> Result<r2r::Context> {
    // r2r panics at arguments that rcl refuses.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let created = panic::catch_unwind(r2r::Context::create);
    panic::set_hook(hook);
    let created = created.map_err(|panic| {
        let reason = panic.downcast::<String>().unwrap_or_default();
        anyhow!("ROS refused to start: {reason}")
    })?;
    created.context(
        "ROS refused to start, as it does if it cannot write its log file; set ROS_LOG_DIR to a \
         writable folder, or pass --ros-args --disable-external-lib-logs",
    )
}

fn help(about: &str, specs: &[Spec]) -> String {
    let rows = specs.iter().map(|spec| {
        let Spec {
            name,
            default,
            meaning,
            ..
        } = spec;
        let values = parameters::values(spec);
        format!("  {name}:={default}  ({values})\n      {meaning}\n")
    });
    format!(
        "{about}\n\n\
         Arguments:\n  \
           --ros-args [-p NAME:=VALUE] [--params-file FILE] [-r FROM:=TO] [--log-level LEVEL]\n  \
           --parameters  Print the parameters as JSON\n  \
           --inputs      Print the topics that these arguments make it look for first\n  \
           --outputs     Print the topics that these arguments make it publish\n\n\
         Parameters, with their defaults:\n{}",
        rows.collect::<String>()
    )
}

//! A node's subscriptions, which exist only while they are needed.

use anyhow::{Context, Result};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};

use super::parameters::Parameters;
use super::program::Node;
use super::qos::Qos;
use crate::params::Table;
use crate::stream::{Diagnosis, Input, Role};

pub(super) struct Subscription {
    pub(super) input: Input,
    /// The name that rcl is given, and remaps once more.
    unresolved: String,
    qos: Qos,
    needed: bool,
    open: Option<Open>,
}

struct Open {
    messages: BoxStream<'static, Vec<u8>>,
    qos: Qos,
    has_spoken: bool,
}

/// Who publishes an input.
pub(super) struct Sources {
    pub(super) count: usize,
    /// Why one of them cannot reach us.
    pub(super) mismatch: Option<Diagnosis>,
    all_latched: bool,
}

impl Subscription {
    pub(super) fn new(
        node: &Node,
        parameters: &mut Parameters<impl Table>,
        mut input: Input,
    ) -> Result<Self> {
        let name = input.topic.name;
        let unresolved = match input.beside {
            Some(image) if !node.is_remapped(name) => {
                let image = node.resolve(image);
                let camera = image.rsplit_once('/').map_or("", |(camera, _)| camera);
                format!("{camera}/camera_info")
            }
            _ if input.suffix.is_empty() => name.to_owned(),
            _ => node.resolve(name) + input.suffix,
        };
        input.resolved = node.resolve(&unresolved);
        let defaults = if input.latched {
            Qos::latched()
        } else {
            Qos::input()
        };
        let qos = parameters.declare(&Qos::prefix(&input.resolved, "subscription"), &defaults)?;
        Ok(Self {
            input,
            unresolved,
            qos,
            needed: false,
            open: None,
        })
    }

    pub(super) fn sources(&self, node: &Node) -> Result<Sources> {
        let Input {
            resolved, topic, ..
        } = &self.input;
        let publishers = node.ros.get_publishers_info_by_topic(resolved, false)?;
        let mut mismatches = publishers.iter().filter_map(|publisher| {
            let (source, their_type) = (&publisher.node_name, &publisher.topic_type);
            if their_type != topic.type_name {
                let message = format!(
                    "{resolved} must be a {}, but `{source}` publishes a {their_type}; remap \
                     `{}` to another topic{}",
                    topic.type_name, topic.name, self.input.advice
                );
                return Some(Diagnosis::error("wrong_type", message));
            }
            let [policy, asked, offered] = self.qos.conflict(&publisher.qos_profile)?;
            let message = format!(
                "{resolved} has incompatible QoS: this node asks for {policy} {asked}, but \
                 `{source}` offers {offered}. Change the publisher, or set {}{policy}:={offered}",
                Qos::prefix(resolved, "subscription")
            );
            Some(Diagnosis::error("qos_mismatch", message))
        });
        let mut offers = publishers.iter().map(|publisher| &publisher.qos_profile);
        Ok(Sources {
            count: publishers.len(),
            mismatch: mismatches.next(),
            all_latched: !publishers.is_empty()
                && offers.all(|offer| Qos::latched().conflict(offer).is_none()),
        })
    }

    /// Subscribes or leaves.
    pub(super) fn update(
        &mut self,
        node: &mut Node,
        needed: bool,
        sources: &Sources,
    ) -> Result<()> {
        self.needed = needed;
        // A calibration that was latched before we came reaches only a subscription that asks.
        let asks = self.input.role == Role::Calibration && sources.all_latched;
        let qos = if asks && self.qos == Qos::input() {
            Qos::latched()
        } else {
            self.qos.clone()
        };
        // r2r ends a dropped subscription only at its next message. A silent one is kept, or they
        // would pile up while a camera is off.
        self.open.take_if(|open| {
            if needed {
                open.qos != qos
            } else {
                open.has_spoken
            }
        });
        if needed && self.open.is_none() {
            let messages = (node.ros)
                .subscribe_raw(&self.unresolved, self.input.topic.type_name, qos.profile())
                .with_context(|| format!("cannot subscribe to {}", self.input.resolved))?;
            self.open = Some(Open {
                messages: messages.boxed(),
                qos,
                has_spoken: false,
            });
        }
        Ok(())
    }

    /// What the last spin brought, which is one message at most.
    pub(super) fn take(&mut self) -> Option<Vec<u8>> {
        let open = self.open.as_mut()?;
        let cdr = open.messages.next().now_or_never()??;
        open.has_spoken = true;
        // A calibration may not be sent again.
        (self.needed || self.input.role == Role::Calibration).then_some(cdr)
    }
}

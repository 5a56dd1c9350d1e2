//! A node's publishers.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use r2r::PublisherUntyped;

use super::parameters::Parameters;
use super::program::Node;
use super::qos::{Qos, Reliability};
use crate::image::Pool;
use crate::params::Table;
use crate::stream::{Outgoing, Topic, Wanted};

/// Clones publish on the same topics, so each thread takes one.
#[derive(Clone, Default)]
pub(super) struct Outputs {
    publishers: BTreeMap<Topic, PublisherUntyped>,
    /// What messages are encoded in.
    pool: Pool<u8>,
}

impl Outputs {
    pub(super) fn advertise(
        &mut self,
        node: &mut Node,
        parameters: &mut Parameters<impl Table>,
        topic: Topic,
        defaults: &Qos,
    ) -> Result<()> {
        let name = node.resolve(topic.name);
        let prefix = Qos::prefix(&name, "publisher");
        let qos = parameters.declare(&prefix, defaults)?;
        // r2r shows nothing of subscribers that fail to match, so this is said in advance.
        if qos.reliability == Reliability::BestEffort {
            tracing::warn!(
                "{name} is published with reliability best_effort, so a reliable subscriber, as \
                 RViz is by default, is incompatible and gets nothing. Make it best effort too, \
                 or drop `{prefix}reliability`"
            );
        }
        let publisher =
            (node.ros).create_publisher_untyped(topic.name, topic.type_name, qos.profile());
        let publisher = publisher.with_context(|| format!("cannot publish {name}"))?;
        self.publishers.insert(topic, publisher);
        Ok(())
    }

    /// The topics that have a subscriber now.
    pub(super) fn wanted(&self) -> Wanted {
        let subscribed = self.publishers.iter().filter(|(_, publisher)| {
            let count = publisher.get_inter_process_subscription_count();
            count.is_ok_and(|count| count > 0)
        });
        subscribed.map(|(topic, _)| *topic).collect()
    }

    pub(super) fn publish(&self, message: Outgoing) {
        let topic = message.topic;
        if let Err(error) =
            message.with_cdr(&self.pool, |cdr| self.publishers[&topic].publish_raw(cdr))
        {
            tracing::error!("a message on {} was not sent: {error}", topic.name);
        }
    }
}

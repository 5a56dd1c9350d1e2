//! A node's publishers.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use r2r::PublisherUntyped;

use super::parameters::Parameters;
use super::program::Node;
use super::qos::{Qos, Reliability};
use crate::image::Pool;
use crate::params::Table;
use crate::stream::{Outgoing, Topic, Transforms, Wanted};

/// Clones publish on the same topics, so each thread takes one.
#[derive(Clone, Default)]
pub(super) struct Outputs {
    publishers: Arc<Mutex<BTreeMap<Topic, PublisherUntyped>>>,
    /// What messages are encoded in.
    pool: Pool<u8>,
}

impl Outputs {
    /// Declares the parameters of a topic's QoS, and returns that.
    pub(super) fn declare(
        node: &Node,
        parameters: &mut Parameters<impl Table>,
        topic: Topic,
        defaults: &Qos,
    ) -> Result<Qos> {
        let prefix = Qos::prefix(&node.resolve(topic.name), "publisher");
        Ok(parameters.declare(&prefix, defaults)?)
    }

    /// Publishes on `topics` from now on, and on no other.
    pub(super) fn offer(&self, node: &mut Node, topics: &[(Topic, Qos)]) -> Result<()> {
        let mut publishers = self.publishers();
        for (_, publisher) in
            publishers.extract_if(.., |own, _| topics.iter().all(|(topic, _)| topic != own))
        {
            node.ros.destroy_publisher_untyped(publisher);
        }
        for (topic, qos) in topics {
            if publishers.contains_key(topic) {
                continue;
            }
            let name = node.resolve(topic.name);
            // r2r shows nothing of subscribers that fail to match, so this is said in advance.
            if qos.reliability == Reliability::BestEffort {
                tracing::warn!(
                    "{name} is published with reliability best_effort, so a reliable subscriber, as \
                 RViz is by default, is incompatible and gets nothing. Make it best effort too, \
                 or drop `{}reliability`",
                    Qos::prefix(&name, "publisher")
                );
            }
            let publisher =
                node.ros
                    .create_publisher_untyped(topic.name, topic.type_name, qos.profile());
            publishers.insert(
                *topic,
                publisher.with_context(|| format!("cannot publish {name}"))?,
            );
        }
        Ok(())
    }

    /// The topics that have a subscriber now. TF always has some, and keeps no node awake.
    pub(super) fn wanted(&self) -> Wanted {
        let publishers = self.publishers();
        let subscribed = publishers.iter().filter(|(topic, publisher)| {
            let count = publisher.get_inter_process_subscription_count();
            !Transforms::is_on(**topic) && count.is_ok_and(|count| count > 0)
        });
        subscribed.map(|(topic, _)| *topic).collect()
    }

    /// A message on a topic that is no longer offered is dropped.
    pub(super) fn publish(&self, message: Outgoing) {
        let topic = message.topic;
        let Some(publisher) = self.publishers().get(&topic).cloned() else {
            return;
        };
        if let Err(error) = message.with_cdr(&self.pool, |cdr| publisher.publish_raw(cdr)) {
            tracing::error!("a message on {} was not sent: {error}", topic.name);
        }
    }

    fn publishers(&self) -> MutexGuard<'_, BTreeMap<Topic, PublisherUntyped>> {
        self.publishers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

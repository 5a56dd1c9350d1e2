//! A node's subscriptions, which match their publishers and exist only while they are needed.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};

use super::parameters::Parameters;
use super::program::Node;
use super::qos::{Durability, Qos};
use crate::arguments::is_topic_name;
use crate::params::{ParameterError, Table};
use crate::stream::{Diagnosis, Input, Role, Synchroniser};

/// A latched publisher may hold several messages, which all come within this time.
const HISTORY_TIME: Duration = Duration::from_millis(100);
/// A calibration that comes this often in a row, never later than [`REPEAT_TIME`], will come again.
const REPEATS: u32 = 5;
const REPEAT_TIME: Duration = Duration::from_millis(1500);

pub(super) struct Subscription {
    pub(super) input: Input,
    /// The name that rcl is given, and remaps once more.
    unresolved: String,
    /// As the parameters have it.
    asked: Qos,
    /// With what that leaves open taken from the publishers.
    matched: Qos,
    needed: bool,
    /// The identities of the publishers, when there last were any.
    publishers: Vec<Vec<u8>>,
    /// At most one for each QoS. r2r ends a subscription only at a message, so one that is left is
    /// dropped only when it brings one. Until then it can be taken up again.
    readers: Vec<Reader>,
    /// The run of calibrations that have come while none was needed: its length, and its end.
    repeats: (u32, Duration),
}

struct Reader {
    messages: BoxStream<'static, Vec<u8>>,
    qos: Qos,
    /// When the first message came.
    began: Option<Duration>,
    /// The newest message so far of a latched publisher's history.
    held: Option<Vec<u8>>,
}

impl Reader {
    /// What the last spin brought, which is one message at most. Of a latched history, only the
    /// newest is given, or a frame could be processed with an outdated calibration.
    fn take(&mut self, role: Role, now: Duration) -> Option<Vec<u8>> {
        if let Some(cdr) = self.messages.next().now_or_never().flatten() {
            self.began.get_or_insert(now);
            self.held = Some(cdr);
        }
        let is_latched =
            self.qos.durability == Durability::TransientLocal && role != Role::Transforms;
        let in_history = is_latched && now < self.began? + HISTORY_TIME;
        self.held.take_if(|_| !in_history)
    }
}

/// Who publishes an input.
pub(super) struct Sources {
    pub(super) count: usize,
    /// They have taken the place of all earlier ones, as when a driver is started again.
    pub(super) are_new: bool,
    /// Why one of them cannot reach us.
    pub(super) mismatch: Option<Diagnosis>,
}

impl Subscription {
    pub(super) fn new(
        node: &Node,
        parameters: &mut Parameters<impl Table>,
        mut input: Input,
    ) -> Result<Self> {
        let name = input.name.as_str();
        if !is_topic_name(name) {
            let reason =
                "it is no topic name: that has letters, digits, underscores and single slashes";
            return Err(ParameterError::invalid(name, reason).into());
        }
        let unresolved = match &input.beside {
            Some(image) if !node.is_remapped(name) => {
                let image = node.resolve(image);
                let camera = image.rsplit_once('/').map_or("", |(camera, _)| camera);
                format!("{camera}/camera_info")
            }
            _ if input.suffix.is_empty() => name.to_owned(),
            _ => node.resolve(name) + input.suffix,
        };
        input.resolved = node.resolve(&unresolved);
        let defaults = match input.role {
            Role::Transforms if input.latched => Qos::static_transforms(),
            _ if input.latched => Qos::latched(),
            role if role.stands() => Qos::calibration(),
            _ => Qos::input(),
        };
        let asked = parameters.declare(&Qos::prefix(&input.resolved, "subscription"), &defaults)?;
        Ok(Self {
            input,
            unresolved,
            matched: asked.matching(&[]),
            asked,
            needed: false,
            publishers: Vec::new(),
            readers: Vec::new(),
            repeats: (0, Duration::ZERO),
        })
    }

    /// Subscribes as the publishers allow, if the input is `needed`.
    pub(super) fn update(&mut self, node: &mut Node, needed: bool) -> Result<Sources> {
        let Input {
            resolved, topic, ..
        } = &self.input;
        let publishers = node.ros.get_publishers_info_by_topic(resolved, false)?;
        let offers = Vec::from_iter(publishers.iter().map(|publisher| &publisher.qos_profile));
        let mut are_new = false;
        if !offers.is_empty() {
            self.matched = self.asked.matching(&offers);
            let identities = publishers.iter().map(|p| p.endpoint_gid.to_vec());
            let earlier = std::mem::replace(&mut self.publishers, identities.collect());
            are_new = !earlier.iter().any(|known| self.publishers.contains(known));
        }
        self.needed = needed;
        if needed {
            self.repeats.0 = 0;
        }
        if self.is_wanted() && !self.readers.iter().any(|r| r.qos == self.matched) {
            let messages = (node.ros)
                .subscribe_raw(&self.unresolved, topic.type_name, self.matched.profile())
                .with_context(|| format!("cannot subscribe to {resolved}"))?;
            self.readers.push(Reader {
                messages: messages.boxed(),
                qos: self.matched.clone(),
                began: None,
                held: None,
            });
        }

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
            let [policy, asked, offered] = self.matched.conflict(&publisher.qos_profile)?;
            let message = format!(
                "{resolved} has incompatible QoS: this node asks for {policy} {asked}, but \
                 `{source}` offers {offered}. Change the publisher, or set {}{policy}:={offered}",
                Qos::prefix(resolved, "subscription")
            );
            Some(Diagnosis::error("qos_mismatch", message))
        });
        Ok(Sources {
            count: publishers.len(),
            are_new,
            mismatch: mismatches.next().filter(|_| needed),
        })
    }

    pub(super) fn close(&mut self) {
        self.readers.clear();
    }

    /// An idle node stays with a calibration that may not be sent again, to hear of any change.
    /// It leaves one that is repeated, so that a lazy driver can rest.
    fn is_wanted(&self) -> bool {
        let is_watched = self.input.role.stands() && !self.readers.is_empty();
        self.needed || is_watched && self.repeats.0 < REPEATS
    }

    /// Gives what the last spin brought to `synchroniser`, in which this input has the place `index`.
    pub(super) fn deliver(&mut self, synchroniser: &mut Synchroniser, index: usize, now: Duration) {
        let (is_wanted, role) = (self.is_wanted(), self.input.role);
        let mut messages = Vec::new();
        self.readers.retain_mut(|reader| {
            let Some(cdr) = reader.take(role, now) else {
                return true;
            };
            let is_current = is_wanted && reader.qos == self.matched;
            // Two readers may bring one message. That does no harm to a calibration, or to TF.
            messages
                .extend((is_current || role.stands() || role == Role::Transforms).then_some(cdr));
            is_current
        });
        for cdr in messages {
            synchroniser.receive(index, cdr, now);
            if !self.needed {
                let (count, last) = self.repeats;
                let goes_on = now < last + REPEAT_TIME || count >= REPEATS;
                self.repeats = (if goes_on { count + 1 } else { 1 }, now);
            }
            if !is_wanted {
                synchroniser.forget_calibration(index, now);
            }
        }
    }
}

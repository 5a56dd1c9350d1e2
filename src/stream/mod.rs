//! The runtime of a node, without ROS: messages in, messages out. Bag replay runs this same code.
//!
//! ```text
//! CDR -> Synchroniser -> Job -> Worker<impl Processor> -> Outcome -> CDR
//!             |                                              |
//!             +--------------------> Health <----------------+
//! ```
//!
//! [`Synchroniser`] and [`Health`] are quick, and belong on the thread that receives. The [`Worker`]
//! waits for the device. Every `now` is the time since any fixed moment on a steady clock; frames
//! are paired and stamped by their headers alone.

mod backlog;
mod channel;
mod clocks;
pub(crate) mod convert;
mod diagnosis;
mod health;
mod job;
mod outbox;
mod pairing;
mod processor;
mod repeats;
mod synchroniser;
#[cfg(test)]
pub(crate) mod testing;
mod throttle;
mod topic;
mod transforms;
mod worker;

pub(crate) use diagnosis::{Diagnosis, Failure, Severity};
pub(crate) use health::Health;
pub(crate) use job::{Job, Losses, Pixels, Received};
pub(crate) use outbox::{Compressed, Outbox, Outgoing, Payload};
pub(crate) use pairing::PairingSettings;
pub(crate) use processor::{Figure, Processor, Report};
pub(crate) use synchroniser::Synchroniser;
pub(crate) use topic::{Input, Role, Topic, Transport, Wanted};
pub(crate) use transforms::{TF, TF_STATIC, Transforms};
pub(crate) use worker::{Outcome, STATS, Worker};

#[cfg(test)]
mod tests;

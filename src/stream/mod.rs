//! Messages in, messages out: all of a node but ROS itself. Bag replay runs this same code.
//!
//! ```text
//! CDR -> Intake -> Job -> Worker<impl Processor> -> Outcome -> CDR
//!           |                                          |
//!           +-----------------> Health <---------------+
//! ```
//!
//! [`Intake`] and [`Health`] are quick, and belong on the thread that receives. The [`Worker`]
//! waits for the device. Every `now` is the time since any fixed moment on a steady clock; frames
//! are paired and stamped by their headers alone.

mod backlog;
mod convert;
mod diagnosis;
pub(crate) mod filter;
pub(crate) mod flow;
mod health;
mod intake;
mod job;
pub(crate) mod motion;
mod outbox;
mod pairing;
#[cfg(test)]
mod properties;
pub(crate) mod scene;
pub(crate) mod stereo;
#[cfg(test)]
mod testing;
pub(crate) mod tof;
mod topic;
mod worker;

pub(crate) use diagnosis::{Diagnosis, Failure, Severity};
pub(crate) use health::Health;
pub(crate) use intake::{Intake, Losses};
pub(crate) use job::{Job, Received};
pub(crate) use outbox::{
    CONFIDENCE, DEPTH, DEPTH_INFO, DEPTH_RAW, Outbox, Outgoing, POINTS, POINTS_SPARSE,
};
pub(crate) use pairing::PairingSettings;
pub(crate) use topic::{Input, Role, Topic, Transport, Wanted};
pub(crate) use worker::{Outcome, Report, STATS, Worker};

use crate::gpu::{Device, DeviceSettings};
use crate::params::Table;

/// A pipeline with topics: what sets one node apart from another.
pub(crate) trait Processor: Sized {
    /// The node's parameters.
    type Settings: Table + Clone + Send + 'static;

    /// The node's default name.
    const NAME: &'static str;

    /// Other nodes whose sections of a params file apply to this one.
    const ALIASES: &'static [&'static str] = &[];

    /// One or two [`Role::Frame`] inputs, then their companions. Only `start_only` parameters may
    /// bear on this, and on [`outputs`](Self::outputs).
    fn inputs(settings: &Self::Settings) -> Vec<Input>;

    /// What the node offers, [`STATS`] included.
    fn outputs(settings: &Self::Settings) -> Vec<Topic>;

    /// Whether `input` is worth subscribing to.
    fn needs(_settings: &Self::Settings, _input: &Input, wanted: &Wanted) -> bool {
        !wanted.is_empty()
    }

    fn device(settings: &Self::Settings) -> &DeviceSettings;

    fn pairing(_settings: &Self::Settings) -> PairingSettings {
        PairingSettings::default()
    }

    fn new(device: &Device, settings: &Self::Settings) -> Result<Self, Failure>;

    /// A refusal leaves the old settings in force.
    fn configure(&mut self, settings: &Self::Settings) -> Result<(), Failure>;

    /// Forgets earlier frames: time jumped back, or the stream was paused.
    fn reset(&mut self) {}

    /// Computes what `outbox` wants. After a failure, nothing in it is published.
    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure>;
}

#[cfg(test)]
mod tests;

//! What the runtime asks of a node.

use super::{Diagnosis, Failure, Input, Job, Outbox, PairingSettings, Topic, Wanted};
use crate::check::Pipeline;
use crate::gpu::{Device, DeviceSettings, Timings};
use crate::image::Size;
use crate::params::Table;

/// A pipeline with topics: what sets one node apart from another.
pub(crate) trait Processor: Sized {
    /// The node's parameters.
    type Settings: Table + Clone + Send + 'static;

    /// The node's default name.
    const NAME: &'static str;

    /// What its device is checked on.
    const PIPELINE: Pipeline;

    /// Other nodes whose sections of a params file apply to this one.
    const ALIASES: &'static [&'static str] = &[];

    /// The topics on which it may add frames to TF.
    const ADDS_TO_TF: &'static [Topic] = &[];

    /// Other topics on which the sensor may be, the likeliest first, as the settings that would
    /// subscribe to them. A live node takes the first that are published.
    fn alternatives(_settings: &Self::Settings) -> Vec<Self::Settings> {
        Vec::new()
    }

    /// What makes a frame, then what goes with it. Only `start_only` parameters may bear on
    /// this, and on [`outputs`](Self::outputs).
    fn inputs(settings: &Self::Settings) -> Vec<Input>;

    /// What the node offers, [`STATS`](super::STATS) included.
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

/// What a processor says of a frame that it finished.
#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Of the outputs.
    pub(crate) size: Size,
    /// The share of pixels with a value.
    pub(crate) density: f32,
    pub(crate) timings: Timings,
    /// The rectified pair's misalignment, in pixels.
    pub(crate) vertical_offset: Option<f32>,
    /// Whether one camera is above the other, so that matches share a column and not a row.
    pub(crate) is_vertical: bool,
    /// Packets that went missing just before this one.
    pub(crate) missing_packets: u64,
    pub(crate) figures: Vec<Figure>,
    /// Given again with each frame, for as long as they hold. With an error among them, the frame
    /// counts as failed: it gave only what that leaves true.
    pub(crate) warnings: Vec<Diagnosis>,
}

/// Something that a frame has measured, for `/diagnostics` and a replay's summary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Figure {
    pub(crate) name: &'static str,
    pub(crate) value: f32,
    pub(crate) unit: &'static str,
}

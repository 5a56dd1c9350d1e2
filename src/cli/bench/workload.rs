//! What a benchmark runs.

use crate::gpu::{Device, Timings};

/// A pipeline that is ready to be timed.
pub(super) struct Workload {
    pub(super) device: Device,
    /// What is run, for the report's title.
    pub(super) title: String,
    /// What traffic is counted by, and how many of those a frame has.
    pub(super) unit: (&'static str, usize),
    /// Runs one frame from host to host.
    pub(super) frame: Box<dyn FnMut() -> anyhow::Result<Timings>>,
    /// The same frame on the reference, to show the speed-up over it.
    pub(super) reference: Option<Box<dyn FnMut() -> anyhow::Result<Timings>>>,
}

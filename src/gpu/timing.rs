//! Stage times.

use std::ops::Range;
use std::time::Duration;

/// Where a frame's time went on the device. The stages' times are zero unless
/// [`time_stages`](super::Device::time_stages) asks for them. Empty for the reference.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Timings {
    /// From the first kernel's start to the last one's end. Without stage times it is by the host's
    /// clock, and includes the read-back.
    pub device: Duration,
    /// One entry a kernel, in order of first launch.
    pub stages: Vec<StageTime>,
}

/// All launches of one kernel in a frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StageTime {
    /// The kernel's name.
    pub name: &'static str,
    /// Its time on the device.
    pub time: Duration,
    /// Bytes of global memory loaded and stored, as counted by the stage.
    pub traffic: usize,
}

impl Timings {
    /// From each launch's kernel, traffic and time.
    pub(super) fn of(launches: &[(&'static str, usize)], spans: &[Range<Duration>]) -> Self {
        let mut timings = Self::default();
        for (&(name, traffic), span) in launches.iter().zip(spans) {
            let time = span.end.saturating_sub(span.start);
            timings.device = span.end.saturating_sub(spans[0].start);
            match timings.stages.iter_mut().find(|stage| stage.name == name) {
                Some(stage) => {
                    stage.time += time;
                    stage.traffic += traffic;
                }
                None => timings.stages.push(StageTime {
                    name,
                    time,
                    traffic,
                }),
            }
        }
        timings
    }
}

//! Stage times from OpenCL events.

use std::time::{Duration, Instant};

use opencl3::event::Event;

use super::{DeviceError, During, Gpu, lock};

/// Where a frame's time went on the device. Empty for the twins.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Timings {
    /// From the first kernel's start to the last one's end.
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

pub(super) struct Launch {
    name: &'static str,
    traffic: usize,
    event: Event,
}

impl Gpu {
    /// Bytes a second, read and written, of the quickest of a few copies too large for any cache.
    pub(crate) fn copy_bandwidth(&self) -> Result<f64, DeviceError> {
        let bytes = (256 << 20)
            .min(self.info().max_allocation)
            .min(self.info().memory / 8);
        let (source, target) = (self.buffer_from(&vec![1_u8; bytes])?, self.buffer(bytes)?);
        let mut quickest = Duration::MAX;
        for _ in 0..5 {
            let start = Instant::now();
            source.copy_to(&target)?;
            let timed = self.finish()?.device;
            quickest = quickest.min(if timed.is_zero() {
                start.elapsed()
            } else {
                timed
            });
        }
        Ok(2.0 * bytes as f64 / quickest.as_secs_f64())
    }

    pub(super) fn record(&self, name: &'static str, traffic: usize, event: Event) {
        lock(&self.0.launches).push(Launch {
            name,
            traffic,
            event,
        });
    }
}

impl Timings {
    pub(super) fn from_launches(launches: &[Launch]) -> Result<Self, DeviceError> {
        let mut timings = Self::default();
        let mut frame_start = None;
        for &Launch {
            name,
            traffic,
            ref event,
        } in launches
        {
            // A kernel that died reports it here, even where clFinish succeeded.
            let code = event.command_execution_status().during("clGetEventInfo")?.0;
            if code < 0 {
                return Err(DeviceError::Call { call: name, code });
            }
            // Some drivers keep no times, which is no reason to lose the frame.
            let start = event.profiling_command_start().unwrap_or(0);
            let end = event.profiling_command_end().unwrap_or(start);
            let since = |start| Duration::from_nanos(end.saturating_sub(start));
            let time = since(start);
            timings.device = since(*frame_start.get_or_insert(start));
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
        Ok(timings)
    }
}

//! Stage times from OpenCL events.

use std::time::Duration;

use opencl3::event::Event;

use super::{DeviceError, During, Result};

/// Where a frame's time went on the device. Empty for the reference.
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
    pub(super) name: &'static str,
    pub(super) traffic: usize,
    pub(super) event: Event,
}

/// A command that died reports it here, even where clFinish succeeded.
pub(super) fn check_status(event: &Event, call: &'static str) -> Result<()> {
    match event.command_execution_status().during("clGetEventInfo")?.0 {
        code @ ..0 => Err(DeviceError::Call { call, code }),
        _ => Ok(()),
    }
}

impl Timings {
    pub(super) fn of(launches: &[Launch]) -> Result<Self> {
        let mut timings = Self::default();
        let mut frame_start = None;
        for launch in launches {
            let (name, traffic, event) = (launch.name, launch.traffic, &launch.event);
            check_status(event, name)?;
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

//! Measures how well the live pair's rows agree, and what else it says of the calibration.
//!
//! The first frame is measured at once. From then on every tenth is, on a thread of its own, and
//! the result takes effect a fixed number of frames later: no frame waits for it, and the same
//! frames always give the same bits.

mod fit;
mod matches;
mod report;

use std::thread::JoinHandle;

pub use fit::Alignment;
pub use report::{CalibrationDoubt, CalibrationHealth};

use crate::camera::Rig;
use crate::gpu::DeviceError;
use crate::image::Image;
use report::Measurement;

/// Frames from one measurement to the next.
const PERIOD: usize = 10;
/// Frames from the start of a measurement to its use.
const DELAY: usize = 3;
/// A misalignment or a change of it below this many pixels is not worth resampling for.
const NEGLIGIBLE: f64 = 0.25;

pub(super) struct Monitor {
    auto_align: bool,
    frames: usize,
    running: Option<JoinHandle<Measurement>>,
    latest: Option<Measurement>,
    correction: Option<Alignment>,
}

impl Monitor {
    pub(super) fn new(auto_align: bool) -> Self {
        Self {
            auto_align,
            frames: 0,
            running: None,
            latest: None,
            correction: None,
        }
    }

    /// Counts a frame, and calls `pair` if it is one to measure; that has the present correction
    /// applied. Returns whether the correction has changed.
    pub(super) fn advance(
        &mut self,
        vertical: bool,
        pair: impl FnOnce() -> Result<[Image<u8>; 2], DeviceError>,
    ) -> Result<bool, DeviceError> {
        let frame = self.frames;
        if frame.is_multiple_of(PERIOD) {
            let (pair, correction) = (pair()?, self.correction);
            self.running = Some(std::thread::spawn(move || {
                let pair = if vertical {
                    pair.map(|image| image.transposed())
                } else {
                    pair
                };
                Measurement::of(&pair, correction)
            }));
        }
        self.frames += 1;
        let is_due = frame == 0 || frame % PERIOD == DELAY;
        let Some(thread) = self.running.take_if(|_| is_due) else {
            return Ok(false);
        };
        let measurement = thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let before = self.correction;
        if let Some(found) = measurement.alignment.filter(|_| self.auto_align) {
            let size = measurement.size;
            if found.less(before.unwrap_or_default()).magnitude(size) > NEGLIGIBLE {
                self.correction = (found.magnitude(size) > NEGLIGIBLE).then_some(found);
            }
        }
        self.latest = Some(measurement);
        Ok(self.correction != before)
    }

    /// The misalignment that the right image is to be rid of.
    pub(super) fn correction(&self) -> Option<Alignment> {
        self.correction
    }

    pub(super) fn health(&self, rig: Option<Rig>, min_disparity: f64) -> CalibrationHealth {
        let report = |latest: &Measurement| latest.report(self.correction, rig, min_disparity);
        self.latest.as_ref().map(report).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;

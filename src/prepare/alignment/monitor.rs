//! When the pair is measured, and when the result takes effect.
//!
//! The first frame is measured at once. From then on every tenth is, on a thread of its own, and
//! the result takes effect a fixed number of frames later: no frame waits for it, and the same
//! frames always give the same bits.

use std::panic::resume_unwind;
use std::thread::{JoinHandle, spawn};

use super::report::Measurement;
use super::{Alignment, CalibrationHealth};
use crate::camera::Rig;
use crate::image::Image;

/// Frames from one measurement to the next.
pub(super) const PERIOD: usize = 10;
/// Frames from the start of a measurement to its use.
pub(super) const DELAY: usize = 3;
/// A misalignment or a change of it below this many pixels is not worth resampling for.
const NEGLIGIBLE: f64 = 0.25;

/// At the cameras' size, with the present correction applied.
type Pair = [Image<u8>; 2];

pub(crate) struct Monitor {
    auto_align: bool,
    vertical: bool,
    frames: usize,
    running: Option<JoinHandle<Measurement>>,
    latest: Option<Measurement>,
    correction: Option<Alignment>,
}

impl Monitor {
    pub(crate) fn new(auto_align: bool, vertical: bool) -> Self {
        Self {
            auto_align,
            vertical,
            frames: 0,
            running: None,
            latest: None,
            correction: None,
        }
    }

    /// Returns whether the correction has changed. A first frame that is to be corrected cannot
    /// wait for the device, so `first_pair` makes it on the host.
    pub(crate) fn begin_frame(&mut self, first_pair: impl FnOnce() -> Pair) -> bool {
        let before = self.correction;
        if self.auto_align && self.latest.is_none() {
            self.accept(measure(first_pair(), self.vertical, None));
        } else if self.auto_align {
            self.collect();
        }
        self.correction != before
    }

    /// Whether this frame is to read its pair back.
    pub(crate) fn wants_pair(&self) -> bool {
        self.latest.is_none() || self.frames > 0 && self.frames.is_multiple_of(PERIOD)
    }

    /// Takes the pair, if it was wanted.
    pub(crate) fn end_frame(&mut self, pair: Option<Pair>) {
        self.collect();
        let (vertical, correction) = (self.vertical, self.correction);
        match pair {
            Some(pair) if self.latest.is_none() => self.accept(measure(pair, vertical, correction)),
            Some(pair) => self.running = Some(spawn(move || measure(pair, vertical, correction))),
            None => {}
        }
        self.frames += 1;
    }

    /// The misalignment that the right image is to be rid of.
    pub(crate) fn correction(&self) -> Option<Alignment> {
        self.correction
    }

    pub(crate) fn health(&self, rig: Option<Rig>, min_disparity: f64) -> CalibrationHealth {
        let report = |latest: &Measurement| latest.report(self.correction, rig, min_disparity);
        self.latest.as_ref().map(report).unwrap_or_default()
    }

    /// Takes the measurement that is due. Only a correction needs it before the frame's end.
    fn collect(&mut self) {
        if let Some(thread) = self.running.take_if(|_| self.frames % PERIOD == DELAY) {
            self.accept(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
    }

    fn accept(&mut self, measurement: Measurement) {
        if let Some(found) = measurement.alignment.filter(|_| self.auto_align) {
            let size = measurement.size;
            let change = found.less(self.correction.unwrap_or_default());
            if change.magnitude(size) > NEGLIGIBLE {
                self.correction = (found.magnitude(size) > NEGLIGIBLE).then_some(found);
            }
        }
        self.latest = Some(measurement);
    }
}

fn measure(pair: Pair, vertical: bool, correction: Option<Alignment>) -> Measurement {
    let pair = if vertical {
        pair.map(|image| image.transposed())
    } else {
        pair
    };
    Measurement::of(&pair, correction)
}

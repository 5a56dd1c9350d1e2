//! When the pair is measured, and when the result takes effect.
//!
//! The first pair is measured before it is matched. From then on every tenth is, on a thread of its
//! own, and the result takes effect a fixed number of frames later: no frame waits for it, and the
//! same frames always give the same bits. While a fault stands each pair is measured first, and so
//! is each that ends a dark start.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{JoinHandle, spawn};

use super::judge::{Verdict, WARN_FROM};
use super::{Alignment, Judge};
use crate::image::Image;
use crate::prepare::geometry::{Geometry, Reading};
use crate::prepare::luma::Luma;
use crate::prepare::plan::Source;
use crate::prepare::{CalibrationHealth, CalibrationWarning};

/// Frames from one measurement to the next.
pub(super) const PERIOD: usize = 10;
/// Frames from the start of a measurement to its use.
pub(super) const DELAY: usize = 3;
/// Once a misalignment is corrected, a change below this many pixels is not worth a new map.
const NEGLIGIBLE: f64 = 0.25;

/// As the cameras gave it.
type Pair = [Image<u8>; 2];

pub(crate) struct Monitor {
    judge: Arc<Judge>,
    auto_align: bool,
    frames: usize,
    running: Option<JoinHandle<Option<Verdict>>>,
    /// Of the latest pair that showed enough.
    latest: Option<Verdict>,
    /// Until there is one, the contrast from which a pair is worth another try at once.
    promising: f32,
    correction: Option<Alignment>,
}

impl Monitor {
    pub(crate) fn new(judge: Judge, auto_align: bool) -> Self {
        Self {
            judge: judge.into(),
            auto_align,
            frames: 0,
            running: None,
            latest: None,
            promising: 0.0,
            correction: None,
        }
    }

    /// Takes a frame, and returns whether the geometry or the correction has changed.
    pub(crate) fn observe(&mut self, sides: &[Source<'_>; 2], min_disparity: f64) -> bool {
        let before = (self.reading(), self.correction);
        if let Some(thread) = self.running.take_if(|_| self.frames % PERIOD == DELAY) {
            self.accept(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        let (judge, reading, is_due) = (
            self.judge.clone(),
            self.reading(),
            self.frames.is_multiple_of(PERIOD),
        );
        let pair = || sides.each_ref().map(|side| Luma::of(side).image());
        let contrast = || sides.each_ref().map(|side| Luma::of(side).contrast());
        let contrast = self
            .latest
            .is_none()
            .then(contrast)
            .map(|[left, right]| left.min(right));
        let contrast = contrast.filter(|&contrast| contrast >= self.promising);
        self.promising = contrast.map_or(self.promising, |contrast| 1.25 * contrast + 0.5);
        // A fault that the thread found is checked at once on this frame, so that one odd pair
        // costs no depth and changes no reading.
        if contrast.is_some() || self.fault().is_some() {
            self.accept(measure(
                &judge,
                &pair(),
                (reading, true),
                is_due,
                min_disparity,
            ));
        } else if is_due {
            let pair = pair();
            self.running = Some(spawn(move || {
                measure(&judge, &pair, (reading, false), true, min_disparity)
            }));
        }
        self.frames += 1;
        (self.reading(), self.correction) != before
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        self.judge.geometry(self.reading())
    }

    /// The misalignment that the right image is to be rid of.
    pub(crate) fn correction(&self) -> Option<Alignment> {
        self.correction
    }

    pub(crate) fn health(&self) -> CalibrationHealth {
        let misaligned = |Verdict {
                              alignment, size, ..
                          }: &Verdict| {
            let alignment = alignment.filter(|_| !self.auto_align && self.fault().is_none())?;
            let magnitude = alignment.magnitude(*size);
            (magnitude >= WARN_FROM).then_some(CalibrationWarning::Misaligned {
                alignment,
                magnitude,
            })
        };
        let latest = self.latest.as_ref();
        let warnings = [
            latest.and_then(|own| own.warning.clone()),
            latest.and_then(misaligned),
        ];
        CalibrationHealth {
            alignment: latest.and_then(|verdict| verdict.alignment),
            corrected: self.correction.is_some(),
            raw: self.reading() != Reading::Rectified,
            are_only_views_swapped: latest.is_some_and(|verdict| verdict.are_only_views_swapped),
            model: self.geometry().model(),
            warnings: warnings.into_iter().flatten().collect(),
        }
    }

    /// How the images are taken and why, for the log, once they have shown it and if it matters.
    pub(crate) fn decision(&self) -> Option<(Reading, String)> {
        let verdict = self
            .latest
            .as_ref()
            .filter(|_| self.fault().is_none() && self.judge.has_a_choice())?;
        let (own, rival) = verdict.errors;
        let taken = match (verdict.reading, self.geometry().model()) {
            (Reading::OtherModel, Some(model)) => format!("raw ones of a {} lens", model.name(4)),
            (Reading::Rectified, _) => "rectified".to_owned(),
            _ => "raw".to_owned(),
        };
        let otherwise = rival.map(|rival| format!(", and otherwise {rival:.2} px"));
        let text = format!(
            "taking the images for {taken}: their rows are then {own:.2} px apart{}",
            otherwise.unwrap_or_default()
        );
        Some((verdict.reading, text))
    }

    fn reading(&self) -> Reading {
        self.latest
            .as_ref()
            .map_or(self.judge.expected, |verdict| verdict.reading)
    }

    fn fault(&self) -> Option<&CalibrationWarning> {
        self.latest
            .as_ref()?
            .warning
            .as_ref()
            .filter(|warning| warning.is_fault())
    }

    fn accept(&mut self, verdict: Option<Verdict>) {
        let Some(verdict) = verdict else {
            return;
        };
        if verdict.reading != self.reading() {
            self.correction = None;
        }
        let (found, size) = (verdict.alignment, verdict.size);
        self.latest = Some(verdict);
        let Some(found) = found.filter(|_| self.auto_align && self.fault().is_none()) else {
            return;
        };
        let change = found
            .less(self.correction.unwrap_or_default())
            .magnitude(size);
        if change >= self.correction.map_or(WARN_FROM, |_| NEGLIGIBLE) {
            self.correction = (found.magnitude(size) > NEGLIGIBLE).then_some(found);
        }
    }
}

fn measure(
    judge: &Judge,
    pair: &Pair,
    reading: (Reading, bool),
    thorough: bool,
    min_disparity: f64,
) -> Option<Verdict> {
    let verdict = judge.verdict(&judge.matches(pair, thorough), reading, min_disparity)?;
    Some(match pair[0] == pair[1] {
        true => Verdict {
            reading: reading.0,
            warning: Some(CalibrationWarning::Identical),
            ..verdict
        },
        false => verdict,
    })
}

//! The decoder's parameters.

use super::model::{FULL_PHASE, FULL_RANGE};
use crate::cloud::CloudSettings;
use crate::params::{ParameterError, Rules, parameters};

parameters! {
    /// How packets are decoded.
    pub struct TofSettings {
        /// How many ways of unwrapping its phases each pixel puts to the vote.
        hypotheses: usize = 2, 2..=3;
        /// Smooths the signal over 3x3 pixels of like phase first, which finds far more of the
        /// dark and distant surfaces.
        bilateral: bool = true;
        /// The share of the neighbourhood's vote that a depth must win.
        min_confidence: f64 = 0.5, 0.0..=1.0;
        /// The nearest depth, in metres.
        min_depth: f64 = 0.5, 0.0..=18.75;
        /// The furthest depth, in metres; 0 is no limit. The sensor's range ends at 18.75.
        max_depth: f64 = FULL_RANGE, 0.0..=1000.0;
        /// Decodes as libfreenect2's KDE pipeline does: the image is the sensor's mirror image,
        /// saturated samples count, and `max_depth` bears on the vote, which makes false depths.
        exact_reference: bool = false;
    }
    nested {
        /// What the clouds hold. No pixel is ever filled in.
        cloud: CloudSettings = "";
    }
}

impl Rules for TofSettings {
    fn check(&self) -> Result<(), ParameterError> {
        let (min, max) = (self.min_depth, self.max_depth);
        if max > 0.0 && min >= max {
            let reason = format!("{min} m leaves no range below `max_depth`, which is {max} m");
            return Err(ParameterError::invalid("min_depth", reason));
        }
        Ok(())
    }
}

impl TofSettings {
    /// The nearest and the furthest depth.
    pub(super) fn limits(&self) -> [f64; 2] {
        let max = Some(self.max_depth).filter(|&max| max > 0.0);
        [self.min_depth, max.unwrap_or(f64::INFINITY)]
    }

    /// Hypotheses past this fused phase have no vote. Silencing the true hypothesis of a distant
    /// surface lets a false near one win, so only `exact_reference` does it.
    pub(super) fn max_phase(&self) -> f64 {
        match self.exact_reference {
            true => FULL_PHASE * self.limits()[1] / FULL_RANGE,
            false => f64::INFINITY,
        }
    }

    /// Whether the limits apply before the correction for the light source's place.
    pub(super) fn limit_before_parallax(&self) -> bool {
        self.exact_reference && self.hypotheses == 3
    }
}

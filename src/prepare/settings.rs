//! The parameters of what happens to a pair before it is matched.

use crate::params::{ParameterError, Rules, parameters};

parameters! {
    /// How camera images become the pair that is matched.
    pub struct PrepareSettings {
        /// The images are raw: rectify them with the calibration's K, D, R and P.
        rectify: bool = false, start_only;
        /// Match at 1/N of the width and height, each pixel the mean of N x N.
        downsample: usize = 1, 1..=16;
        /// How many bits of a 16-bit sample are in use, from 8 to 16; 0 finds that from the images.
        bit_depth: u32 = 0, 0..=16;
        /// The distance between the cameras in metres, in place of the calibration's; 0 takes the
        /// calibration's.
        baseline: f64 = 0.0, 0.0..=1000.0;
        /// Shift and turn the right image to undo the misalignment that is measured on the pair.
        auto_align: bool = false;
    }
}

impl Rules for PrepareSettings {
    fn check(&self) -> Result<(), ParameterError> {
        if (1..8).contains(&self.bit_depth) {
            let reason = format!("got `{}`, expected 0, or 8 to 16", self.bit_depth);
            return Err(ParameterError::invalid("bit_depth", reason));
        }
        Ok(())
    }
}

impl PrepareSettings {
    pub(super) fn bits_or(&self, observed: u32) -> u32 {
        match self.bit_depth {
            0 => observed,
            given => given,
        }
    }
}

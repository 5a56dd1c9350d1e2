//! The parameters of what happens to a pair before it is matched.

use super::levels::Window;
use crate::convolution::{FilterMode, FilterShape};
use crate::params::{ParameterError, Rules, choice, parameters};

choice! {
    /// A filter for both grey images, before they are matched.
    pub enum Prefilter {
        /// No filter.
        None = "none",
        /// A box blur.
        Box = "box",
        /// A difference of two box blurs, around 128.
        Dog = "dog",
        /// A convolution; around 128 if the weights add up to about 0.
        Convolve = "convolve",
    }
}

impl Prefilter {
    pub(super) fn mode(self) -> Option<FilterMode> {
        match self {
            Self::None => None,
            Self::Box => Some(FilterMode::Box),
            Self::Dog => Some(FilterMode::Dog),
            Self::Convolve => Some(FilterMode::Convolve),
        }
    }
}

parameters! {
    /// How camera images become the pair that is matched.
    pub struct PrepareSettings {
        /// The images are raw: rectify them with the calibration's K, D, R and P. If it is not
        /// given, the topics, the calibration and the images' rows decide.
        rectify: bool = false, start_only;
        /// The degrees that rectified images span from left to right, where they are made from raw
        /// ones; 0 takes the calibration's P, or keeps the resolution of a fisheye's centre.
        rectified_fov: f64 = 0.0, 0.0..=170.0;
        /// Match at 1/N of the width and height, each pixel the mean of N x N.
        downsample: usize = 1, 1..=16;
        /// How many bits of a 16-bit sample are in use, from 8 to 16; 0 follows the levels that the images use.
        bit_depth: u32 = 0, 0..=16;
        /// The distance between the cameras in metres, in place of the calibration's; 0 takes the
        /// calibration's.
        baseline: f64 = 0.0, 0.0..=1000.0;
        /// Shift and turn the right image to undo a misalignment of up to a few pixels.
        auto_align: bool = true;
        /// Filter both grey images before matching: `none`, `box`, `dog` or `convolve`, shaped by
        /// `prefilter_radius` and its like.
        prefilter: Prefilter = Prefilter::None;
    }
    nested {
        /// The prefilter's size and weights, in downsampled pixels.
        prefilter_shape: FilterShape = "prefilter_";
    }
}

impl Rules for PrepareSettings {
    fn check(&self) -> Result<(), ParameterError> {
        if (1..8).contains(&self.bit_depth) {
            let reason = format!("got `{}`, expected 0, or 8 to 16", self.bit_depth);
            return Err(ParameterError::invalid("bit_depth", reason));
        }
        if self.rectified_fov > 0.0 && self.rectified_fov < 10.0 {
            let reason = format!(
                "got `{}`, expected 0, or 10 to 170 degrees",
                self.rectified_fov
            );
            return Err(ParameterError::invalid("rectified_fov", reason));
        }
        let check = |mode| self.prefilter_shape.check_for(mode, "prefilter_");
        self.prefilter.mode().map_or(Ok(()), check)
    }
}

impl PrepareSettings {
    pub(super) fn window_or(&self, observed: Window) -> Window {
        match self.bit_depth {
            0 => observed,
            given => Window::of_bits(given),
        }
    }
}

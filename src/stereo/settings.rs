//! The stereo parameters and their presets.

use super::constants::MAX_RANGE;
use super::preset::Preset;
use crate::camera::Rig;
use crate::cloud::CloudSettings;
use crate::params::{ParameterError, Rules, choice, parameters};
use crate::prepare::PrepareSettings;

choice! {
    /// What a pixel without a match is given.
    pub enum Fill {
        /// The surface around it that is most like it, or behind it if it is occluded.
        Background = "background",
        /// The nearest match within `fill_radius`.
        Nearest = "nearest",
        /// Nothing.
        None = "none",
    }
}

parameters! {
    /// How a pair is matched, and which pixels are published.
    pub struct StereoSettings {
        /// How much is searched, and the size of the network that refines it.
        preset: Preset = Preset::Balanced;
        /// 0 correlates blocks (ZNCC), 1 matches semi-globally.
        stereo_algorithm: u32 = 1, 0..=1;
        /// The first disparity tried, in the camera's pixels.
        min_disparity: i32 = 0, -2048..=2048;
        /// How many disparities are tried, in the camera's pixels: at most 512 times `downsample`. 0
        /// takes a fifth of the image's width, or more if `min_depth` needs it.
        disparity_range: usize = 0, 0..=8192 step 16;
        /// The side of a ZNCC block, in matched pixels.
        correlation_window_size: usize = 9, 3..=255 step 2;
        /// The penalty for a step of one pixel in disparity, on a matching cost of 0 to 32.
        sgm_p1: i32 = 18, 1..=31;
        /// The penalty for the step that the ground makes from one row to the next.
        sgm_p1_ground: i32 = 6, 1..=31;
        /// The penalty for a larger step. It falls to `sgm_p1` at an edge in the image.
        sgm_p2: i32 = 61, 1..=61;
        /// How far the two views' disparities may differ, in grid points; 0 acts as 1.
        disp12_max_diff: i32 = 1, 0..=128;
        /// By how much a match must beat its best rival; for ZNCC, the least correlation in 32nds.
        min_margin: i32 = 4, 0..=40;
        /// How many of 25 points around a match must share it; 0 keeps every speckle.
        speckle_support: i32 = 6, 0..=25;
        /// How far a point that shares a match may differ from it, in grid points.
        speckle_range: i32 = 2, 0..=31;
        /// What a pixel without a match is given.
        fill: Fill = Fill::Background;
        /// How far `fill:=nearest` looks, in grid points.
        fill_radius: i32 = 32, 1..=1024;
        /// How many edge-aware medians smooth ZNCC's map.
        median_passes: usize = 1, 0..=2;
        /// Drops pixels whose chance of being within 2 px is lower; 0 gives a dense map.
        min_confidence: f64 = 0.78, 0.0..=1.0;
        /// Drops pixels that are nearer, in metres.
        min_depth: f64 = 0.0, 0.0..=10000.0;
        /// Drops pixels that are further, in metres; 0 sets no limit.
        max_depth: f64 = 0.0, 0.0..=10000.0;
        /// Drops pixels whose depth has a larger standard deviation, in metres; 0 sets no limit.
        max_depth_error: f64 = 0.0, 0.0..=10000.0;
        /// An image of the left camera's size, black where the rectified view shows the robot itself.
        mask_file: String = String::new();
        /// Averages each pixel over time while it stays still.
        temporal_filter: bool = false;
    }
    nested {
        /// What happens to the images before they are matched.
        prepare: PrepareSettings = "";
        /// What the clouds hold.
        cloud: CloudSettings = "";
    }
}

impl StereoSettings {
    /// The defaults, with `preset`.
    pub fn with_preset(preset: Preset) -> Self {
        Self {
            preset,
            ..Self::default()
        }
    }

    /// The first disparity and their number, in matched pixels: the least that cover the range.
    /// `width`, along the baseline, and `rig` are those of the matched images.
    pub(crate) fn matched_range(&self, width: usize, rig: Option<&Rig>) -> (i32, usize) {
        let factor = self.prepare.downsample;
        let first = self.min_disparity.div_euclid(factor as i32);
        if self.disparity_range > 0 {
            return (
                first,
                self.disparity_range.div_ceil(factor).next_multiple_of(16),
            );
        }
        // With a 90 degree lens, a fifth of the width reaches to 2.5 baselines.
        let nearest = rig.filter(|_| self.min_depth > 0.0).map_or(0.0, |rig| {
            rig.focal() * rig.baseline / self.min_depth + rig.disparity_offset
        });
        let needed = (width as f64 / 5.0).max(nearest + 1.0 - f64::from(first));
        (
            first,
            (needed.ceil() as usize)
                .clamp(64, MAX_RANGE)
                .next_multiple_of(32),
        )
    }

    /// Whether any gate needs a calibration.
    pub(crate) fn gates_depth(&self) -> bool {
        self.min_depth > 0.0 || self.max_depth > 0.0 || self.max_depth_error > 0.0
    }
}

impl Rules for StereoSettings {
    fn check(&self) -> Result<(), ParameterError> {
        if self.disparity_range > MAX_RANGE * self.prepare.downsample {
            let reason = format!(
                "got `{}`, but the limit is {MAX_RANGE} times `downsample`, which is {}",
                self.disparity_range, self.prepare.downsample
            );
            return Err(ParameterError::invalid("disparity_range", reason));
        }
        if self.max_depth > 0.0 && self.max_depth <= self.min_depth {
            let reason = format!(
                "got `{}`, which leaves nothing beyond `min_depth` {}",
                self.max_depth, self.min_depth
            );
            return Err(ParameterError::invalid("max_depth", reason));
        }
        Ok(())
    }
}

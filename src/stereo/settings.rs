//! The stereo parameters and their presets.

use super::constants::MAX_RANGE;
use super::preset::{BALANCED, Preset};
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
    ///
    /// Start from [`StereoSettings::with_preset`] to get a preset's defaults for the other fields.
    pub struct StereoSettings {
        /// `fast` matches a quarter of the pixels, `accurate` matches both images. It also chooses
        /// the defaults that docs/stereo.md lists.
        preset: Preset = Preset::Balanced;
        /// 0 correlates blocks (ZNCC), 1 matches semi-globally.
        stereo_algorithm: u32 = 1, 0..=1;
        /// The first disparity tried, in the camera's pixels.
        min_disparity: i32 = 0, -2048..=2048;
        /// How many disparities are tried, in the camera's pixels: at most 512 times `downsample`.
        disparity_range: usize = 64, 16..=8192 step 16;
        /// The side of a ZNCC block, in matched pixels.
        correlation_window_size: usize = 9, 3..=255 step 2;
        /// The penalty for a step of one pixel in disparity, on a matching cost of 0 to 32.
        sgm_p1: i32 = BALANCED.sgm_p1, 1..=31;
        /// The penalty for the step that the ground makes from one row to the next.
        sgm_p1_ground: i32 = BALANCED.sgm_p1_ground, 1..=31;
        /// The penalty for a larger step. It falls to `sgm_p1` at an edge in the image.
        sgm_p2: i32 = 61, 1..=61;
        /// How far the two views' disparities may differ, in matched pixels; 0 acts as 1.
        disp12_max_diff: i32 = BALANCED.disp12_max_diff, 0..=128;
        /// By how much a match must beat its best rival; for ZNCC, the least correlation in 32nds.
        min_margin: i32 = BALANCED.min_margin, 0..=40;
        /// How many of 25 points around a match must share it; 0 keeps every speckle.
        speckle_support: i32 = 6, 0..=25;
        /// How far a point that shares a match may differ from it, in matched pixels.
        speckle_range: i32 = BALANCED.speckle_range, 0..=31;
        /// What a pixel without a match is given.
        fill: Fill = Fill::Background;
        /// How far `fill:=nearest` looks, in matched pixels.
        fill_radius: i32 = 32, 1..=1024;
        /// How many edge-aware medians smooth the map.
        median_passes: usize = BALANCED.median_passes, 0..=2;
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
    /// The defaults of `preset`.
    pub fn with_preset(preset: Preset) -> Self {
        let row = preset.row();
        Self {
            preset,
            sgm_p1: row.sgm_p1,
            sgm_p1_ground: row.sgm_p1_ground,
            disp12_max_diff: row.disp12_max_diff,
            min_margin: row.min_margin,
            speckle_range: row.speckle_range,
            median_passes: row.median_passes,
            ..Self::default()
        }
    }

    /// The first disparity and their number, in matched pixels: the least that cover the range.
    pub(super) fn matched_range(&self) -> (i32, usize) {
        let factor = self.prepare.downsample;
        let first = self.min_disparity.div_euclid(factor as i32);
        (
            first,
            self.disparity_range.div_ceil(factor).next_multiple_of(16),
        )
    }

    /// Whether any gate needs a calibration.
    pub(crate) fn gates_depth(&self) -> bool {
        self.min_depth > 0.0 || self.max_depth > 0.0 || self.max_depth_error > 0.0
    }
}

impl Rules for StereoSettings {
    fn baseline(given: &Self) -> Self {
        Self::with_preset(given.preset)
    }

    fn check(&self) -> Result<(), ParameterError> {
        if self.matched_range().1 > MAX_RANGE {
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

//! What a region's features rule out, whatever the network makes of them.

use crate::image::Image;
use crate::stereo::PixelStatus::{Ambiguous, Measured};
use crate::stereo::constants::{
    CLEAR_OUT_OF_RANGE, CLEAR_REPEAT, FENCE_HOLES, FENCE_REPEAT, NEAR_DOUBT, REPEAT_DOUBT,
};
use crate::stereo::reference::region_features::mean;
use crate::stereo::steps::{RegionFeatures, RegionScore};

pub(super) fn doubt_regions(features: &Image<RegionFeatures>) -> Image<RegionScore> {
    Image::from_fn(features.size(), |x, y| {
        let mean = |feature| mean(features, (x, y), 1, feature);
        let repeats = i32::from(features[(x, y)].repetition) >= CLEAR_REPEAT;
        let is_fence =
            repeats || (mean(|f| f.repetition) >= FENCE_REPEAT && mean(|f| f.holes) >= FENCE_HOLES);
        let is_near = mean(|f| f.nearer) >= CLEAR_OUT_OF_RANGE;
        RegionScore {
            log_odds: -REPEAT_DOUBT * i32::from(is_fence) - NEAR_DOUBT * i32::from(is_near),
            cause: if repeats { Ambiguous } else { Measured } as i32,
        }
    })
}

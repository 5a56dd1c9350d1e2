//! ZNCC's verdict on each region, from the features of those around it.

use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::confidence::{REGION_WEIGHTS, RegionTerms, dot};
use crate::stereo::constants::{
    BLANK_PENALTY, CLEAR_BLANK, CLEAR_OUT_OF_RANGE, CLEAR_REPEAT, REPEAT_PENALTY,
};
use crate::stereo::reference::region_features::mean;
use crate::stereo::steps::{RegionFeatures, RegionScore};

fn terms(features: &Image<RegionFeatures>, region: (usize, usize)) -> RegionTerms {
    let mean = |radius, feature| mean(features, region, radius, feature);
    RegionTerms {
        inner_out_of_range: mean(1, |f| f.nearer).max(mean(1, |f| f.further)),
        inner_holes: mean(1, |f| f.holes),
        inner_weakness: mean(1, |f| f.weakness),
        outer_out_of_range: mean(2, |f| f.nearer).max(mean(2, |f| f.further)),
        outer_holes: mean(2, |f| f.holes),
        outer_weakness: mean(2, |f| f.weakness),
    }
}

pub(super) fn score_regions(features: &Image<RegionFeatures>) -> Image<RegionScore> {
    Image::from_fn(features.size(), |x, y| {
        let mean = |feature| mean(features, (x, y), 1, feature);
        let (nearer, further) = (mean(|f| f.nearer), mean(|f| f.further));
        let repeats =
            mean(|f| f.repetition).max(features[(x, y)].repetition.into()) >= CLEAR_REPEAT;
        let blank = mean(|f| f.blankness) >= CLEAR_BLANK;
        let cause = match nearer.max(further) >= CLEAR_OUT_OF_RANGE {
            true if nearer >= further => PixelStatus::TooNear,
            true => PixelStatus::TooFar,
            false if blank => PixelStatus::Textureless,
            false if repeats => PixelStatus::Ambiguous,
            false => PixelStatus::Measured,
        };
        let penalty = REPEAT_PENALTY * i32::from(repeats) + BLANK_PENALTY * i32::from(blank);
        RegionScore {
            log_odds: dot(terms(features, (x, y)), REGION_WEIGHTS) - penalty,
            cause: cause as i32,
        }
    })
}

//! What the matcher noticed about a frame as a whole.

use super::{PixelStatus, StereoSettings};

/// A fault that costs part of the image its depth. Its text gives the cause and the fix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// Something is nearer than the search reaches.
    #[error(
        "{:.0}% of the image is nearer than the search reaches and has no depth; raise \
         `disparity_range`, which is {range}", 100.0 * share
    )]
    NearerThanRange {
        /// The share of the image, 0 to 1.
        share: f64,
        /// The `disparity_range` in force.
        range: usize,
    },
    /// Something is further than where the search starts.
    #[error(
        "{:.0}% of the image matches below `min_disparity`, which is {min_disparity}, and has no \
         depth; lower it, or check that left and right are not swapped", 100.0 * share
    )]
    FurtherThanRange {
        /// The share of the image, 0 to 1.
        share: f64,
        /// The `min_disparity` in force.
        min_disparity: i32,
    },
    /// A pattern matches at several disparities.
    #[error(
        "{:.0}% of the image is a repeating pattern that matches at several disparities and has no \
         depth; a projected texture would tell them apart", 100.0 * share
    )]
    RepeatingPattern {
        /// The share of the image, 0 to 1.
        share: f64,
    },
}

impl Doubt {
    /// Wide occlusions mislead a few regions of any scene.
    const NOTABLE_SHARE: f64 = 0.08;

    /// A name that stays the same from frame to frame.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NearerThanRange { .. } => "nearer_than_range",
            Self::FurtherThanRange { .. } => "further_than_range",
            Self::RepeatingPattern { .. } => "repeating_pattern",
        }
    }

    /// Sums up the verdicts of `kernels/stereo/regions.cl`.
    pub(super) fn from_verdicts(verdicts: &[i32], settings: &StereoSettings) -> Vec<Self> {
        let share = |cause: PixelStatus| {
            let count = verdicts
                .iter()
                .filter(|&&verdict| verdict & 15 == cause as i32)
                .count();
            Some(count as f64 / verdicts.len() as f64).filter(|&share| share >= Self::NOTABLE_SHARE)
        };
        let (range, min_disparity) = (settings.disparity_range, settings.min_disparity);
        // A pattern also repeats outside the range, so it explains a lesser share of that.
        let repeating = share(PixelStatus::Ambiguous);
        let astray = |cause| share(cause).filter(|&share| Some(share) > repeating);
        let doubts = [
            astray(PixelStatus::TooNear).map(|share| Self::NearerThanRange { share, range }),
            astray(PixelStatus::TooFar).map(|share| Self::FurtherThanRange {
                share,
                min_disparity,
            }),
            repeating.map(|share| Self::RepeatingPattern { share }),
        ];
        doubts.into_iter().flatten().collect()
    }
}

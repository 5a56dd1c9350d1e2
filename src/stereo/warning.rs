//! What a frame gives reason to warn of. The node, the command line and the API all show this list.

use super::maps::Maps;
use super::{PixelStatus, StatusCounts, StereoSettings};
use crate::prepare::{CalibrationHealth, CalibrationWarning};

/// Wide occlusions mislead a few regions of any scene.
const NOTABLE_SHARE: f64 = 0.08;
/// A frame with a smaller share of measured pixels is as good as empty, however it is filled.
const EMPTY: f64 = 0.05;

/// A reason to distrust a frame, or for its lack of depth. Its text gives the cause and the fix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// The parameter `baseline`, which is this, is probably not in metres.
    #[error("`baseline` is {0} m, which is implausible; if that is in millimetres, set it to {meant}", meant = .0 / 1000.0)]
    ImplausibleBaseline(f64),
    /// The images and their calibration disagree.
    #[error(transparent)]
    Calibration(CalibrationWarning),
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
    /// Next to no pixel is measured. Only a frame with [`Outputs::COUNTS`](super::Outputs::COUNTS)
    /// can tell.
    #[error("only {:.1}% of the pixels are measured. Most others {}", 100.0 * share, cause(*commonest))]
    NoDepth {
        /// The share that is measured, 0 to 1.
        share: f64,
        /// The status of most pixels.
        commonest: PixelStatus,
    },
}

impl Warning {
    /// A name that stays the same from frame to frame.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ImplausibleBaseline(_) => "implausible_baseline",
            Self::Calibration(warning) => warning.code(),
            Self::NearerThanRange { .. } => "nearer_than_range",
            Self::FurtherThanRange { .. } => "further_than_range",
            Self::RepeatingPattern { .. } => "repeating_pattern",
            Self::NoDepth { .. } => "no_depth",
        }
    }

    pub(super) fn of_frame(
        settings: &StereoSettings,
        health: &CalibrationHealth,
        maps: &Maps,
    ) -> Vec<Self> {
        let baseline = Some(settings.prepare.baseline).filter(|&metres| metres >= 20.0);
        let mut warnings = Vec::from_iter(baseline.map(Self::ImplausibleBaseline));
        warnings.extend(health.warnings.iter().cloned().map(Self::Calibration));
        // A pair that is swapped or unrectified misleads every region, and explains an empty frame.
        if health.fault().is_none() {
            warnings.extend(
                of_regions(&maps.region_causes, settings)
                    .into_iter()
                    .flatten(),
            );
            warnings.extend(maps.counts.as_ref().and_then(no_depth));
        }
        warnings
    }
}

fn of_regions(regions: &[i32], settings: &StereoSettings) -> [Option<Warning>; 3] {
    let share = |cause: PixelStatus| {
        let count = regions
            .iter()
            .filter(|&&region| region == cause as i32)
            .count();
        Some(count as f64 / regions.len() as f64).filter(|&share| share >= NOTABLE_SHARE)
    };
    let (range, min_disparity) = (settings.disparity_range, settings.min_disparity);
    // A pattern also repeats outside the range, so it explains a lesser share of that.
    let repeating = share(PixelStatus::Ambiguous);
    let outside = |cause| share(cause).filter(|&share| Some(share) > repeating);
    [
        outside(PixelStatus::TooNear).map(|share| Warning::NearerThanRange { share, range }),
        outside(PixelStatus::TooFar).map(|share| Warning::FurtherThanRange {
            share,
            min_disparity,
        }),
        repeating.map(|share| Warning::RepeatingPattern { share }),
    ]
}

fn no_depth(counts: &StatusCounts) -> Option<Warning> {
    let share = counts.count(PixelStatus::Measured) as f64 / counts.total() as f64;
    let commonest = PixelStatus::ALL
        .into_iter()
        .max_by_key(|&s| counts.count(s))?;
    (share < EMPTY).then_some(Warning::NoDepth { share, commonest })
}

fn cause(commonest: PixelStatus) -> &'static str {
    match commonest {
        PixelStatus::TooNear => "are too near; lower `min_depth`, or raise `disparity_range`",
        PixelStatus::TooFar => "are too far; raise `max_depth`, or lower `min_disparity`",
        PixelStatus::Masked => "are masked; check `mask_file` and the calibration",
        PixelStatus::Textureless => "are too blank to match; check lenses, light and exposure",
        PixelStatus::LowConfidence => {
            "fall to `min_confidence` or `max_depth_error`; check lenses, light and \
             calibration, or loosen those"
        }
        _ => {
            "have no match; check that both lenses are clear, and that the images are a \
             rectified pair within `disparity_range`"
        }
    }
}

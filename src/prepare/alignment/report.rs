//! What a pair's matches say of the rig, in words that name the cause and the fix.

use super::fit::{Alignment, percentile};
use super::matches;
use crate::camera::Rig;
use crate::image::{Image, Size};

/// A misalignment of this many pixels starts to cost matches.
const WARN_FROM: f64 = 0.5;

/// What the recent pairs say of the calibration.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CalibrationHealth {
    /// The cameras' misalignment before any correction; `None` if the scene does not show it.
    pub alignment: Option<Alignment>,
    /// Whether `auto_align` is resampling the right image.
    pub corrected: bool,
    /// Reasons to distrust the depth.
    pub warnings: Vec<CalibrationWarning>,
}

/// A sign that the images and their calibration disagree. Lengths are in the cameras' pixels.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CalibrationWarning {
    /// The rows of the pair are apart, in a way that `auto_align` can undo.
    #[error(
        "the images are misaligned by {magnitude:.2} px (offset {:.2} px, roll {:.3} degrees), \
         as after a knock or a change of temperature; calibrate again, or set `auto_align`",
        alignment.offset, alignment.roll.to_degrees()
    )]
    Misaligned {
        /// The measurement.
        alignment: Alignment,
        /// What it reaches over a quarter of the image.
        magnitude: f64,
    },
    /// The rows of the pair are apart, in no simple way.
    #[error(
        "matching points lie {typical:.1} px off each other's rows, in no simple pattern. If the \
         images are raw, set `rectify`; if they are rectified already, unset it; else check that \
         left and right are not swapped, that the calibration is this rig's, and that both cameras \
         expose at the same time"
    )]
    Unrectified {
        /// The median distance between a point's rows.
        typical: f64,
    },
    /// Most of the scene would lie behind the cameras.
    #[error(
        "the left and right images seem swapped: the median disparity is {disparity:.1} px; \
         exchange the two topics or files, or, if the cameras converge, lower `min_disparity`"
    )]
    Swapped {
        /// The median of x in the left image less x in the right one.
        disparity: f64,
    },
    /// Both sides have the same pixels.
    #[error("the left and right images are identical; check that they come from two cameras")]
    Identical,
}

impl CalibrationWarning {
    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::Misaligned { .. } => "misaligned",
            Self::Unrectified { .. } => "unrectified",
            Self::Swapped { .. } => "swapped",
            Self::Identical => "identical",
        }
    }
}

/// What one pair showed.
pub(super) struct Measurement {
    /// With the baseline along the rows.
    pub(super) size: Size,
    /// Of the cameras: any correction that the pair had is counted in.
    pub(super) alignment: Option<Alignment>,
    /// The median distance between a match's rows.
    typical_drop: f64,
    /// Empty if there were too few to judge by.
    disparities: Vec<f64>,
    identical: bool,
}

impl Measurement {
    pub(super) fn of(pair: &[Image<u8>; 2], correction: Option<Alignment>) -> Self {
        let (size, matches) = (pair[0].size(), matches::find(pair));
        Self {
            size,
            alignment: Alignment::fit(&matches, size)
                .map(|rest| rest.plus(correction.unwrap_or_default())),
            typical_drop: percentile(50, matches.iter().map(|m| m.drop.abs())).unwrap_or(0.0),
            disparities: matches.iter().map(|m| m.disparity).collect(),
            identical: !matches.is_empty() && pair[0] == pair[1],
        }
    }

    pub(super) fn report(
        &self,
        correction: Option<Alignment>,
        rig: Option<Rig>,
        min_disparity: f64,
    ) -> CalibrationHealth {
        let rows = match self.alignment {
            Some(alignment) => {
                let magnitude = alignment
                    .less(correction.unwrap_or_default())
                    .magnitude(self.size);
                (magnitude >= WARN_FROM).then_some(CalibrationWarning::Misaligned {
                    alignment,
                    magnitude,
                })
            }
            None => (self.typical_drop >= WARN_FROM).then_some(CalibrationWarning::Unrectified {
                typical: self.typical_drop,
            }),
        };
        // Raw images may show any disparity.
        let is_rectified = self.alignment.is_some();
        let swapped = self.swapped(rig, min_disparity).filter(|_| is_rectified);
        let identical = self.identical.then_some(CalibrationWarning::Identical);
        CalibrationHealth {
            alignment: self.alignment,
            corrected: correction.is_some(),
            warnings: identical.or(swapped).into_iter().chain(rows).collect(),
        }
    }

    /// A pair is swapped if most matches are negative and unsearched, or beyond infinity, and
    /// next to none is on the proper side.
    fn swapped(&self, rig: Option<Rig>, min_disparity: f64) -> Option<CalibrationWarning> {
        const NOISE: f64 = 1.0;
        let infinity = rig.map_or(f64::NEG_INFINITY, |rig| rig.disparity_offset);
        let floor = min_disparity.min(0.0).max(infinity);
        let disparities = || self.disparities.iter().copied();
        let disparity = percentile(50, disparities())?;
        let nearest = percentile(90, disparities())?;
        (disparity < floor - NOISE && nearest < floor + NOISE)
            .then_some(CalibrationWarning::Swapped { disparity })
    }
}

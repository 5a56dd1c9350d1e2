//! What the images say of their calibration, in words that name the cause and the fix.

use super::Alignment;
use crate::camera::Model;
use crate::image::Size;

/// What the recent pairs say of the calibration.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CalibrationHealth {
    /// The cameras' misalignment before any correction; `None` if the scene does not show it.
    pub alignment: Option<Alignment>,
    /// Whether `auto_align` is resampling the right image.
    pub corrected: bool,
    /// Whether the images were taken for raw ones.
    pub raw: bool,
    /// The lens model that they were rectified by.
    pub(crate) model: Option<Model>,
    /// The views are swapped, and exchanging them alone would give the right depth.
    pub(crate) are_only_views_swapped: bool,
    /// Reasons to distrust the depth, or to have none.
    pub warnings: Vec<CalibrationWarning>,
}

impl CalibrationHealth {
    /// The first of the warnings that [is a fault](CalibrationWarning::is_fault).
    pub fn fault(&self) -> Option<&CalibrationWarning> {
        self.warnings.iter().find(|warning| warning.is_fault())
    }
}

/// A sign that the images and their calibration disagree. Lengths are in the cameras' pixels.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CalibrationWarning {
    /// The rows of the pair are a little apart, and `auto_align` is off.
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
    /// The rows of the pair are a little apart, in no simple way.
    #[error(
        "matching points lie {typical:.1} px off each other's rows, in no simple pattern; \
         calibrate again, with the board in the images' corners too"
    )]
    Imprecise {
        /// The median distance between a point's rows.
        typical: f64,
    },
    /// The rows of the pair are further apart than a knock explains.
    #[error(
        "matching points lie {typical:.1} px off each other's rows, which is no knock. Likely the \
         calibration is of another rig, resolution or lens model; the images are raw and lack \
         their K, D and R; a camera has come loose; or the two expose at different times. \
         Calibrate the pair again, on the images as they come now"
    )]
    Unrectified {
        /// What a quarter of the points reach.
        typical: f64,
    },
    /// `rectify` is off, but the rows agree only after rectifying.
    #[error(
        "the images are raw: their rows are {typical:.1} px apart, and agree once they are \
         rectified; leave `rectify` out, or set it to true"
    )]
    Raw {
        /// What a quarter of the points reach.
        typical: f64,
    },
    /// The images are being rectified a second time.
    #[error(
        "the images are rectified already: their rows agree, and are {typical:.1} px apart after \
         rectifying. Leave `rectify` out, or set it to false; a calibration that gives poses \
         needs the raw images"
    )]
    Rectified {
        /// What a quarter of the points reach.
        typical: f64,
    },
    /// Neither the rows nor anything else tells whether the images are raw.
    #[error(
        "the rows hardly tell whether the images are rectified, but the depths differ. They are \
         taken for {}; to settle it, set `rectify` to true if they are raw, and else to false",
        if *raw { "raw" } else { "rectified" }
    )]
    Undecided {
        /// What they are taken for.
        raw: bool,
    },
    /// The rows agree only under the other family of lens models.
    #[error(
        "the calibration names the wrong lens model: the images' rows agree only if its \
         coefficients are taken as `{fitting}`; set its distortion_model to {fitting}"
    )]
    WrongModel {
        /// The model's name in a `CameraInfo`.
        fitting: &'static str,
    },
    /// The images were turned by half a turn, and the calibration was not.
    #[error(
        "the images are upside down, but their calibration is not; have the driver leave them \
         unturned and put the turn on TF, or calibrate again on the turned images"
    )]
    UpsideDown,
    /// Each image has the other camera's calibration.
    #[error(
        "the images are in the right order, but each has the other camera's calibration; set \
         `swap_cameras`, or exchange the two calibrations"
    )]
    ExchangedCalibrations,
    /// Most of the scene would lie behind the cameras.
    #[error(
        "the left and right images seem swapped: the median disparity is {disparity:.1} px; set \
         `swap_cameras`. If that is set already, unset it, and set `baseline` if P[3] is then \
         refused. If the cameras converge, lower `min_disparity`"
    )]
    Swapped {
        /// The median of x in the left image less x in the right one.
        disparity: f64,
    },
    /// Both sides have the same pixels.
    #[error("the left and right images are identical; check that they come from two cameras")]
    Identical,
    /// The principal point lies where a calibration at another resolution would put it.
    #[error(
        "the principal point ({:.0}, {:.0}) is far from the middle of the {sensor} image. Unless \
         the image is cropped, the calibration is for another resolution, and every depth is \
         wrong; calibrate at this one", centre[0], centre[1]
    )]
    OffCentre {
        /// The principal point.
        centre: [f64; 2],
        /// The image's size before ROI and binning.
        sensor: Size,
    },
    /// Something moves far enough, between the two exposures, to change its depth.
    #[error(
        "the images are taken {skew_ms:.1} ms apart, and {:.0}% of the view moves enough in that \
         time to spoil its depth, so {} has none; trigger the cameras together, or move more slowly",
        100.0 * share, if *share > Self::MOST { "the frame" } else { "that part" }
    )]
    Skewed {
        /// The time between the exposures.
        skew_ms: f64,
        /// Of the image, 0 to 1.
        share: f64,
    },
    /// The exposures are apart, and no earlier frame shows how fast the view moves.
    #[error(
        "the images are taken {skew_ms:.1} ms apart, and no earlier frame shows whether the view \
         stands still, so this one has no depth; trigger the cameras together"
    )]
    SkewUnweighed {
        /// The time between the exposures.
        skew_ms: f64,
    },
}

impl CalibrationWarning {
    /// Where more of the view than this moves, the camera does, and no part can be trusted.
    const MOST: f64 = 0.6;

    /// Whether the depth would be wrong, so that nothing in metres is given.
    pub fn is_fault(&self) -> bool {
        match self {
            Self::Misaligned { .. } | Self::Imprecise { .. } => false,
            Self::Undecided { .. } | Self::OffCentre { .. } => false,
            Self::Skewed { share, .. } => *share > Self::MOST,
            _ => true,
        }
    }

    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::Misaligned { .. } | Self::Imprecise { .. } => "misaligned",
            Self::Unrectified { .. } => "unrectified",
            Self::Raw { .. } | Self::Rectified { .. } => "wrong_rectify",
            Self::Undecided { .. } => "rectify_undecided",
            Self::WrongModel { .. } => "wrong_model",
            Self::UpsideDown => "upside_down",
            Self::ExchangedCalibrations | Self::Swapped { .. } => "swapped",
            Self::Identical => "identical",
            Self::OffCentre { .. } => "off_centre",
            Self::Skewed { .. } | Self::SkewUnweighed { .. } => "skewed_motion",
        }
    }
}

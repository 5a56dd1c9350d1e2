//! What can be wrong with a calibration, each with its cause and fix.

use std::fmt;

use crate::image::Size;

/// One camera of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The camera whose view the depth belongs to; in a vertical rig, the upper one.
    Left,
    /// The other one.
    Right,
}

impl Side {
    /// How drivers name the two cameras of a pair.
    pub(crate) const WORDS: [[&str; 2]; 6] = [
        ["left", "right"],
        ["Left", "Right"],
        ["LEFT", "RIGHT"],
        ["cam0", "cam1"],
        ["infra1", "infra2"],
        ["fisheye1", "fisheye2"],
    ];
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Left => "left",
            Self::Right => "right",
        })
    }
}

/// Why a calibration cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CalibrationError {
    /// One camera of a pair has the fault `cause`.
    #[error("{side} camera: {cause}")]
    Camera {
        /// Which one.
        side: Side,
        /// Its fault.
        cause: Box<CalibrationError>,
    },
    /// The focal length is zero.
    #[error(
        "it is uncalibrated ({matrix}[0] is 0); calibrate it with camera_calibration, and give the \
         driver the result as camera_info_url"
    )]
    Uncalibrated {
        /// `K` or `P`.
        matrix: &'static str,
    },
    /// A matrix cannot describe a camera.
    #[error("{matrix} {fault}; check the calibration file, or calibrate again")]
    Malformed {
        /// `K`, `D`, `R`, `P`, or the region of interest.
        matrix: &'static str,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// The image is not of the size that the calibration describes.
    #[error(
        "the image is {image}, but the calibration is for {calibrated} after ROI and binning; \
         calibrate at this resolution, or have the driver state its ROI and binning"
    )]
    Size {
        /// The image's size.
        image: Size,
        /// The size that the calibration implies.
        calibrated: Size,
    },
    /// The lens model cannot be rectified.
    #[error(
        "distortion model `{model}` with {coefficients} coefficients cannot be rectified; use \
         plumb_bob (4 or 5), rational_polynomial (8, 12 or 14) or equidistant (4), or rectify \
         upstream"
    )]
    Distortion {
        /// The model's name.
        model: String,
        /// The length of D.
        coefficients: usize,
    },
    /// Neither camera's projection holds a translation.
    #[error(
        "the baseline is missing (right P[3] is 0), as after two mono calibrations; calibrate the \
         pair as stereo, put both cameras' frames on TF, or set `baseline` in metres"
    )]
    MissingBaseline,
    /// The right camera is on the left, or above.
    #[error(
        "right P[{index}] is {value}, but must be negative (-f x baseline). Either the cameras \
         are swapped: set `swap_cameras`; or the driver uses the opposite sign: \
         negate P[{index}], or set `baseline` to {baseline:.4}"
    )]
    ReversedBaseline {
        /// 3, or 7 in a vertical rig.
        index: usize,
        /// The right camera's entry, less the left one's.
        value: f64,
        /// The distance between the cameras, in metres.
        baseline: f64,
    },
    /// The baseline is not that of a robot's camera.
    #[error(
        "a baseline of {baseline:.4} m is implausible; if {cause}, correct the calibration or set \
         `baseline` to {meant:.4}. A rig that really is so needs its `baseline` given too"
    )]
    ImplausibleBaseline {
        /// In metres, as the calibration has it.
        baseline: f64,
        /// The likeliest slip.
        cause: &'static str,
        /// The baseline without that slip.
        meant: f64,
    },
    /// The intrinsics are a simulator's default, which is for a smaller image.
    #[error(
        "the intrinsics (f 277, centre 160, 120) are Gazebo's defaults for 320x240, but the image \
         is {image}; give the sensor's <intrinsics> and <projection> in full: f is width / 2 / \
         tan(horizontal_fov / 2), and the centre the image's"
    )]
    SimulatorDefault {
        /// The image's size.
        image: Size,
    },
    /// The two projections do not put a point on the same row.
    #[error(
        "the cameras are not rectified as a pair: {quantity} is {left} on the left and {right} on \
         the right; calibrate them together as stereo"
    )]
    Unrectified {
        /// What should have been equal.
        quantity: &'static str,
        /// Its value in the left P.
        left: f64,
        /// Its value in the right P.
        right: f64,
    },
}

impl CalibrationError {
    /// The camera at fault. The pair's own faults are in the right camera's projection.
    pub fn side(&self) -> Side {
        match self {
            Self::Camera { side, .. } => *side,
            _ => Side::Right,
        }
    }

    pub(crate) fn of(self, side: Side) -> Self {
        let cause = Box::new(self);
        Self::Camera { side, cause }
    }
}

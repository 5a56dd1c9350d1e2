//! Why a pair was not matched.

use crate::gpu::DeviceError;
use crate::image::Size;
use crate::params::ParameterError;
use crate::prepare::{CalibrationWarning, PrepareError};

/// A refusal or a failure of the stereo pipeline.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StereoError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The images or the calibration cannot be used. It never holds a device's failure.
    #[error(transparent)]
    Input(PrepareError),
    /// The images show that their depth would be wrong. Outputs that are not in metres can still
    /// be had.
    #[error("no depth is given: {0}")]
    Withheld(CalibrationWarning),
    /// The mask was made for another camera.
    #[error("`mask_file` is {mask}, but the images are {image}; draw it on a rectified left image")]
    MaskSize {
        /// The mask's size.
        mask: Size,
        /// The images' size.
        image: Size,
    },
    /// The device failed, or the work does not fit it.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

impl From<PrepareError> for StereoError {
    fn from(error: PrepareError) -> Self {
        match error {
            PrepareError::Device(error) => Self::Device(error),
            PrepareError::Settings(error) => Self::Settings(error),
            error => Self::Input(error),
        }
    }
}

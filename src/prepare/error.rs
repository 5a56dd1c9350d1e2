//! Why images cannot be prepared.

use crate::camera::CalibrationError;
use crate::convolution::FilterError;
use crate::gpu::DeviceError;
use crate::image::{ImageError, Size};
use crate::params::ParameterError;

/// Why a frame or its settings were refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PrepareError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// An image is empty or too large.
    #[error(transparent)]
    Image(#[from] ImageError),
    /// The calibration cannot be used with these images.
    #[error(transparent)]
    Calibration(#[from] CalibrationError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The images of one frame differ in size.
    #[error("the left image is {left}, but the {other} one is {size}; they must be of one size")]
    UnequalSizes {
        /// The left image's size.
        left: Size,
        /// `right` or `colour`.
        other: &'static str,
        /// That image's size.
        size: Size,
    },
    /// Nothing would be left of the image.
    #[error("the image is {size}, but `{parameter}` needs at least {least} pixels each way")]
    TooSmall {
        /// The image's size.
        size: Size,
        /// The parameter that asks for more.
        parameter: &'static str,
        /// The least width and height.
        least: usize,
    },
    /// Raw images came without a calibration.
    #[error("`rectify` needs a calibration of both cameras")]
    NoCalibration,
}

impl From<FilterError> for PrepareError {
    fn from(error: FilterError) -> Self {
        match error {
            FilterError::Settings(error) => error.into(),
            FilterError::Image(error) => error.into(),
            FilterError::Device(error) => error.into(),
            FilterError::KernelFile { .. } => {
                ParameterError::invalid("prefilter_kernel_file", error.to_string()).into()
            }
        }
    }
}

impl PrepareError {
    pub(crate) fn unless_at_least(
        size: Size,
        least: usize,
        parameter: &'static str,
    ) -> Result<(), Self> {
        if size.width.min(size.height) < least {
            return Err(Self::TooSmall {
                size,
                parameter,
                least,
            });
        }
        Ok(())
    }
}

//! Why a filter was refused.

use std::path::PathBuf;

use crate::gpu::DeviceError;
use crate::image::ImageError;
use crate::params::ParameterError;

/// Why a filter could not be set up or applied.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FilterError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The kernel file cannot be read, or holds no kernel.
    #[error("{}: {reason}", path.display())]
    KernelFile {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        reason: String,
    },
    /// The image is empty or too large.
    #[error(transparent)]
    Image(#[from] ImageError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

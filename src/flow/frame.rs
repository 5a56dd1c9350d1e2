//! What comes out of the pipeline.

use crate::gpu::{DeviceError, Timings};
use crate::image::{Image, Rgb};
use crate::params::ParameterError;
use crate::prepare::PrepareError;

/// Why there is no flow.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FlowError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The device failed, or the frame does not fit it.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The image cannot be used.
    #[error(transparent)]
    Input(#[from] PrepareError),
}

bitflags::bitflags! {
    /// Which fields of a [`FlowFrame`] to compute.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FlowOutputs: u32 {
        /// [`FlowFrame::flow`].
        const FLOW = 1;
        /// [`FlowFrame::color`].
        const COLOR = 1 << 1;
    }
}

/// The motion between two frames, at the pixels of the earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FlowFrame {
    /// `[u, v]`: the pixel at (x, y) moved to (x + u, y + v). Always finite.
    pub flow: Option<Image<[f32; 2]>>,
    /// The direction as hue, with red to the right, and the length as saturation.
    pub color: Option<Image<Rgb>>,
    /// Where the device's time went.
    pub timings: Timings,
}

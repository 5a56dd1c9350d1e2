//! Convolution, box blur and the difference of Gaussians.
//!
//! The arithmetic is float. For 8-bit input and weights whose magnitudes add up to 1, devices and
//! the reference agree within 0.01, so an 8-bit result differs by at most one level.

mod frame;
mod pipeline;

pub use frame::{CameraFrame, FilterFrame, Layers};
pub use pipeline::{Filter, FilterInput};

pub use crate::convolution::{
    FilterError, FilterMode, FilterOutput, FilterPixel, FilterSettings, FilterShape, NamedKernel,
};

#[cfg(test)]
mod tests;

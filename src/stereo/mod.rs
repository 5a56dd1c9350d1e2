//! Stereo matching: a pair of images in; disparity, depth, confidence and clouds out.
//!
//! The [crate's first page](crate) has an example.

pub(crate) mod accuracy;
mod confidence;
mod constants;
mod device;
mod doubt;
mod engine;
mod error;
mod frame;
mod mask;
mod pipeline;
mod plan;
mod readout;
mod settings;
mod stages;
mod status;
mod twin;

pub use doubt::Doubt;
pub use error::StereoError;
pub use frame::{Outputs, StereoFrame, StereoInput};
pub use pipeline::Stereo;
pub use settings::{Fill, Preset, StereoSettings};
pub use status::{PixelStatus, StatusCounts};

#[cfg(test)]
mod tests;

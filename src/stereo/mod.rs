//! Stereo matching: a pair of images in; disparity, depth, confidence and clouds out.
//!
//! The [crate's first page](crate) has an example.

pub(crate) mod accuracy;
mod confidence;
mod constants;
mod device;
mod error;
mod frame;
mod maps;
mod mask;
mod network;
mod outputs;
mod pipeline;
mod plan;
mod preset;
mod reference;
mod settings;
mod status;
mod steps;
mod tables;
mod warning;
mod winner;

pub use error::StereoError;
pub use frame::{StereoFrame, StereoInput};
pub use outputs::Outputs;
pub use pipeline::Stereo;
pub use preset::Preset;
pub use settings::{Fill, StereoSettings};
pub use status::{PixelStatus, StatusCounts};
pub use warning::Warning;

#[cfg(test)]
mod tests;

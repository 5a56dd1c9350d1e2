//! Stereo matching: a pair of images in; disparity, depth, confidence and clouds out.
//!
//! ```
//! use parallax::gpu::Device;
//! use parallax::image::{Image, Size};
//! use parallax::stereo::{Outputs, Stereo, StereoInput, StereoSettings};
//!
//! // A textured wall that the right camera sees 7 px further left.
//! let wall = |x: usize, y: usize| ((x * x * 31 + y * y * 17 + x * y * 13) % 251) as u8;
//! let left = Image::from_fn(Size::new(128, 64), wall);
//! let right = Image::from_fn(Size::new(128, 64), |x, y| wall(x + 7, y));
//!
//! // `Device::open(&Default::default())` takes the GPU.
//! let mut stereo = Stereo::new(&Device::reference(), StereoSettings::default())?;
//! let frame = stereo.process(StereoInput::new(&left, &right), Outputs::DISPARITY)?;
//! assert!((frame.disparity.unwrap()[(64, 32)] - 7.0).abs() < 0.2);
//! # Ok::<(), parallax::stereo::StereoError>(())
//! ```

pub(crate) mod accuracy;
mod confidence;
mod constants;
mod device;
mod doubt;
mod engine;
mod error;
mod frame;
pub(crate) mod index;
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

//! Depth and motion for robots, on any OpenCL or CUDA device.
//!
//! Open a [`gpu::Device`], build a pipeline on it, and hand it images. The pipelines are
//! [`stereo`], [`flow`], [`filter`] and [`tof`]. None of them needs ROS. [`files`] reads images
//! and calibrations, and `examples/` has a program for each pipeline.
//!
//! ```
//! use parallax::camera::{Pinhole, Rig};
//! use parallax::gpu::{Device, DeviceSettings};
//! use parallax::image::{Image, Size};
//! use parallax::stereo::{Outputs, Stereo, StereoInput, StereoSettings};
//!
//! // A textured wall that the right camera sees 10 px further left.
//! let size = Size::new(128, 64);
//! let wall = |x: usize, y: usize| ((x * x * 31 + y * y * 17 + x * y * 13) % 251) as u8;
//! let (left, right) = (Image::from_fn(size, wall), Image::from_fn(size, |x, y| wall(x + 10, y)));
//! let camera = Pinhole { size, fx: 200.0, fy: 200.0, cx: 63.5, cy: 31.5 };
//! let rig = Rig { left: camera, baseline: 0.1, disparity_offset: 0.0, vertical: false };
//!
//! let device = Device::open(&DeviceSettings::default())?;
//! let mut stereo = Stereo::new(&device, StereoSettings::default())?;
//! stereo.set_calibration(Some(&rig.into()));
//! let frame = stereo.process(StereoInput::new(&left, &right), Outputs::DEPTH)?;
//! assert!((frame.depth.unwrap()[(64, 32)] - 2.0).abs() < 0.05);
//! # Ok::<(), parallax::stereo::StereoError>(())
//! ```

pub mod camera;
#[doc(hidden)]
pub mod cli;
pub mod cloud;
pub mod files;
pub mod filter;
pub mod flow;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
pub mod gpu;
pub mod image;
pub mod params;
pub mod prepare;
#[cfg(feature = "ros")]
#[doc(hidden)]
pub mod ros;
pub mod stereo;
pub mod tof;

// What only a live node calls is linted in the build that has the nodes.
#[cfg_attr(not(feature = "ros"), allow(dead_code))]
mod arguments;
mod bag;
mod check;
mod convolution;
mod depth;
mod messages;
#[cfg_attr(not(feature = "ros"), allow(dead_code))]
mod nodes;
mod scene;
#[cfg_attr(not(feature = "ros"), allow(dead_code))]
mod stream;
#[cfg(test)]
mod test_data;

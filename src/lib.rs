//! Depth and motion for robots, on any OpenCL device.
//!
//! Open a [`gpu::Device`], build a pipeline on it, and hand it images: [`stereo`] has an example.
//! The others are [`flow`], [`filter`] and [`tof`]. None of them needs ROS.

pub mod camera;
#[doc(hidden)]
pub mod cli;
pub mod cloud;
pub mod filter;
pub mod flow;
pub mod gpu;
pub mod image;
pub mod params;
pub mod prepare;
#[cfg(feature = "ros")]
#[doc(hidden)]
pub mod ros;
pub mod stereo;
pub mod tof;

mod bag;
mod files;
mod messages;
mod scene;
mod stream;
#[cfg(test)]
mod test_data;

//! Devices, programs, buffers and timing, on OpenCL or CUDA. All `unsafe` that they need is here.
//!
//! Buffers and kernels outlive frames. All that is queued for one frame belongs to its `Frame`.
#![allow(unsafe_code)]

mod advice;
mod arguments;
mod backend;
mod buffer;
mod cache;
mod context;
mod cuda;
mod device;
mod discovery;
mod error;
mod footprint;
mod frame;
mod grid;
mod info;
mod launches;
mod lock;
mod opencl;
mod pace;
mod program;
mod proof;
mod reuse;
mod settings;
mod source;
#[cfg(test)]
pub(crate) mod testing;
mod timing;

pub(crate) use advice::missing_gpu_advice;
pub(crate) use arguments::{Arg, Parameters, args, kernel_struct};
pub(crate) use buffer::Buffer;
pub(crate) use cache::{Cache, Key};
pub(crate) use context::Gpu;
pub use device::Device;
pub(crate) use device::{Location, OnDevice, OnHost};
pub(crate) use discovery::candidates;
pub use discovery::list_devices;
pub use error::DeviceError;
pub(crate) use error::Result;
pub(crate) use footprint::Footprint;
pub(crate) use frame::Frame;
pub(crate) use grid::Grid;
pub use info::{DeviceInfo, DeviceKind};
use lock::lock;
pub(crate) use program::Program;
pub(crate) use reuse::{Cached, Slot, Uploaded};
pub use settings::{DeviceSettings, Profile};
pub(crate) use source::{Defines, Source, kernel_constants, source};
pub use timing::{StageTime, Timings};

#[cfg(test)]
mod tests;

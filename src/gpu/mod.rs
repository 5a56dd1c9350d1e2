//! OpenCL devices, programs, buffers and timing. All of the crate's OpenCL `unsafe` is here.
//!
//! Buffers and kernels outlive frames. All that is queued for one frame belongs to its `Frame`.
#![allow(unsafe_code)]

mod buffer;
mod cache;
mod context;
mod device;
mod discovery;
mod error;
mod footprint;
mod frame;
mod grid;
mod kernel;
mod memory;
mod program;
mod reuse;
mod settings;
mod source;
#[cfg(test)]
pub(crate) mod testing;
mod timing;

pub(crate) use buffer::Buffer;
pub(crate) use context::Gpu;
pub use device::Device;
pub(crate) use device::{Location, OnDevice, OnHost};
pub(crate) use discovery::select;
pub use discovery::{DeviceInfo, DeviceKind, list_devices};
pub use error::DeviceError;
use error::During;
pub(crate) use error::Result;
pub(crate) use footprint::Footprint;
pub(crate) use frame::Frame;
pub(crate) use grid::Grid;
pub(crate) use kernel::{Arg, Parameters, args, kernel_struct};
pub(crate) use program::Program;
pub(crate) use reuse::{Cached, Slot, Uploaded};
pub use settings::{DeviceSettings, Profile};
pub(crate) use source::{Defines, Source, kernel_constants, source};
pub use timing::{StageTime, Timings};

#[cfg(test)]
mod tests;

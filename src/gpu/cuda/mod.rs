//! The CUDA back end, for NVIDIA's GPUs that have no OpenCL. The driver and NVRTC are loaded when
//! the program runs. Only functions of CUDA 11.4 are called, but for `max_compute_units`.

mod backend;
mod commands;
mod compiler;
mod context;
mod discovery;
mod memory;
mod module;

pub(super) use backend::Cuda;
#[cfg(test)]
pub(super) use compiler::options;
pub(super) use discovery::{devices, obstacle};

//! The OpenCL back end.

mod backend;
mod commands;
mod discovery;
mod memory;
mod module;
mod queue;

pub(super) use backend::OpenCl;
#[cfg(test)]
pub(super) use discovery::correct_for_apu;
pub(super) use discovery::{devices, has_loader};

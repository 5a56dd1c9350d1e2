//! Registration: the depth in a colour camera's pixels, and that camera's colours in the depth's.
//!
//! Each depth pixel is moved into the colour camera and drawn there as a small rectangle, and the
//! nearest wins. That one image gives the aligned depth, and tells which points the camera sees.

mod device;
mod reference;
mod target;

pub(crate) use device::DeviceRegistration;
pub(crate) use reference::register;
pub(crate) use target::{Registration, Target};

#[cfg(test)]
mod tests;

//! Calibration and rig geometry.
//!
//! Pixel centres have whole coordinates. The optical frame has x right, y down and z forward, and
//! lengths are in metres (REP 103, 104).

mod calibration;
mod color;
mod consistency;
mod error;
mod extrinsics;
mod lens;
pub(crate) mod map;
mod rig;

pub use calibration::{Calibration, Pinhole, Roi};
pub(crate) use color::ColorCamera;
pub use error::{CalibrationError, Side};
pub(crate) use lens::{Lens, Model, rotation};
pub use rig::{Rig, StereoCalibration};

#[cfg(test)]
mod tests;

//! Velocity in space and time to contact, from flow and two frames' depth.
//!
//! Between two frames a far object's disparity changes by less than the matcher's noise. It also
//! grows in the image, though, by the same ratio, so both are measured over each surface and
//! weighed. `kernels/flow/scene` has the steps.

mod device;
mod model;
pub(super) mod reference;

pub(super) use device::DeviceSceneFlow;
pub(crate) use model::{Interval, SceneFrame};

#[cfg(test)]
mod tests;

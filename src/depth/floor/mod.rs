//! The floor, what stands on it, where it drops away, and how far it is seen to be clear.
//!
//! The device fits the floor's plane, samples the depth along each bearing, and walks those
//! profiles: that is a frame's [`Survey`](layout::Survey). The host follows the plane from frame to
//! frame, makes scans of the walks, and remembers what has passed below the view.

mod constants;
mod consumer;
mod device;
mod layout;
mod memory;
mod plan;
mod plane;
mod reference;
mod scan;
mod settings;
mod tracker;

pub(crate) use consumer::{Floor, FloorFrame, Situation};
pub(crate) use plan::INCREMENT;
pub(crate) use plane::Mount;
pub(crate) use scan::MIN_RANGE;
pub(crate) use settings::FloorSettings;
pub(crate) use tracker::Sighting;

#[cfg(test)]
mod tests;

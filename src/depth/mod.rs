//! What is made from a depth image, for stereo and time of flight alike.
//!
//! A pipeline gives a [`DepthView`] to each [`DepthConsumer`] within its own frame. An output is a
//! file here, with its launcher and its reference, and a row in `nodes/depth.rs`.

mod consumer;
pub(crate) mod floor;
mod millimetres;
mod organised_cloud;
mod points;
mod projections;
pub(crate) mod register;
mod sparse_cloud;
mod view;

pub(crate) use consumer::{Consumers, DepthConsumer, DepthOutput};
pub(crate) use millimetres::Millimetres;
pub(crate) use organised_cloud::OrganisedCloud;
pub(crate) use projections::Projections;
pub(crate) use sparse_cloud::SparseCloud;
pub(crate) use view::{DepthView, InversePinhole, deviation};

#[cfg(test)]
mod tests;

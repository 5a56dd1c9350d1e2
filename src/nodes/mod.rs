//! What sets each node apart: its parameters, its topics, and its pipeline.

pub(crate) mod depth;
pub(crate) mod filter;
pub(crate) mod floor;
pub(crate) mod flow;
mod motion;
#[cfg(test)]
mod properties;
pub(crate) mod scene;
mod simulated_tof;
pub(crate) mod stereo;
pub(crate) mod tof;
mod view;

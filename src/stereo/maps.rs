//! What the matcher is asked for, and what it yields.

use super::steps::Steps;
use super::{Outputs, StatusCounts};
use crate::image::{Image, Rgb};

#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub(super) outputs: Outputs,
    /// Whether consumers take the depth, and its deviation codes.
    pub(super) depth_view: bool,
    pub(super) steps: bool,
}

/// Those that were demanded.
#[derive(Default)]
pub(super) struct Maps {
    pub(super) disparity: Option<Image<f32>>,
    pub(super) color: Option<Image<Rgb>>,
    pub(super) confidence: Option<Image<f32>>,
    pub(super) status: Option<Image<u8>>,
    pub(super) counts: Option<StatusCounts>,
    pub(super) depth: Option<Image<f32>>,
    pub(super) depth_error: Option<Image<f32>>,
    /// Why each region has no depth, as a status.
    pub(super) region_causes: Vec<i32>,
    pub(super) steps: Option<Steps>,
}

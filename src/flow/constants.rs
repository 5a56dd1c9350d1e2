//! The numbers that the kernels and the reference share.

use crate::gpu::kernel_constants;

kernel_constants! {
    /// Contrast below this many grey levels is taken for noise.
    NOISE: f32 = 2.0;
    /// How far away a pixel's four near rivals are, in pixels.
    NEAR_REACH: isize = 3;
    /// The same for its four far ones.
    FAR_REACH: isize = 9;
    /// A rival flow differs by at least this many pixels; the solver finds what is closer.
    RIVAL_DISTANCE: f32 = 0.5;
    /// It wins if its mismatch is below this share of the pixel's own,
    RIVAL_SHARE: f32 = 0.8;
    /// by this many grey levels.
    RIVAL_MARGIN: f32 = 0.1;
    /// The weight of the texture's value against that of its slopes.
    VALUE_WEIGHT: f32 = 2.0;
    /// A texture's derivative below this says little about the flow.
    FLAT: f32 = 0.125;
    /// Residuals below this many pixels are penalised by their square.
    SMALL_RESIDUAL: f32 = 0.17;
    /// So are steps in the flow below this many pixels.
    SMOOTH_STEP: f32 = 0.05;
    /// A step of this many grey levels halves the link between two pixels.
    EDGE_STEP: f32 = 7.0;
    /// The share of a link that no edge cuts.
    EDGE_LINK: f32 = 0.05;
    /// Keeps the system solvable where there is neither texture nor neighbour.
    DAMPING: f32 = 0.01;
}

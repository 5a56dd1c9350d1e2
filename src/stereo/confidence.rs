//! The model behind `confidence` and `depth/error`.
//!
//! A score is 128 plus 16 times the log-odds that a disparity is within 2 px, by logistic
//! regression on what a point's taps and its region say. `tests/fit.rs` fits the weights.

use super::Preset;
use super::plan::Method;

/// Weights in 1/1024 of a score for each unit of a feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Model {
    /// For the like taps' margin, their share in conflict, all taps' margin, their likeness, their
    /// roughness, the point's own margin, its being outside the right view; and the bias.
    pub(super) local: [i32; 8],
    /// For the 3x3 regions' match outside the range, holes and weakness, and the region's own
    /// repeat; then the same for the 5x5 regions, and the 3x3 regions' repeat.
    pub(super) regional: [i32; 8],
}

impl Model {
    pub(super) fn of(method: Method) -> Self {
        let (local, regional) = match method {
            Method::SemiGlobal(Preset::Fast) => (
                [594, -146, -300, 0, 0, 200, 60, 30000],
                [0, 0, 0, 0, -400, -200, -200, 0],
            ),
            Method::SemiGlobal(Preset::Balanced) => (
                [594, -146, -300, 0, 0, 200, 60, 30000],
                [0, 0, 0, 0, -400, -200, -200, 0],
            ),
            Method::SemiGlobal(Preset::Accurate) => (
                [594, -146, -300, 0, 0, 200, 60, 30000],
                [0, 0, 0, 0, -400, -200, -200, 0],
            ),
            Method::Zncc { .. } => (
                [594, -146, -300, 0, 0, 200, 60, 30000],
                [0, 0, 0, 0, -400, -200, -200, 0],
            ),
        };
        Self { local, regional }
    }
}

/// The chance that a disparity of this score is within 2 px.
pub(super) fn chance(score: u8) -> f32 {
    (1.0 / (1.0 + ((127.5 - f64::from(score)) / 16.0).exp())) as f32
}

/// The standard deviation of a disparity of this score, in pixels.
pub(super) fn deviation(score: u8) -> f32 {
    0.1 + 3.0 * (1.0 - chance(score)).sqrt()
}

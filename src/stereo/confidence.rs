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
    /// For the 3x3 regions' match outside the range, holes and weakness; then the same for the 5x5.
    pub(super) regional: [i32; 6],
}

impl Model {
    pub(super) fn of(method: Method) -> Self {
        let (local, regional) = match method {
            Method::SemiGlobal(Preset::Fast) => (
                [790, -113, -388, 31, -71, 237, 138, 22247],
                [-27, 108, -1, -659, -585, 6],
            ),
            Method::SemiGlobal(Preset::Balanced) => (
                [605, -131, -385, 41, -80, 134, 139, 27922],
                [-56, 355, -38, -350, -962, 157],
            ),
            Method::SemiGlobal(Preset::Accurate) => (
                [702, -74, -330, 43, -73, 147, 203, 13570],
                [-108, 381, 14, -194, -898, 6],
            ),
            Method::Zncc { .. } => (
                [292, -271, -98, 234, -73, -98, 156, 11300],
                [-168, 181, -76, -239, -762, 146],
            ),
        };
        Self { local, regional }
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn log_odds(score: u8) -> f64 {
    (f64::from(score) - 127.5) / 16.0
}

/// The chance that a disparity of this score is within 2 px, in an ordinary scene. The fit also
/// learns from pairs that have no right answer, which makes its low odds too gloomy for one.
pub(super) fn chance(score: u8) -> f32 {
    logistic(0.8 * log_odds(score) + 0.55) as f32
}

/// The standard deviation of a disparity of this score, in pixels: the subpixel noise, and what a
/// chance of a gross error adds.
pub(super) fn deviation(score: u8) -> f32 {
    (0.09 + 3.9 * logistic(-log_odds(score)).sqrt()) as f32
}

//! The model behind `confidence` and `depth/error`.
//!
//! A score is 128 plus 16 times the log-odds that a disparity is within 2 px, by logistic
//! regression on features of a point's 5x5 taps and of its region. `training/` fits the weights.

use crate::gpu::kernel_struct;

kernel_struct! {
    /// A point's features, or their weights.
    pub(super) struct LocalTerms {
        /// The mean margin of the taps that agree, weighted by their likeness in grey.
        pub(super) support: i32,
        /// The share of the taps that disagree, weighted alike.
        pub(super) conflict: i32,
        /// The sum of the margins of the taps that agree.
        pub(super) margin: i32,
        /// The sum of the taps' likeness in grey.
        pub(super) likeness: i32,
        /// The sum of their differences in disparity, each capped.
        pub(super) roughness: i32,
        pub(super) own_margin: i32,
        /// Whether the point lies outside the right view.
        pub(super) outside_view: i32,
        pub(super) bias: i32,
    }
}

kernel_struct! {
    /// The mean features of the 3x3 regions around one and of the 5x5, or their weights.
    pub(super) struct RegionTerms {
        pub(super) inner_out_of_range: i32,
        pub(super) inner_holes: i32,
        pub(super) inner_weakness: i32,
        pub(super) outer_out_of_range: i32,
        pub(super) outer_holes: i32,
        pub(super) outer_weakness: i32,
    }
}

/// Weights in 1/1024 of a score for each unit of a feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Model {
    pub(super) local: LocalTerms,
    pub(super) regional: RegionTerms,
}

/// The weighted sum of `features`.
pub(super) fn dot<T: bytemuck::Pod>(features: T, weights: T) -> i32 {
    let terms = [features, weights];
    let (features, weights) = bytemuck::cast_slice::<T, i32>(&terms).split_at(size_of::<T>() / 4);
    features.iter().zip(weights).map(|(a, b)| a * b).sum()
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn log_odds(score: u8) -> f64 {
    (f64::from(score) - 127.5) / 16.0
}

/// The chance that a disparity of this score is within 2 px, in an ordinary scene. The fit also
/// learns from pairs that have no right answer, so its low odds are raised here.
pub(super) fn chance(score: u8) -> f32 {
    logistic(0.8 * log_odds(score) + 0.55) as f32
}

/// The standard deviation of a disparity of this score, in pixels: the subpixel noise, and what a
/// chance of a gross error adds.
pub(super) fn deviation(score: u8) -> f32 {
    (0.09 + 3.9 * logistic(-log_odds(score)).sqrt()) as f32
}

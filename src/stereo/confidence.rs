//! What lies behind `confidence` and `depth/error`.
//!
//! A score is 128 plus 16 times the log-odds that a disparity is within 2 px. After SGM the network
//! gives it. After ZNCC it is a logistic regression on features of a point's 5x5 taps and of its
//! region, fitted on public scenes and on rendered pairs that have no right answer.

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

/// In 1/1024 of a score for each unit of a feature.
pub(super) const LOCAL_WEIGHTS: LocalTerms = LocalTerms {
    support: 292,
    conflict: -271,
    margin: -98,
    likeness: 234,
    roughness: -73,
    own_margin: -98,
    outside_view: 156,
    bias: 11300,
};

pub(super) const REGION_WEIGHTS: RegionTerms = RegionTerms {
    inner_out_of_range: -168,
    inner_holes: 181,
    inner_weakness: -76,
    outer_out_of_range: -239,
    outer_holes: -762,
    outer_weakness: 146,
};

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

/// How one method's scores read in an ordinary scene.
#[derive(Debug, PartialEq)]
pub(super) struct Scale {
    /// Of the log-odds. What also learns from pairs without a right answer is too doubtful.
    slope: f64,
    offset: f64,
    /// In pixels: the subpixel noise, and what a chance of a gross error adds.
    noise: f64,
    gross: f64,
}

impl Scale {
    pub(super) const FILTERS: Self = Self {
        slope: 0.8,
        offset: 0.55,
        noise: 0.09,
        gross: 3.9,
    };

    pub(super) const fn network(offset: f64, gross: f64) -> Self {
        Self {
            slope: 1.0,
            offset,
            noise: 0.025,
            gross,
        }
    }

    /// The chance that a disparity of this score is within 2 px.
    pub(super) fn chance(&self, score: u8) -> f32 {
        logistic(self.slope * log_odds(score) + self.offset) as f32
    }

    /// Its standard deviation, in pixels.
    pub(super) fn deviation(&self, score: u8) -> f32 {
        (self.noise + self.gross * logistic(-log_odds(score)).sqrt()) as f32
    }
}

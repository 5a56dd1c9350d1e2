//! The flow's parameters and presets.

use crate::image::Size;
use crate::params::{Rules, choice, parameters};

/// The pyramid ends before a side gets shorter than this.
const SHORTEST_SIDE: usize = 6;
/// Coarse levels are smoothed less, by this factor a level, so that small objects survive there.
const SMOOTHNESS_DECAY: f32 = 0.85;

choice! {
    /// A trade of time against accuracy.
    pub enum FlowPreset {
        /// Solves at half size and enlarges the result.
        Fast = "fast",
        /// One warp at full size.
        Balanced = "balanced",
        /// More warps, more iterations and more filtering.
        Accurate = "accurate",
    }
}

/// The defaults that a preset chooses.
struct PresetRow {
    skip_levels: usize,
    iterations: usize,
    warps: usize,
    coarse_warps: usize,
    median: FlowMedian,
}

#[rustfmt::skip]
impl FlowPreset {
    const fn row(self) -> PresetRow {
        use FlowMedian::{Last, Warp};
        match self {
            Self::Fast =>     PresetRow { skip_levels: 1, iterations:  8, warps: 1, coarse_warps: 5, median: Last },
            Self::Balanced => PresetRow { skip_levels: 0, iterations:  8, warps: 1, coarse_warps: 5, median: Last },
            Self::Accurate => PresetRow { skip_levels: 0, iterations: 24, warps: 3, coarse_warps: 6, median: Warp },
        }
    }
}

const DEFAULT: PresetRow = FlowPreset::Balanced.row();

choice! {
    /// Which form of Horn and Schunck's method to run.
    pub enum FlowMethod {
        /// Coarse to fine with warping and robust weights.
        Pyramid = "pyramid",
        /// As published: one level and quadratic penalties, for motion up to about a pixel.
        Textbook = "textbook",
    }
}

choice! {
    /// When a 3x3 median cleans the flow.
    pub enum FlowMedian {
        /// Never.
        None = "none",
        /// After the last warp.
        Last = "last",
        /// After each warp.
        Warp = "warp",
    }
}

parameters! {
    /// How optical flow is computed.
    pub struct FlowSettings {
        /// The flow's `fast`, `balanced` or `accurate` values of the parameters that are not given.
        preset: FlowPreset = FlowPreset::Balanced;
        /// `pyramid` is coarse to fine with warping; `textbook` is single-level Horn-Schunck, for
        /// motion up to about a pixel.
        method: FlowMethod = FlowMethod::Pyramid;
        /// Iterations after each warp; for `textbook`, in all (200 unless given).
        iterations: usize = DEFAULT.iterations, 1..=10000;
        /// How firmly the `pyramid` method ties neighbouring pixels together. Raise it for a noisy
        /// camera, lower it for small objects.
        smoothness: f64 = 2.0, 0.01..=100.0;
        /// The `textbook` method's smoothness, in grey levels.
        alpha: f64 = 10.0, 0.01..=1000.0;
        /// The most pyramid levels. Each doubles the motion that can be followed.
        levels: usize = 12, 1..=12;
        /// Leaves out this many of the finest levels, and enlarges the flow instead.
        skip_levels: usize = DEFAULT.skip_levels, 0..=4;
        /// Warps on the finest level that is solved. Each coarser one gets two more.
        warps: usize = DEFAULT.warps, 1..=16;
        /// Coarser levels get no more warps than this, or than `warps`.
        coarse_warps: usize = DEFAULT.coarse_warps, 1..=16;
        /// A 3x3 median cleans the flow after each `warp`, after the `last`, or after `none`.
        median: FlowMedian = DEFAULT.median;
        /// Starts from the last pair's flow, scaled to the time step.
        warm_start: bool = true;
        /// Frames more than this many seconds apart are not compared.
        max_gap: f64 = 1.0, 0.001..=3600.0;
        /// The motion, in pixels, at which `flow_color` is half saturated.
        color_scale: f64 = 2.0, 0.01..=1000.0;
    }
}

impl Rules for FlowSettings {
    fn baseline(given: &Self) -> Self {
        let preset = Self::with_preset(given.preset);
        match given.method {
            FlowMethod::Pyramid => preset,
            FlowMethod::Textbook => Self {
                iterations: 200,
                ..preset
            },
        }
    }
}

impl FlowSettings {
    /// The defaults of `preset`. Setting the `preset` field alone changes no other.
    pub fn with_preset(preset: FlowPreset) -> Self {
        let PresetRow {
            skip_levels,
            iterations,
            warps,
            coarse_warps,
            median,
        } = preset.row();
        Self {
            preset,
            skip_levels,
            iterations,
            warps,
            coarse_warps,
            median,
            ..Self::default()
        }
    }
}

/// One level of the pyramid, and the work on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Level {
    /// 0 is the full size.
    pub(super) index: usize,
    pub(super) size: Size,
    /// 0 if the flow is only enlarged through this level.
    pub(super) warps: usize,
    pub(super) smoothness: f32,
}

impl FlowSettings {
    /// The levels for frames of `size`, finest first.
    pub(super) fn pyramid(&self, size: Size) -> Vec<Level> {
        let halve = |size: &Size| {
            let half = Size::new(size.width.div_ceil(2), size.height.div_ceil(2));
            (half.width.min(half.height) >= SHORTEST_SIDE).then_some(half)
        };
        let textbook = self.method == FlowMethod::Textbook;
        let sizes: Vec<_> = std::iter::successors(Some(size), halve)
            .take(if textbook { 1 } else { self.levels })
            .collect();
        let finest = self.skip_levels.min(sizes.len() - 1);
        let warps = |above: usize| (self.warps + 2 * above).min(self.coarse_warps.max(self.warps));
        let level = |(index, size): (usize, Size)| Level {
            index,
            size,
            warps: index
                .checked_sub(finest)
                .filter(|_| !textbook)
                .map_or(0, warps),
            smoothness: self.smoothness as f32 * SMOOTHNESS_DECAY.powi(index.min(3) as i32),
        };
        sizes.into_iter().enumerate().map(level).collect()
    }
}

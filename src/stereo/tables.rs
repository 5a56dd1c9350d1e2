//! The tables and gates that turn integer results into outputs. The host builds them, so that no
//! device's arithmetic touches a float that is published.

use super::StereoSettings;
use super::confidence::Scale;
use crate::camera::Rig;
use crate::gpu::kernel_struct;

/// A depth of +inf erases obstacles from a costmap, so it takes more than any other depth.
const CLEARING_CONFIDENCE: f64 = 0.95;

kernel_struct! {
    /// What a disparity stands for.
    pub(super) struct DisparityEntry {
        pub(super) disparity: f32,
        pub(super) depth: f32,
        /// Metres of depth for a pixel of disparity.
        pub(super) depth_step: f32,
        /// Red, green, blue and a zero.
        pub(super) color: [u8; 4],
    }
}

kernel_struct! {
    /// What a score stands for.
    pub(super) struct ScoreEntry {
        pub(super) confidence: f32,
        /// The disparity's standard deviation.
        pub(super) deviation: f32,
    }
}

kernel_struct! {
    /// What a pixel must pass. The disparities are places in their table.
    pub(super) struct Gates {
        pub(super) min_score: i32,
        /// For a depth of +inf.
        pub(super) min_clearing_score: i32,
        pub(super) min_disparity: i32,
        pub(super) max_disparity: i32,
        pub(super) max_error: f32,
    }
}

impl DisparityEntry {
    /// Without a rig there is no depth, and no gate on it.
    pub(super) fn table(first: i32, range: usize, rig: Option<&Rig>) -> Vec<Self> {
        let last = 16 * (range - 1);
        let entry = |sixteenths: usize| {
            let disparity = f64::from(first) + sixteenths as f64 / 16.0;
            let depth = rig.map_or(f64::NAN, |rig| rig.depth(disparity));
            let depth_step = rig.map_or(0.0, |rig| depth * depth / (rig.focal() * rig.baseline));
            // The ends of the scale are too dark to tell from a hole.
            let color =
                colorous::TURBO.eval_continuous(0.05 + 0.9 * sixteenths as f64 / last as f64);
            Self {
                disparity: disparity as f32,
                depth: depth as f32,
                depth_step: depth_step as f32,
                color: [color.r, color.g, color.b, 0],
            }
        };
        (0..=last).map(entry).collect()
    }
}

impl ScoreEntry {
    pub(super) fn table(scale: &Scale) -> Vec<Self> {
        let entry = |score| Self {
            confidence: scale.chance(score),
            deviation: scale.deviation(score),
        };
        (0..=255).map(entry).collect()
    }
}

impl Gates {
    pub(super) fn new(
        settings: &StereoSettings,
        by_disparity: &[DisparityEntry],
        by_score: &[ScoreEntry],
    ) -> Self {
        let limit = |value: f64| {
            Some(value as f32)
                .filter(|_| value > 0.0)
                .unwrap_or(f32::INFINITY)
        };
        let depths = || by_disparity.iter().map(|entry| entry.depth);
        let too_far = depths().filter(|&depth| depth > limit(settings.max_depth));
        let too_near = depths().filter(|&depth| depth < settings.min_depth as f32);
        let min_score = |confidence: f64| {
            by_score.partition_point(|entry| f64::from(entry.confidence) < confidence) as i32
        };
        Self {
            min_score: min_score(settings.min_confidence),
            min_clearing_score: min_score(settings.min_confidence.max(CLEARING_CONFIDENCE)),
            min_disparity: too_far.count() as i32,
            max_disparity: (by_disparity.len() - too_near.count()) as i32 - 1,
            max_error: limit(settings.max_depth_error),
        }
    }
}

//! The tables and gates that turn integer estimates into outputs. The host builds them, so that no
//! device's arithmetic touches a float that is published.

use super::plan::Shape;
use super::{StereoSettings, confidence};
use crate::camera::Rig;

/// What a disparity stands for. It is a `float4` on the device.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Reading {
    pub(super) disparity: f32,
    pub(super) depth: f32,
    /// Metres of depth for a pixel of disparity.
    pub(super) depth_step: f32,
    /// Red, green, blue, and a byte that makes the four an ordinary float.
    pub(super) color: [u8; 4],
}

pub(super) struct Readout {
    /// By sixteenths of a pixel from the start of the range.
    pub(super) by_disparity: Vec<Reading>,
    /// Confidence, and the disparity's standard deviation.
    pub(super) by_score: Vec<[f32; 2]>,
    pub(super) min_score: i32,
    /// The least and the greatest disparity that pass the depth limits, in those sixteenths.
    pub(super) disparities: [i32; 2],
    pub(super) max_error: f32,
    pub(super) temporal: bool,
}

impl Readout {
    /// Without a rig there is no depth, and no gate on it.
    pub(super) fn new(settings: &StereoSettings, shape: &Shape, rig: Option<&Rig>) -> Self {
        let last = 16 * (shape.range - 1);
        let by_disparity: Vec<_> = (0..=last)
            .map(|sixteenths| {
                let disparity = f64::from(shape.min_disparity) + sixteenths as f64 / 16.0;
                let depth = rig.map_or(f64::NAN, |rig| rig.depth(disparity));
                // The ends of the scale are too dark to tell from a hole.
                let color =
                    colorous::TURBO.eval_continuous(0.05 + 0.9 * sixteenths as f64 / last as f64);
                Reading {
                    disparity: disparity as f32,
                    depth: depth as f32,
                    depth_step: rig.map_or(0.0, |rig| depth * depth / (rig.focal() * rig.baseline))
                        as f32,
                    color: [color.r, color.g, color.b, 0x3f],
                }
            })
            .collect();
        let by_score: Vec<_> = (0..=255)
            .map(|score| [confidence::chance(score), confidence::deviation(score)])
            .collect();

        let limit = |value: f64| {
            if value > 0.0 {
                value as f32
            } else {
                f32::INFINITY
            }
        };
        let too_far = by_disparity
            .iter()
            .filter(|reading| reading.depth > limit(settings.max_depth));
        let too_near = by_disparity
            .iter()
            .filter(|reading| reading.depth < settings.min_depth as f32);
        Self {
            min_score: by_score
                .partition_point(|[chance, _]| f64::from(*chance) < settings.min_confidence)
                as i32,
            disparities: [
                too_far.count() as i32,
                last as i32 - too_near.count() as i32,
            ],
            max_error: limit(settings.max_depth_error),
            temporal: settings.temporal_filter,
            by_disparity,
            by_score,
        }
    }
}

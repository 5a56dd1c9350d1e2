//! From the estimates to the output pixels.

use crate::image::{Image, Rgb};
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::constants::{
    DEVIATION_PER_PIXEL, LARGEST_DEVIATION, NO_DISPARITY, QUIET_NAN, STILL_DISPARITY, STILL_GREY,
};
use crate::stereo::plan::Plan;
use crate::stereo::steps::Estimate;
use crate::stereo::tables::ScoreEntry;

#[derive(Clone, Copy)]
pub(super) struct Pixel {
    pub(super) disparity: f32,
    pub(super) depth: f32,
    pub(super) error: f32,
    pub(super) confidence: f32,
    pub(super) status: u8,
    /// As a code, if the pixel is measured.
    pub(super) deviation: u8,
    pub(super) color: Rgb,
}

/// A pixel's mean disparity in 1/256 px, and its last grey.
pub(super) type Memory = (i32, u8);

/// Also returns what the temporal filter would keep.
pub(super) fn write_outputs(
    plan: &Plan,
    estimates: &Image<u32>,
    grey: &Image<u8>,
    hidden: &Image<u8>,
    memories: Option<Image<Memory>>,
) -> (Image<Pixel>, Image<Memory>) {
    let shape = &plan.shape;
    let estimates = estimates.map(Estimate::from);
    let means = Image::from_fn(shape.upright, |x, y| {
        let now = (16 * estimates[(x, y)].disparity, grey[(x, y)]);
        let is_still = |past: &Memory| {
            (past.0 - now.0).abs() <= 16 * STILL_DISPARITY
                && i32::from(past.1.abs_diff(now.1)) <= STILL_GREY
        };
        let past = memories.as_ref().map(|memories| memories[(x, y)]);
        let blend = |past: Memory| (3 * past.0 + now.0 + 2) / 4;
        (past.filter(is_still).map_or(now.0, blend), now.1)
    });
    let pixels = Image::from_fn(shape.upright, |x, y| {
        let disparity = (means[(x, y)].0 + 8) / 16;
        gated(plan, estimates[(x, y)], disparity, hidden[(x, y)] > 0)
    });
    (pixels, means)
}

fn gated(plan: &Plan, estimate: Estimate, disparity: i32, hidden: bool) -> Pixel {
    let none = f32::from_bits(QUIET_NAN as u32);
    let Estimate {
        score,
        reason,
        cause,
        ..
    } = estimate;
    let estimated = disparity != NO_DISPARITY && !hidden;
    let confident = estimated && score >= plan.gates.min_score;
    let entry = plan.by_disparity[if estimated { disparity as usize } else { 0 }];
    let ScoreEntry {
        confidence,
        deviation,
    } = plan.by_score[score as usize];
    let error = entry.depth_step * deviation;
    let confidence = if estimated { confidence } else { 0.0 };
    let clears = reason == Measured && score >= plan.gates.min_clearing_score;
    let far = if clears { f32::INFINITY } else { none };

    let (refusal, depth) = match () {
        () if hidden => (Masked, none),
        () if !confident && cause == TooNear => (cause, f32::NEG_INFINITY),
        () if !confident => (cause, none),
        () if disparity > plan.gates.max_disparity => (TooNear, f32::NEG_INFINITY),
        () if disparity < plan.gates.min_disparity => (TooFar, far),
        () if error > plan.gates.max_error => (LowConfidence, none),
        () => {
            let status = reason as u8 | (u8::from(reason != Measured) * PixelStatus::FILLED);
            let code = (deviation * DEVIATION_PER_PIXEL + 0.5) as i32;
            let [red, green, blue, _] = entry.color;
            return Pixel {
                disparity: entry.disparity,
                depth: if entry.depth == f32::INFINITY {
                    far
                } else {
                    entry.depth
                },
                error,
                confidence,
                status,
                deviation: u8::from(reason == Measured) * code.min(LARGEST_DEVIATION) as u8,
                color: [red, green, blue],
            };
        }
    };
    Pixel {
        disparity: none,
        depth,
        error: none,
        confidence,
        status: refusal as u8,
        deviation: 0,
        color: [0; 3],
    }
}

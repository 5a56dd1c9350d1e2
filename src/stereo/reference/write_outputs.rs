//! From disparity, confidence and status on the grid to the output pixels.

use crate::image::{Image, Rgb};
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::constants::{
    NO_DISPARITY, QUIET_NAN, SAME_SURFACE, STILL_DISPARITY, STILL_GREY,
};
use crate::stereo::plan::{Plan, Shape};
use crate::stereo::steps::Steps;
use crate::stereo::tables::ScoreEntry;

#[derive(Clone, Copy)]
pub(super) struct Pixel {
    pub(super) disparity: f32,
    pub(super) depth: f32,
    pub(super) error: f32,
    pub(super) confidence: f32,
    pub(super) status: u8,
    pub(super) color: Rgb,
}

/// A pixel's mean disparity in 1/256 px, and its last grey.
pub(super) type Memory = (i32, u8);

#[derive(Clone, Copy)]
struct Estimate {
    disparity: i32,
    score: u8,
    status: u8,
}

/// Also returns what the temporal filter would keep.
pub(super) fn write_outputs(
    plan: &Plan,
    steps: &Steps,
    grey: &Image<u8>,
    hidden: &Image<u8>,
    memories: Option<Image<Memory>>,
) -> (Image<Pixel>, Image<Memory>) {
    let shape = &plan.shape;
    let estimates = Image::from_fn(shape.upright, |x, y| upsampled(shape, steps, grey, x, y));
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

fn upsampled(shape: &Shape, steps: &Steps, grey: &Image<u8>, x: usize, y: usize) -> Estimate {
    let at = |(x, y)| {
        let point = if shape.vertical { (y, x) } else { (x, y) };
        Estimate {
            disparity: steps.disparities[point].into(),
            score: steps.confidences[point],
            status: steps.statuses[point],
        }
    };
    if shape.stride() == 1 {
        return at((x, y));
    }
    let (right, bottom) = (shape.upright.width - 1, shape.upright.height - 1);
    let around = [0, 1, 2, 3].map(|i| ((x + i % 2).min(right) / 2, (y + i / 2).min(bottom) / 2));
    let most_like = around
        .into_iter()
        .min_by_key(|&(column, row)| grey[(2 * column, 2 * row)].abs_diff(grey[(x, y)]));
    let chosen = at(most_like.expect("there are four"));
    let own = chosen.disparity;
    let others = around.map(|point| at(point).disparity);
    let is_near = |other: i32| (other - own).abs() <= SAME_SURFACE;
    let disparities = others.map(|other| if is_near(other) { other } else { own });
    let disparity = (disparities.iter().sum::<i32>() + 2) / 4;
    Estimate {
        disparity,
        ..chosen
    }
}

fn gated(plan: &Plan, estimate: Estimate, disparity: i32, hidden: bool) -> Pixel {
    let none = f32::from_bits(QUIET_NAN as u32);
    let score = usize::from(estimate.score);
    let [reason, cause] =
        [0, 4].map(|shift| PixelStatus::ALL[usize::from(estimate.status >> shift & 15)]);
    let estimated = disparity != NO_DISPARITY && !hidden;
    let confident = estimated && score as i32 >= plan.gates.min_score;
    let entry = plan.by_disparity[if estimated { disparity as usize } else { 0 }];
    let ScoreEntry {
        confidence,
        deviation,
    } = plan.by_score[score];
    let error = entry.depth_step * deviation;
    let confidence = if estimated { confidence } else { 0.0 };

    let (refusal, depth) = match () {
        () if hidden => (Masked, none),
        () if !confident && cause == TooNear => (cause, f32::NEG_INFINITY),
        () if !confident => (cause, none),
        () if disparity > plan.gates.max_disparity => (TooNear, f32::NEG_INFINITY),
        () if disparity < plan.gates.min_disparity => (TooFar, f32::INFINITY),
        () if error > plan.gates.max_error => (LowConfidence, none),
        () => {
            let status = reason as u8 | (u8::from(reason != Measured) * PixelStatus::FILLED);
            let [red, green, blue, _] = entry.color;
            return Pixel {
                disparity: entry.disparity,
                depth: entry.depth,
                error,
                confidence,
                status,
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
        color: [0; 3],
    }
}

//! From estimates on the grid to the output pixels.

use crate::image::{Image, Rgb};
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::constants::{
    NO_DISPARITY, QUIET_NAN, SAME_SURFACE, STILL_DISPARITY, STILL_GREY,
};
use crate::stereo::plan::Shape;
use crate::stereo::readout::Readout;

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

pub(super) fn publish(
    shape: &Shape,
    readout: &Readout,
    estimates: &Image<u32>,
    grey: &Image<u8>,
    hidden: &Image<u8>,
    memories: &mut Option<Image<Memory>>,
) -> Image<Pixel> {
    let estimates = Image::from_fn(shape.upright, |x, y| {
        upsampled(shape, estimates, grey, x, y)
    });
    let means = Image::from_fn(shape.upright, |x, y| {
        let now = (16 * disparity_of(estimates[(x, y)]), grey[(x, y)]);
        let is_still = |past: &Memory| {
            (past.0 - now.0).abs() <= 16 * STILL_DISPARITY
                && i32::from(past.1.abs_diff(now.1)) <= STILL_GREY
        };
        let past = memories
            .as_ref()
            .map(|memories| memories[(x, y)])
            .filter(is_still);
        (
            past.map_or(now.0, |past| (3 * past.0 + now.0 + 2) / 4),
            now.1,
        )
    });
    let pixels = Image::from_fn(shape.upright, |x, y| {
        gated(
            readout,
            estimates[(x, y)],
            (means[(x, y)].0 + 8) / 16,
            hidden[(x, y)] > 0,
        )
    });
    *memories = readout.temporal.then_some(means);
    pixels
}

fn disparity_of(estimate: u32) -> i32 {
    (estimate & 0xffff) as i32
}

fn upsampled(shape: &Shape, estimates: &Image<u32>, grey: &Image<u8>, x: usize, y: usize) -> u32 {
    let at = |(x, y)| estimates[if shape.vertical { (y, x) } else { (x, y) }];
    if shape.stride() == 1 {
        return at((x, y));
    }
    let size = shape.upright;
    let around = [0, 1, 2, 3].map(|i| {
        (
            (x + i % 2).min(size.width - 1) / 2,
            (y + i / 2).min(size.height - 1) / 2,
        )
    });
    let most_like = around
        .into_iter()
        .min_by_key(|&(column, row)| grey[(2 * column, 2 * row)].abs_diff(grey[(x, y)]));
    let chosen = at(most_like.expect("there are four"));
    let own = disparity_of(chosen);
    let disparities = around.map(|point| disparity_of(at(point))).map(|other| {
        if (other - own).abs() <= SAME_SURFACE {
            other
        } else {
            own
        }
    });
    (chosen & 0xffff_0000) | ((disparities.iter().sum::<i32>() as u32 + 2) / 4)
}

fn gated(readout: &Readout, estimate: u32, disparity: i32, hidden: bool) -> Pixel {
    let none = f32::from_bits(QUIET_NAN as u32);
    let score = (estimate >> 16 & 255) as usize;
    let [reason, cause] = [24, 28].map(|shift| PixelStatus::ALL[(estimate >> shift & 15) as usize]);
    let estimated = disparity != NO_DISPARITY && !hidden;
    let confident = estimated && score as i32 >= readout.min_score;
    let reading = readout.by_disparity[if estimated { disparity as usize } else { 0 }];
    let [chance, deviation] = readout.by_score[score];
    let (error, confidence) = (
        reading.depth_step * deviation,
        if estimated { chance } else { 0.0 },
    );

    let (refusal, depth) = match () {
        () if hidden => (Masked, none),
        () if !confident => (
            cause,
            if cause == TooNear {
                f32::NEG_INFINITY
            } else {
                none
            },
        ),
        () if disparity > readout.disparities[1] => (TooNear, f32::NEG_INFINITY),
        () if disparity < readout.disparities[0] => (TooFar, f32::INFINITY),
        () if error > readout.max_error => (LowConfidence, none),
        () => {
            let status = if reason == Measured {
                0
            } else {
                PixelStatus::FILLED
            } | reason as u8;
            let [red, green, blue, _] = reading.color;
            return Pixel {
                disparity: reading.disparity,
                depth: reading.depth,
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

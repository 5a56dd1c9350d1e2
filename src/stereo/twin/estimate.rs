//! The subpixel disparity and the confidence score of each grid point.

use super::windows::{likeness, taps};
use crate::image::Image;
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::confidence::Model;
use crate::stereo::constants::{
    AGREEMENT, BLANK_CONTRAST, MAX_SHIFT, NO_DISPARITY, REGION, SAME_SURFACE, SUPPORT_REACH,
    WEIGHT_BITS,
};
use crate::stereo::engine::Steps;
use crate::stereo::plan::Shape;

type Point = (usize, usize);

pub(super) fn estimate(
    shape: &Shape,
    model: &Model,
    steps: &Steps,
    verdicts: &Image<i32>,
) -> Image<u32> {
    Image::from_fn(shape.grid(), |x, y| {
        let verdict = verdicts[(x / REGION as usize, y / REGION as usize)];
        let terms = features(shape, steps, (x, y)).into_iter().zip(model.local);
        let odds = terms.map(|(feature, weight)| feature * weight).sum::<i32>() + (verdict >> 4);
        let score = if steps.smooth[(x, y)] < 0 {
            0
        } else {
            (128 + (odds >> WEIGHT_BITS)).clamp(0, 255)
        };

        let contrast = taps(shape.grid(), (x, y), shape.spacing())
            .map(|tap| i32::from((steps.guide[tap] - steps.guide[(x, y)]).abs()));
        let contrast: i32 = contrast.sum();
        let blank = contrast <= BLANK_CONTRAST;
        let reason = reason(steps, (x, y));
        let cause = match (reason, status(verdict & 15)) {
            (Masked, _) => Masked,
            (Measured, Measured) => LowConfidence,
            (cause, Measured) | (_, cause) => cause,
        };
        let reason = if blank
            && matches!(
                (reason, contrast),
                (Ambiguous | Speckle | Occluded, _) | (Measured, 0)
            ) {
            Textureless
        } else {
            reason
        };
        let cause = if blank && !matches!(cause, Masked | OutsideView | TooNear) {
            Textureless
        } else {
            cause
        };
        (disparity(shape, steps, (x, y)) | score << 16) as u32
            | (reason as u32) << 24
            | (cause as u32) << 28
    })
}

fn status(code: i32) -> PixelStatus {
    PixelStatus::ALL[code as usize]
}

/// A match that the median overruled counts as a speckle.
fn reason(steps: &Steps, point: Point) -> PixelStatus {
    match status(steps.reasons[point].into()) {
        Measured if i32::from((steps.kept[point] - steps.smooth[point]).abs()) > AGREEMENT => {
            Speckle
        }
        reason => reason,
    }
}

fn disparity(shape: &Shape, steps: &Steps, point: Point) -> i32 {
    let own = i32::from(steps.smooth[point]);
    if own < 0 {
        return NO_DISPARITY;
    }
    let (mut slopes, mut shifts) = (0, 0);
    for tap in taps(shape.grid(), point, shape.spacing()) {
        let found = i32::from(steps.evidence[tap]);
        let shift = 16 * (i32::from(steps.kept[tap]) - own) + (found & 31) - MAX_SHIFT;
        if shift.abs() <= SAME_SURFACE {
            slopes += found >> 5 & 15;
            shifts += (found >> 5 & 15) * shift;
        }
    }
    let slopes = slopes.max(1);
    (16 * own + (2 * shifts + slopes).div_euclid(2 * slopes))
        .clamp(0, 16 * (shape.range as i32 - 1))
}

/// What [`Model::local`] weighs.
pub(in crate::stereo) fn features(shape: &Shape, steps: &Steps, point: Point) -> [i32; 8] {
    let own = i32::from(steps.smooth[point]);
    let margin_at = |tap: Point| i32::from(steps.evidence[tap] >> 9);
    let [
        mut likenesses,
        mut support,
        mut conflict,
        mut margins,
        mut roughness,
    ] = [0; 5];
    for tap in taps(shape.grid(), point, shape.spacing()) {
        let weight = likeness(steps.guide[point], steps.guide[tap], SUPPORT_REACH) >> 7;
        let margin = if (i32::from(steps.kept[tap]) - own).abs() <= AGREEMENT {
            margin_at(tap)
        } else {
            0
        };
        let gap = if steps.smooth[tap] >= 0 {
            (i32::from(steps.smooth[tap]) - own)
                .abs()
                .min(AGREEMENT + 1)
        } else {
            0
        };
        likenesses += weight;
        support += weight * margin;
        conflict += if gap > AGREEMENT { weight } else { 0 };
        margins += margin;
        roughness += gap;
    }
    [
        8 * support / likenesses,
        256 * conflict / likenesses,
        margins / 4,
        likenesses / 4,
        4 * roughness,
        if reason(steps, point) == Measured {
            4 * margin_at(point)
        } else {
            0
        },
        if shape.seen_at(point.0, own).is_none() {
            256
        } else {
            0
        },
        1,
    ]
}

//! The subpixel disparity and the confidence score of each grid point.

use super::window::{likeness, taps};
use crate::image::Image;
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::confidence::{LocalTerms, dot};
use crate::stereo::constants::{
    AGREEMENT, BLANK_CONTRAST, MAX_SHIFT, NO_DISPARITY, REGION, SAME_SURFACE, SUPPORT_REACH,
    WEIGHT_BITS,
};
use crate::stereo::plan::Shape;
use crate::stereo::steps::{RegionScore, Steps};

type Point = (usize, usize);

/// Adds the disparities, confidences and statuses to `steps`.
pub(super) fn subpixel_confidence(shape: &Shape, regions: &Image<RegionScore>, steps: &mut Steps) {
    let points = Image::from_fn(shape.grid(), |x, y| {
        let region = regions[(x / REGION as usize, y / REGION as usize)];
        let odds = dot(terms(shape, steps, (x, y)), shape.row.model.local) + region.log_odds;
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
        let cause = match (reason, status(region.cause)) {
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
        let status = reason as u8 | (cause as u8) << 4;
        (disparity(shape, steps, (x, y)) as u16, score as u8, status)
    });
    steps.disparities = points.map(|(disparity, ..)| disparity);
    steps.confidences = points.map(|(_, score, _)| score);
    steps.statuses = points.map(|(.., status)| status);
}

fn status(code: i32) -> PixelStatus {
    PixelStatus::ALL[code as usize]
}

/// A match that the median replaced counts as a speckle.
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

pub(in crate::stereo) fn terms(shape: &Shape, steps: &Steps, point: Point) -> LocalTerms {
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
    LocalTerms {
        support: 8 * support / likenesses,
        conflict: 256 * conflict / likenesses,
        margin: margins / 4,
        likeness: likenesses / 4,
        roughness: 4 * roughness,
        own_margin: i32::from(reason(steps, point) == Measured) * 4 * margin_at(point),
        outside_view: i32::from(shape.seen_at(point.0, own).is_none()) * 256,
        bias: 1,
    }
}

//! ZNCC's subpixel disparity and confidence score for each pixel.

use crate::image::Image;
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::confidence::{LOCAL_WEIGHTS, LocalTerms, dot};
use crate::stereo::constants::{
    AGREEMENT, BLANK_CONTRAST, MAX_SHIFT, NO_DISPARITY, REGION, SAME_SURFACE, SUPPORT_REACH,
    WEIGHT_BITS,
};
use crate::stereo::plan::Shape;
use crate::stereo::reference::window::{likeness, taps};
use crate::stereo::steps::{Estimate, RegionScore, Steps};

type Point = (usize, usize);

pub(super) fn subpixel_confidence(
    shape: &Shape,
    regions: &Image<RegionScore>,
    steps: &Steps,
    [smooth, reasons]: [&Image<i16>; 2],
) -> Image<u32> {
    Image::from_fn(shape.grid(), |x, y| {
        let region = regions[(x / REGION as usize, y / REGION as usize)];
        let reason = reason(steps, smooth, reasons, (x, y));
        let odds =
            dot(terms(shape, steps, smooth, reason, (x, y)), LOCAL_WEIGHTS) + region.log_odds;
        let score = if smooth[(x, y)] < 0 {
            0
        } else {
            (128 + (odds >> WEIGHT_BITS)).clamp(0, 255)
        };

        let contrast = taps(shape.grid(), (x, y), shape.spacing())
            .map(|tap| i32::from((steps.guide[tap] - steps.guide[(x, y)]).abs()));
        let contrast: i32 = contrast.sum();
        let blank = contrast <= BLANK_CONTRAST;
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
        let disparity = disparity(shape, steps, smooth, (x, y));
        Estimate {
            disparity,
            score,
            reason,
            cause,
        }
        .into()
    })
}

fn status(code: i32) -> PixelStatus {
    PixelStatus::ALL[code as usize]
}

/// A match that the median replaced counts as a speckle.
fn reason(steps: &Steps, smooth: &Image<i16>, reasons: &Image<i16>, point: Point) -> PixelStatus {
    match status(reasons[point].into()) {
        Measured if i32::from((steps.kept[point] - smooth[point]).abs()) > AGREEMENT => Speckle,
        reason => reason,
    }
}

fn disparity(shape: &Shape, steps: &Steps, smooth: &Image<i16>, point: Point) -> i32 {
    let own = i32::from(smooth[point]);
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
        .clamp(0, 16 * (shape.range() as i32 - 1))
}

fn terms(
    shape: &Shape,
    steps: &Steps,
    smooth: &Image<i16>,
    reason: PixelStatus,
    point: Point,
) -> LocalTerms {
    let own = i32::from(smooth[point]);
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
        let gap = if smooth[tap] >= 0 {
            (i32::from(smooth[tap]) - own).abs().min(AGREEMENT + 1)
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
        own_margin: i32::from(reason == Measured) * 4 * margin_at(point),
        outside_view: i32::from(shape.seen_at(point.0, own).is_none()) * 256,
        bias: 1,
    }
}

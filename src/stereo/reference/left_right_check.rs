//! The left-right check, and the evidence for each match.

use super::census_transform::Descriptors;
use super::reorient::mirror;
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::constants::{MAX_MARGIN, MAX_SHIFT, MAX_SLOPE};
use crate::stereo::plan::Plan;
use crate::stereo::winner::{Views, index_of, rejected, strength_of, winner};

/// From the winners of the mirrored pair to the right view.
pub(super) fn mirror_winners(mirrored: &Image<u32>) -> Image<u32> {
    mirror(mirrored).map(|word| winner(1, index_of(word)))
}

pub(super) fn left_right_check(
    plan: &Plan,
    [winners, right_view]: &Views,
    hidden: &Image<u8>,
    outside: &[Option<Image<u8>>; 2],
) -> Image<i16> {
    let (shape, stride) = (&plan.shape, plan.shape.stride());
    Image::from_fn(shape.grid(), |x, y| {
        let touches = |side: usize, column: i32| {
            let (first, last) = (column as isize - 2, column as isize + 1 + stride as isize);
            let below = 1 + stride as isize;
            let corners = [(first, -2), (last, -2), (first, below), (last, below)];
            outside[side].as_ref().is_some_and(|mask| {
                corners
                    .iter()
                    .any(|&corner| mask.clamped((0, stride * y), corner) > 0)
            })
        };
        let index = index_of(winners[(x, y)]);
        let seen = (shape.seen_at(x, index)).filter(|&column| {
            column >= 1
                && column + 1 < shape.right_width()
                && !touches(0, (stride * x) as i32)
                && !touches(1, shape.pixel_of(column, y))
        });
        match seen {
            _ if hidden[(stride * x, stride * y)] > 0 => rejected(PixelStatus::Masked),
            None => rejected(PixelStatus::OutsideView),
            Some(column)
                if (index_of(right_view[(column / shape.columns(), y)]) - index).abs()
                    > plan.check.max_difference =>
            {
                rejected(PixelStatus::Occluded)
            }
            Some(_) if margin(plan, winners[(x, y)]) < plan.check.min_margin => {
                rejected(PixelStatus::Ambiguous)
            }
            Some(_) => index as i16,
        }
    })
}

fn margin(plan: &Plan, word: u32) -> i32 {
    let (floor, shift) = (plan.check.margin_floor, plan.check.margin_shift);
    ((strength_of(word) - floor) >> shift).clamp(0, MAX_MARGIN)
}

/// Where a V through three costs has its tip, in sixteenths from the middle one.
pub(super) fn tip(below: i32, own: i32, above: i32) -> i32 {
    let run = (below.max(above) - own).max(1);
    ((16 * (below - above).abs() + run) / (2 * run)).min(MAX_SHIFT) * (below - above).signum()
}

/// Zero for a winner without both its neighbours in view.
pub(super) fn evidence(plan: &Plan, winners: &Image<u32>, descriptors: &Descriptors) -> Image<i16> {
    let shape = &plan.shape;
    Image::from_fn(shape.grid(), |x, y| {
        let index = index_of(winners[(x, y)]);
        let cost = |index| {
            let seen = descriptors.right[(shape.seen_at(x, index)?, y)];
            Some((descriptors.left[(x, y)].bits ^ seen).count_ones() as i32)
        };
        let [Some(below), Some(own), Some(above)] = [index - 1, index, index + 1].map(cost) else {
            return 0;
        };
        let (shift, slope) = (tip(below, own, above), below.max(above) - own);
        ((MAX_SHIFT + shift) | slope.clamp(0, MAX_SLOPE) << 5 | margin(plan, winners[(x, y)]) << 9)
            as i16
    })
}

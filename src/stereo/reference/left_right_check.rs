//! The left-right check, and the evidence for each match.

use super::census_transform::Descriptors;
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::constants::{MAX_MARGIN, MAX_SHIFT, MAX_SLOPE};
use crate::stereo::plan::Plan;
use crate::stereo::winner::{Views, index_of, rejected, strength_of, winner};

pub(super) fn merge_views(left: &Image<u32>, right: &Image<u32>) -> Views {
    let median = |winners: &Image<u32>, x, y| {
        let mut indices: [_; 9] = std::array::from_fn(|i| {
            index_of(winners.clamped((x, y), (i as isize % 3 - 1, i as isize / 3 - 1)))
        });
        indices.sort_unstable();
        indices[4]
    };
    [
        Image::from_fn(left.size(), |x, y| {
            winner(strength_of(left[(x, y)]), median(left, x, y))
        }),
        Image::from_fn(left.size(), |x, y| winner(1, median(right, x, y))),
    ]
}

pub(super) fn left_right_check(
    plan: &Plan,
    [winners, right_view]: &Views,
    hidden: &Image<u8>,
    outside: &[Option<Image<u8>>; 2],
) -> Image<i16> {
    let (shape, stride) = (&plan.shape, plan.shape.stride());
    Image::from_fn(shape.grid(), |x, y| {
        let touches = |side: usize, column: usize| {
            let corners = [(-2, -2), (2, -2), (-2, 2), (2, 2)];
            outside[side].as_ref().is_some_and(|mask| {
                corners
                    .iter()
                    .any(|&corner| mask.clamped((column, stride * y), corner) > 0)
            })
        };
        let index = index_of(winners[(x, y)]);
        let seen = (shape.seen_at(x, index)).filter(|&column| {
            column >= 1
                && column + 1 < shape.image().width
                && !touches(0, stride * x)
                && !touches(1, column)
        });
        match seen {
            _ if hidden[(stride * x, stride * y)] > 0 => rejected(PixelStatus::Masked),
            None => rejected(PixelStatus::OutsideView),
            Some(column)
                if (index_of(right_view[(column / stride, y)]) - index).abs()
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
        let slope = below.max(above) - own;
        let run = slope.max(1);
        let shift = ((16 * (below - above).abs() + run) / (2 * run)).min(MAX_SHIFT)
            * (below - above).signum();
        ((MAX_SHIFT + shift) | slope.clamp(0, MAX_SLOPE) << 5 | margin(plan, winners[(x, y)]) << 9)
            as i16
    })
}

//! The filters over 5x5 taps: `despeckle.cl` and `median.cl`.

use super::rejected;
use crate::image::{Image, Size};
use crate::stereo::PixelStatus;
use crate::stereo::constants::STURDY_MARGIN;
use crate::stereo::plan::{Median, Shape, Tuning};

/// Those of a point's 5x5 taps that lie on the grid.
pub(super) fn taps(
    grid: Size,
    (x, y): (usize, usize),
    spacing: i32,
) -> impl Iterator<Item = (usize, usize)> + Clone {
    let along = move |centre: usize, extent| {
        (-2..=2).filter_map(move |i| {
            centre
                .checked_add_signed(i * spacing as isize)
                .filter(|&at| at < extent)
        })
    };
    along(y, grid.height).flat_map(move |y| along(x, grid.width).map(move |x| (x, y)))
}

pub(super) fn likeness(grey: i16, other: i16, reach: i32) -> i32 {
    (reach - i32::from((grey - other).abs())).max(0).pow(2)
}

pub(super) fn despeckle(shape: &Shape, tuning: &Tuning, checked: &Image<i16>) -> Image<i16> {
    Image::from_fn(shape.grid(), |x, y| {
        let own = checked[(x, y)];
        let shares =
            |&tap: &(usize, usize)| i32::from((checked[tap] - own).abs()) <= tuning.speckle_range;
        let support = taps(shape.grid(), (x, y), shape.spacing())
            .filter(shares)
            .count();
        if own >= 0 && support < tuning.speckle_support as usize {
            rejected(PixelStatus::Speckle)
        } else {
            own
        }
    })
}

pub(super) fn median(
    indices: &Image<i16>,
    guide: &Image<i16>,
    kept: &Image<i16>,
    evidence: &Image<i16>,
    pass: &Median,
) -> Image<i16> {
    Image::from_fn(indices.size(), |x, y| {
        let is_sturdy = kept[(x, y)] >= 0 && i32::from(evidence[(x, y)] >> 9) >= STURDY_MARGIN;
        if indices[(x, y)] < 0 || is_sturdy {
            return indices[(x, y)];
        }
        let mut votes: Vec<_> = taps(indices.size(), (x, y), pass.spacing)
            .filter(|&tap| indices[tap] >= 0)
            .map(|tap| {
                (
                    indices[tap],
                    likeness(guide[(x, y)], guide[tap], pass.reach) / 4,
                )
            })
            .collect();
        votes.sort_unstable();
        let total: i32 = votes.iter().map(|(_, weight)| weight).sum();
        let mut reached = 0;
        let middle = votes.into_iter().find(|(_, weight)| {
            reached += weight;
            2 * reached >= total
        });
        middle.expect("a point votes for itself").0
    })
}

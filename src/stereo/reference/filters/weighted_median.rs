//! The median of 5x5 taps, weighted by their likeness in grey.

use crate::image::Image;
use crate::stereo::constants::STRONG_MARGIN;
use crate::stereo::plan::Median;
use crate::stereo::reference::window::{likeness, taps};

pub(super) fn weighted_median(
    indices: &Image<i16>,
    guide: &Image<i16>,
    kept: &Image<i16>,
    evidence: &Image<i16>,
    pass: &Median,
) -> Image<i16> {
    Image::from_fn(indices.size(), |x, y| {
        let is_strong = kept[(x, y)] >= 0 && i32::from(evidence[(x, y)] >> 9) >= STRONG_MARGIN;
        if indices[(x, y)] < 0 || is_strong {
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

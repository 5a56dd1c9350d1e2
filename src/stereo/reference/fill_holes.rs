//! Fills the holes between matches, and settles why each one is a hole.

use crate::image::Image;
use crate::stereo::constants::{OCCLUDED_QUANTILE, OPEN_QUANTILE, SLANT_BASE, SLANT_INSET, VOID};
use crate::stereo::plan::{Plan, Shape};
use crate::stereo::winner::{Views, index_of, rejected};
use crate::stereo::{Fill, PixelStatus};

#[derive(Clone, Copy)]
struct Hole<'a> {
    shape: &'a Shape,
    kept: &'a Image<i16>,
    right_view: &'a Image<u32>,
    x: usize,
    y: usize,
}

/// The filled map and the reasons.
pub(super) fn fill_holes(
    plan: &Plan,
    method: Fill,
    kept: &Image<i16>,
    guide: &Image<i16>,
    [winners, right_view]: &Views,
) -> (Image<i16>, Image<i16>) {
    let shape = &plan.shape;
    let both = Image::from_fn(shape.grid(), |x, y| {
        let (mark, hole) = (
            kept[(x, y)],
            Hole {
                shape,
                kept,
                right_view,
                x,
                y,
            },
        );
        let index = match method {
            _ if mark >= 0 => return (mark, PixelStatus::Measured as i16),
            _ if mark == rejected(PixelStatus::Masked) => None,
            Fill::Background => hole.background(guide).or(Some(index_of(winners[(x, y)]))),
            Fill::Nearest => hole.nearest(plan.fill_radius as usize),
            Fill::None => None,
        };
        let reason = match index {
            Some(index) if shape.seen_at(x, index).is_none() => PixelStatus::OutsideView as i16,
            Some(index) if hole.nearer_in_right_view(index) > 0 => PixelStatus::Occluded as i16,
            _ => VOID as i16 - mark,
        };
        (index.unwrap_or(VOID) as i16, reason)
    });
    (both.map(|(index, _)| index), both.map(|(_, reason)| reason))
}

impl Hole<'_> {
    /// By how much the right camera sees something nearer than `index`, if that is over a pixel.
    fn nearer_in_right_view(&self, index: i32) -> i32 {
        let seen = self
            .shape
            .seen_at(self.x, index)
            .map(|column| self.right_view[(column / self.shape.columns(), self.y)]);
        let nearer_by = seen
            .filter(|&word| word != 0)
            .map(|word| index_of(word) - index);
        nearer_by.filter(|by| by.abs() > 1).unwrap_or(0)
    }

    fn background(&self, guide: &Image<i16>) -> Option<i32> {
        let (Self { kept, x, y, .. }, grid) = (*self, self.kept.size());
        let is_match = |&point: &(usize, usize)| kept[point] >= 0;
        let found = [
            (0..x).rev().map(|x| (x, y)).find(is_match),
            (x..grid.width).map(|x| (x, y)).find(is_match),
            (0..y).rev().map(|y| (x, y)).find(is_match),
            (y..grid.height).map(|y| (x, y)).find(is_match),
        ];
        let (mut votes, mut hidden) = (Vec::new(), false);
        for (ray, there) in found.into_iter().enumerate() {
            let Some(there) = there else { continue };
            let distance = (there.0.abs_diff(x) + there.1.abs_diff(y)) as i32;
            let contrast = i32::from(guide[there] - guide[(x, y)]);
            let seen = self.nearer_in_right_view(kept[there].into());
            hidden |= seen > 0;
            let index = if ray == 1 && found[0].is_none() {
                self.extrapolated(there.0, distance)
            } else {
                kept[there].into()
            };
            let likeness = 25600 / (100 + contrast * contrast) + 8;
            let nearness = (distance.leading_zeros() as i32 - 17) * if ray < 2 { 2 } else { 1 };
            votes.push((index, likeness * nearness * if seen < 0 { 1 } else { 8 }));
        }
        let quantile = if hidden && found[0].is_some() {
            OCCLUDED_QUANTILE
        } else {
            OPEN_QUANTILE
        };
        let weight_up_to = |limit: i32| {
            votes
                .iter()
                .filter(|(index, _)| *index <= limit)
                .map(|(_, weight)| weight)
                .sum::<i32>()
        };
        let indices = votes.iter().map(|&(index, _)| index);
        indices
            .filter(|&index| 100 * weight_up_to(index) >= quantile * weight_up_to(i32::MAX))
            .min()
    }

    fn extrapolated(&self, start: usize, distance: i32) -> i32 {
        let at = |offset: i32| {
            self.kept
                .row(self.y)
                .get(start + offset as usize)
                .map_or(VOID, |&index| index.into())
        };
        let [a, b, c] = [0, 1, 2].map(|step| at(SLANT_INSET + step * SLANT_BASE));
        let flat = a.min(b).min(c) >= 0
            && (a + c - 2 * b).abs() <= 1
            && (a - at(0)).abs() <= 1
            && (a - c).abs() <= SLANT_BASE / 2;
        let slanted = at(0) + (a - c) * distance / (2 * SLANT_BASE);
        if flat {
            slanted.clamp(0, self.shape.range() as i32 - 1)
        } else {
            at(0)
        }
    }

    fn nearest(&self, radius: usize) -> Option<i32> {
        let (Self { kept, x, y, .. }, grid) = (*self, self.kept.size());
        let around = |centre: usize, extent: usize| {
            centre.saturating_sub(radius)..extent.min(centre + radius + 1)
        };
        let points =
            around(y, grid.height).flat_map(|y| around(x, grid.width).map(move |x| (x, y)));
        let matches = points.filter(|&point| kept[point] >= 0);
        let by_distance = matches.map(|point| {
            (
                point.0.abs_diff(x).pow(2) + point.1.abs_diff(y).pow(2),
                kept[point],
            )
        });
        by_distance
            .min()
            .filter(|&(squared, _)| squared <= radius * radius)
            .map(|(_, index)| index.into())
    }
}

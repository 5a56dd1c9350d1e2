//! What each grid point is, once its disparity is decided.

use super::doubt_regions::doubt_regions;
use super::evidence::Evidence;
use super::levels::{Cell, Point, nine};
use crate::image::Image;
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::constants::{
    BLANK_POINTS, HIDDEN, NO_DISPARITY, ONE_SLOPE, ONE_SURFACE, OUT_OF_RANGE, POLE_BONUS,
    POLE_CHANCE, REGION, VOID,
};
use crate::stereo::steps::Estimate;

/// The network's logits for a point, in sixteenths.
#[derive(Clone, Copy, Default)]
pub(super) struct Said {
    pub(super) is_right: i32,
    pub(super) is_nearer: i32,
    pub(super) is_further: i32,
}

/// What a point gains for lying on a thin upright thing that the rows above and below it match too.
fn pole_bonus(e: Evidence<'_>, point: Point, disparity: i32) -> i32 {
    let is_thin = e.lead(point, disparity) > ONE_SLOPE;
    i32::from(is_thin) * POLE_BONUS * (e.rows_matching(point, disparity) - POLE_CHANCE).max(0)
}

/// Also gives `cells` what `refilled` has for those that are not measured.
pub(super) fn judge(
    e: Evidence<'_>,
    said: &Image<Said>,
    refilled: Option<&Image<i16>>,
    cells: &mut Image<Cell>,
) -> Image<Estimate> {
    let (grid, kept) = (cells.size(), &e.steps.kept);
    let regions = doubt_regions(&e.steps.region_features);
    let estimates = Image::from_fn(grid, |x, y| {
        let (
            Cell {
                disparity, grey, ..
            },
            mark,
            said,
        ) = (cells[(x, y)], kept[(x, y)], said[(x, y)]);
        let inside = |&(x, y): &Point| x < grid.width && y < grid.height;
        let around = nine().map(|(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)));
        let around = || around.into_iter().filter(inside);
        let agrees = |point: Point| {
            (e.disparity_of(kept[point].into(), point.1) - disparity).abs() <= ONE_SURFACE
        };
        let contrast: i32 = around()
            .map(|point| (i32::from(e.steps.guide[point]) - grey).abs())
            .sum();
        let (is_blank, is_hidden) = (
            contrast <= BLANK_POINTS,
            e.occlusion((x, y), disparity) > HIDDEN,
        );
        let failed = if mark >= 0 {
            Speckle
        } else {
            PixelStatus::ALL[(VOID - i32::from(mark)) as usize]
        };
        let bonus = pole_bonus(e, (x, y), disparity);
        let is_supported = bonus > 0 || around().any(agrees);
        let reason = match () {
            () if e.column((x, y), disparity).is_none() => OutsideView,
            () if is_supported && contrast > 0 && (mark >= 0 || !is_hidden) => Measured,
            () if is_blank && failed != OutsideView => Textureless,
            () if is_hidden && !is_blank => Occluded,
            () => failed,
        };
        let region = regions[(x / REGION as usize, y / REGION as usize)];
        let cause = match () {
            () if failed == Masked => Masked,
            () if said.is_nearer >= OUT_OF_RANGE => TooNear,
            () if said.is_further >= OUT_OF_RANGE => TooFar,
            () if is_blank => Textureless,
            () if region.cause == Ambiguous as i32 => Ambiguous,
            () if reason == Measured => LowConfidence,
            () => reason,
        };
        let disparity = match refilled
            .filter(|_| reason != Measured)
            .map(|plane| plane[(x, y)])
        {
            None => disparity,
            Some(..0) => NO_DISPARITY,
            Some(index) => e.in_range(e.disparity_of(index.into(), y)),
        };
        // In a region that is in doubt, what looks like a pole is likely a fence's alias.
        let odds = said.is_right
            + if region.log_odds < 0 {
                region.log_odds - bonus
            } else {
                bonus
            };
        let score = if failed == Masked {
            0
        } else {
            (128 + odds).clamp(0, 255)
        };
        Estimate {
            disparity,
            score,
            reason,
            cause,
        }
    });
    *cells = Image::from_fn(grid, |x, y| Cell {
        disparity: estimates[(x, y)].disparity,
        ..cells[(x, y)]
    });
    estimates
}

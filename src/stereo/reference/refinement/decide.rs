//! Each cell's decision, and in the end what each grid point is.

use super::choice::choose;
use super::doubt_regions::doubt_regions;
use super::encode::Level;
use super::evidence::Evidence;
use super::layers::Linear;
use super::levels::{Cell, Point, nine};
use super::propose::Proposal;
use crate::image::Image;
use crate::stereo::PixelStatus::{self, *};
use crate::stereo::constants::{
    APRON, BLANK_POINTS, HIDDEN, NO_DISPARITY, ONE_SLOPE, ONE_SURFACE, OUT_OF_RANGE, POLE_BONUS,
    POLE_CHANCE, POLE_WIDTH, REGION, VOID,
};
use crate::stereo::network::{Layer, Network};
use crate::stereo::steps::Estimate;

/// The network's logits for a point, in sixteenths.
#[derive(Clone, Copy, Default)]
pub(super) struct Said {
    is_right: i32,
    is_nearer: i32,
    is_further: i32,
}

pub(super) fn decide(
    network: &Network,
    head: Layer,
    e: Evidence<'_>,
    proposals: &Image<Proposal>,
    level: &mut Level,
) -> Image<Said> {
    let head = Linear::new(network, head);
    let both = Image::from_fn(proposals.size(), |x, y| {
        let [
            keep_own,
            take_winner,
            correction,
            step_gain,
            trust,
            is_right,
            is_nearer,
            is_further,
        ] = head.head(level.activations.at((x, y)));
        let (own, proposal) = (level.cells[(x, y)], proposals[(x, y)]);
        let moved = (correction << level.number >> 1) + ((step_gain * proposal.step + 8) >> 4);
        let winner = if level.number == 0 {
            e.winner((x, y))
        } else {
            own.disparity
        };
        let candidates = [proposal.disparity + moved, own.disparity, winner];
        let disparity = choose(
            candidates.map(|d| e.in_range(d)),
            [0, keep_own, take_winner],
            ONE_SURFACE,
        )
        .disparity;
        (
            Cell {
                disparity,
                trust,
                ..own
            },
            Said {
                is_right,
                is_nearer,
                is_further,
            },
        )
    });
    level.cells = both.map(|(cell, _)| cell);
    both.map(|(_, said)| said)
}

/// What a point gains for lying on a thin upright thing that the rows above and below it match too.
fn pole_bonus(e: Evidence<'_>, filled: &Image<i16>, (x, y): Point, disparity: i32) -> i32 {
    let beside = [-POLE_WIDTH, POLE_WIDTH].map(|dx| {
        filled
            .row(y)
            .get(x.wrapping_add_signed(dx as isize))
            .map_or(VOID, |&index| index.into())
    });
    let is_thin = beside
        .iter()
        .all(|&index| disparity - e.disparity_of(index, y) > ONE_SLOPE);
    let rows = y.saturating_sub(APRON as usize)..filled.size().height.min(y + APRON as usize + 1);
    let matching = rows.filter(|&y| {
        (e.disparity_of(e.steps.kept[(x, y)].into(), y) - disparity).abs() < ONE_SURFACE
    });
    i32::from(is_thin) * POLE_BONUS * (matching.count() as i32 - POLE_CHANCE).max(0)
}

/// Also gives `cells` what `refilled` has for those that are not measured.
pub(super) fn judge(
    e: Evidence<'_>,
    said: &Image<Said>,
    refilled: Option<&Image<i16>>,
    cells: &mut Image<Cell>,
) -> Image<Estimate> {
    let (grid, kept) = (cells.size(), &e.steps.kept);
    let (regions, filled) = (
        doubt_regions(&e.steps.region_features),
        refilled.unwrap_or(&e.steps.filled),
    );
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
        let bonus = pole_bonus(e, filled, (x, y), disparity);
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

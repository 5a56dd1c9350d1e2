//! The way up the pyramid.

use super::choice::choose;
use super::evidence::Evidence;
use super::layers::{Activations, joined, run_block, word_by_word};
use super::levels::{Cell, Point, log_size, near, signed_log};
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::constants::{MAX_MARGIN, ONE_SURFACE, POLE_WIDTH, REGION};
use crate::stereo::network::Network;
use crate::stereo::winner::{rejected, strength_of};

pub(super) struct Level {
    pub(super) number: usize,
    pub(super) cells: Image<Cell>,
    pub(super) activations: Activations,
}

/// The steps in disparity, and those in grey, to the four neighbours.
fn steps(cells: &Image<Cell>, point: Point) -> Vec<i32> {
    let around =
        [(-1, 0), (1, 0), (0, -1), (0, 1)].map(|offset| cells[near(cells.size(), point, offset)]);
    let own = cells[point];
    [
        around.map(|other| signed_log(other.disparity - own.disparity)),
        around.map(|other| signed_log(8 * (other.grey - own.grey))),
    ]
    .concat()
}

pub(super) fn encode_matches(network: &Network, e: Evidence<'_>) -> Level {
    let (grid, kept) = (e.shape.grid(), &e.steps.kept);
    let filled = Image::from_fn(grid, |x, y| Cell {
        disparity: e.disparity_of(e.steps.filled[(x, y)].max(0).into(), 0),
        grey: e.steps.guide[(x, y)].into(),
        trust: 0,
    });
    let starts = Image::from_fn(grid, |x, y| match kept[(x, y)] {
        0.. => e.winner((x, y)),
        _ => e.in_range(filled[(x, y)].disparity + 16 * e.shape.stagger(y)),
    });
    let cells = Image::from_fn(grid, |x, y| {
        let (start, is_kept) = (starts[(x, y)], i32::from(kept[(x, y)] >= 0));
        Cell {
            disparity: e.in_range(start + is_kept * e.align((x, y), start).step),
            ..filled[(x, y)]
        }
    });
    let activations = run_block(network, &network.encoders[0], grid, |point| {
        let (start, found) = (starts[point], e.winner(point));
        let (aligned, cost) = (e.align(point, start), |disparity| e.cost(point, disparity));
        let checks = match kept[point] {
            0.. => 48,
            mark if mark == rejected(PixelStatus::Speckle) => 32,
            mark if mark == rejected(PixelStatus::Ambiguous) => 16,
            _ => 0,
        };
        let trusted = e.descriptors.left[point].trusted.count_ones() as i32;
        let features: [&[i32]; _] = [
            &steps(&filled, point),
            &[
                filled[point].grey / 4,
                aligned.texture,
                aligned.mismatch,
                aligned.offset,
            ],
            &[
                strength_of(e.steps.winners[point]).min(MAX_MARGIN),
                checks,
                signed_log(found - start),
                e.occlusion(point, start),
            ],
            &[
                cost(start),
                cost(found),
                (cost(start - 32) + cost(start + 32)) / 2,
                cost(-16 * e.shape.min_disparity),
            ],
            &[
                e.room(point, start),
                e.shift(start),
                log_size(e.top() - start),
                2 * trusted,
            ],
            &[
                7 * e.rows_matching(point, found),
                signed_log(e.lead(point, found)),
                e.contrast(point, (POLE_WIDTH, 0)),
                e.contrast(point, (0, POLE_WIDTH)),
            ],
        ];
        joined(&[], &features)
    });
    Level {
        number: 0,
        cells,
        activations,
    }
}

pub(super) fn encode_level(network: &Network, e: Evidence<'_>, finer: &Level) -> Level {
    let (number, below) = (finer.number + 1, finer.cells.size());
    let corners = [(0, 0), (1, 0), (0, 1), (1, 1)];
    let children = |(x, y): Point| corners.map(|corner| near(below, (2 * x, 2 * y), corner));
    let disparities = |point| children(point).map(|child| finer.cells[child].disparity);
    let cells = Image::from_fn(below.blocks(2), |x, y| {
        let logits = children((x, y)).map(|child| finer.activations.at(child)[0].into());
        let choice = choose(disparities((x, y)), logits, ONE_SURFACE << finer.number);
        Cell {
            disparity: choice.disparity,
            grey: finer.cells[children((x, y))[choice.best]].grey,
            trust: logits[choice.best],
        }
    });
    let activations = run_block(network, &network.encoders[number], cells.size(), |point| {
        let (own, middle) = (cells[point].disparity, e.middle_of(number, point));
        let [nearest, furthest] =
            [i32::max, i32::min].map(|pick| disparities(point).into_iter().fold(own, pick));
        let region =
            e.steps.region_features[(middle.0 / REGION as usize, middle.1 / REGION as usize)];
        let features: [&[i32]; _] = [
            &steps(&cells, point),
            &[
                log_size(nearest - own),
                log_size(furthest - own),
                e.room(middle, own),
                e.shift(own),
            ],
            &[
                region.nearer,
                region.further,
                region.weakness,
                region.repetition,
            ]
            .map(|byte| i32::from(byte / 4)),
        ];
        let inputs = corners.map(|(dx, dy)| {
            finer
                .activations
                .at((2 * point.0 + dx as usize, 2 * point.1 + dy as usize))
        });
        joined(&[&word_by_word(&inputs)], &features)
    });
    Level {
        number,
        cells,
        activations,
    }
}

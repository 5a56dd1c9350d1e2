//! The way down the pyramid: a proposal for each cell, and the decoder's activations.

use super::choice::{affinity, choose};
use super::encode::Level;
use super::evidence::{Alignment, Evidence};
use super::layers::{Activations, Linear, joined, run_block};
use super::levels::{Point, corner_of, four, log_size, near, nine, signed_log};
use crate::image::Image;
use crate::stereo::constants::ONE_SLOPE;
use crate::stereo::network::{Decoder, Network};

#[derive(Clone, Copy)]
pub(super) struct Proposal {
    pub(super) disparity: i32,
    /// Of Gauss-Newton.
    pub(super) step: i32,
    features: [[i32; 4]; 3],
}

pub(super) fn propose(
    network: &Network,
    decoder: &Decoder,
    e: Evidence<'_>,
    levels: &[Level],
) -> (Image<Proposal>, Activations) {
    let (level, above, spacing) = (
        &levels[decoder.level],
        &levels[decoder.level + 1],
        decoder.spacing as isize,
    );
    let inputs = |(x, y): Point| match spacing {
        0 => [
            level.activations.at((x, y)),
            above.activations.at((x / 2, y / 2)),
        ],
        _ => [level.activations.at((x, y)), &[]],
    };
    let head = Linear::new(network, decoder.propose);
    let proposals = Image::from_fn(level.cells.size(), |x, y| {
        let cell = Proposer {
            e,
            level,
            above,
            spacing,
            point: (x, y),
            coefficients: head.head(&inputs((x, y)).concat()),
        };
        match network.is_lean {
            true => cell.propose(four(corner_of((x, y))), false),
            false => cell.propose(nine(), level.number == 0),
        }
    });
    let activations = run_block(network, &decoder.block, proposals.size(), |point| {
        joined(&inputs(point), &[proposals[point].features.as_flattened()])
    });
    (proposals, activations)
}

struct Proposer<'a> {
    e: Evidence<'a>,
    level: &'a Level,
    above: &'a Level,
    spacing: isize,
    point: Point,
    coefficients: [i32; 8],
}

impl Proposer<'_> {
    fn propose<const N: usize>(&self, offsets: [(isize, isize); N], aligns: bool) -> Proposal {
        let Self {
            e,
            level,
            above,
            spacing,
            point: point @ (x, y),
            coefficients,
        } = *self;
        let (own, middle) = (level.cells[point], e.middle_of(level.number, point));
        let (across, down) = if spacing == 0 {
            corner_of(point)
        } else {
            (0, 0)
        };
        // What is not a candidate counts as the central one.
        let at = |offset| match (
            if offsets.contains(&offset) {
                offset
            } else {
                (0, 0)
            },
            spacing,
        ) {
            (offset, 0) => above.cells[near(above.cells.size(), (x / 2, y / 2), offset)],
            ((dx, dy), _) => {
                level.cells[near(level.cells.size(), point, (spacing * dx, spacing * dy))]
            }
        };
        let candidates = offsets.map(at);
        let contrasts = candidates.map(|other| log_size(8 * (other.grey - own.grey)));
        let disparities = candidates.map(|other| other.disparity);
        let logits = std::array::from_fn(|i| {
            let cues = [
                contrasts[i],
                log_size(disparities[i] - own.disparity),
                e.cost(middle, disparities[i]),
            ];
            let place = (4 * offsets[i].0 - across, 4 * offsets[i].1 - down);
            affinity(coefficients, candidates[i], cues, at((0, 0)), place)
        });
        let choice = choose(disparities, logits, ONE_SLOPE << level.number);

        let (disparity, kept) = (choice.disparity, choice.kept.iter().sum::<i32>());
        let aligned = if aligns {
            e.align(middle, disparity)
        } else {
            Alignment::default()
        };
        let [nearest, furthest] =
            [i32::max, i32::min].map(|pick| disparities.into_iter().fold(disparity, pick));
        let slope =
            |dx: isize, dy: isize| signed_log(at((dx, dy)).disparity - at((-dx, -dy)).disparity);
        let features = [
            [
                signed_log(disparity - own.disparity),
                e.cost(middle, disparity),
                e.occlusion(middle, disparity),
                e.room(middle, disparity),
            ],
            [
                aligned.mismatch,
                2 * aligned.step,
                log_size(nearest - disparity),
                log_size(furthest - disparity),
            ],
            [
                slope(1, 0),
                slope(0, 1),
                contrasts[choice.best],
                64 * kept / choice.all,
            ],
        ];
        Proposal {
            disparity,
            step: aligned.step,
            features,
        }
    }
}

//! Each cell's decision.

use super::choice::choose;
use super::encode::Level;
use super::evidence::Evidence;
use super::judge::Said;
use super::layers::Linear;
use super::levels::Cell;
use super::propose::Proposal;
use crate::image::Image;
use crate::stereo::constants::ONE_SURFACE;
use crate::stereo::network::{Layer, Network};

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

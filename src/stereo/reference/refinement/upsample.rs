//! From level 0 to an estimate for each pixel.

use super::choice::{affinity, choose};
use super::encode::Level;
use super::layers::Linear;
use super::levels::{corner_of, four, log_size, near, nine};
use crate::image::Image;
use crate::stereo::constants::{ONE_SLOPE, ONE_SURFACE};
use crate::stereo::network::Network;
use crate::stereo::steps::Estimate;

pub(super) fn upsample(
    network: &Network,
    image: &Image<u8>,
    level: &Level,
    verdicts: &Image<Estimate>,
) -> Image<u32> {
    let (head, grid) = (Linear::new(network, network.upsample), level.cells.size());
    let coefficients = Image::from_fn(grid, |x, y| head.head(level.activations.at((x, y))));
    let is_smooth = Image::from_fn(grid, |x, y| {
        let around = nine().map(|offset| level.cells[near(grid, (x, y), offset)].disparity);
        let [nearest, furthest] =
            [i32::max, i32::min].map(|pick| around.into_iter().fold(around[0], pick));
        nearest - furthest <= ONE_SLOPE
    });
    Image::from_fn(image.size(), |x, y| {
        let (own, corner @ (across, down)) = ((x / 2, y / 2), corner_of((x, y)));
        let offsets = four(corner);
        let points = offsets.map(|offset| near(grid, own, offset));
        if is_smooth[own] {
            let weighted = |value: fn(Estimate) -> i32| {
                points
                    .iter()
                    .zip([9, 3, 3, 1])
                    .map(|(&point, weight)| weight * value(verdicts[point]))
                    .sum::<i32>()
            };
            let (disparity, score) = (
                (weighted(|e| e.disparity) + 8) / 16,
                weighted(|e| e.score) / 16,
            );
            return Estimate {
                disparity,
                score,
                ..verdicts[own]
            }
            .into();
        }
        let logits = std::array::from_fn(|i| {
            let (other, central, (dx, dy)) = (level.cells[points[i]], level.cells[own], offsets[i]);
            let contrast = |grey: i32| log_size(8 * (other.grey - grey));
            let cues = [
                contrast(image[(x, y)].into()),
                contrast(central.grey),
                (255 - verdicts[points[i]].score) / 4,
            ];
            affinity(
                coefficients[own],
                other,
                cues,
                central,
                (4 * dx - across, 4 * dy - down),
            )
        });
        let choice = choose(
            points.map(|point| level.cells[point].disparity),
            logits,
            ONE_SURFACE,
        );
        let scores: i32 = (0..4)
            .map(|i| choice.kept[i] * verdicts[points[i]].score)
            .sum();
        Estimate {
            disparity: choice.disparity,
            score: scores / choice.all,
            ..verdicts[points[choice.best]]
        }
        .into()
    })
}

//! The learned refinement: from the matches to an estimate for each pixel.

mod choice;
mod decide;
mod doubt_regions;
mod encode;
mod evidence;
mod judge;
mod layers;
mod levels;
mod propose;
mod upsample;

pub(super) use evidence::Evidence;

use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::constants::REGION;
use crate::stereo::network::Network;

/// Also returns the cause at each region's first point. Points that are not measured take their index
/// from `refilled`, if that is given.
pub(super) fn refine(
    network: &Network,
    evidence: Evidence<'_>,
    refilled: Option<&Image<i16>>,
) -> (Image<u32>, Image<i32>) {
    let mut levels = vec![encode::encode_matches(network, evidence)];
    for number in 1..network.encoders.len() {
        levels.push(encode::encode_level(network, evidence, &levels[number - 1]));
    }
    let mut said = Image::default();
    for decoder in &network.decoders {
        let (proposals, activations) = propose::propose(network, decoder, evidence, &levels);
        let level = &mut levels[decoder.level];
        level.activations = activations;
        said = decide::decide(network, decoder.decide, evidence, &proposals, level);
    }
    let verdicts = judge::judge(evidence, &said, refilled, &mut levels[0].cells);
    let regions = Image::from_fn(evidence.shape.regions(), |x, y| {
        let first = verdicts[(x * REGION as usize, y * REGION as usize)];
        let cause = if first.score < 128 {
            first.cause
        } else {
            PixelStatus::Measured
        };
        cause as i32
    });
    (
        upsample::upsample(network, &evidence.pair[0], &levels[0], &verdicts),
        regions,
    )
}

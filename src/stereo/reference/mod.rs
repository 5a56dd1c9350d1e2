//! The stereo stages in plain Rust: what the kernels of the same names compute, without how.

mod census_transform;
mod count_status;
mod fill_holes;
mod filters;
mod left_right_check;
mod refinement;
mod region_features;
mod reorient;
mod sgm;
mod speckle_filter;
mod window;
mod write_outputs;
mod zncc;

use std::sync::Arc;

use census_transform::census_transform;
use region_features::region_features;
use reorient::mirror;

use super::constants::{BEYOND, NEVER_SEEN, UNUSABLE};
use super::maps::{Demand, Maps};
use super::network::Network;
use super::plan::{Method, Plan, Shape};
use super::steps::Steps;
use super::{Fill, Outputs};
use crate::gpu::{DeviceError, OnHost, Result};
use crate::image::Image;
use crate::prepare::Prepared;

/// What the temporal filter keeps, and the plan under which it did.
pub(super) type Memories = Option<(Arc<Plan>, Image<write_outputs::Memory>)>;

/// The reference keeps two bytes of every cell, and knows no bands.
pub(super) fn admit(shape: &Shape) -> Result<()> {
    let cells = shape.grid().area() * shape.range();
    DeviceError::unless_within("`device:=reference` (pixels x disparities)", cells, 1 << 30)
}

/// Returns the depth and its deviation codes, if a depth view is demanded.
pub(super) fn match_pair(
    memories: &mut Memories,
    plan: &Arc<Plan>,
    input: &Prepared<OnHost>,
    demand: Demand,
    maps: &mut Maps,
) -> Option<(Image<f32>, Image<u8>)> {
    let shape = &plan.shape;
    let turned = |image: &Image<u8>| reorient::transpose(shape, image);
    let masks = [plan.mask.as_deref(), input.outside[0].as_ref()];
    let hidden = Image::from_fn(shape.upright, |x, y| {
        (masks.iter().flatten()).fold(0, |any, mask| any | mask[(x, y)])
    });
    let outside = input.outside.each_ref();
    let outside = outside.map(|mask| mask.as_ref().map(turned));
    let pair = input.pair.each_ref().map(turned);

    let descriptors = census_transform(shape, &pair);
    let (views, fill) = match shape.method {
        Method::Zncc { window } => (zncc::correlate(shape, &pair, window), plan.fill),
        Method::Sgm(preset) => {
            let mut views = sgm::sgm(plan, &descriptors);
            if preset.row().both_views {
                let mirrored = census_transform(shape, &[mirror(&pair[1]), mirror(&pair[0])]);
                views[1] = left_right_check::mirror_winners(&sgm::sgm(plan, &mirrored)[0]);
            }
            (views, Fill::Background)
        }
    };
    let checked = left_right_check::left_right_check(plan, &views, &turned(&hidden), &outside);
    let kept = speckle_filter::speckle_filter(plan, &checked);
    let guide = descriptors.left.map(|point| i16::from(point.grey));
    let fill_by = |fill| fill_holes::fill_holes(plan, fill, &kept, &guide, &views);
    let (filled, reasons) = fill_by(fill);
    let refilled = (fill != plan.fill).then(|| fill_by(plan.fill).0);
    let [winners, right_view] = views;
    let mut steps = Steps {
        step: shape.step() as i32,
        guide,
        winners,
        right_view,
        checked,
        kept,
        filled,
        ..Steps::default()
    };
    let (estimates, regions) = match shape.method {
        Method::Zncc { .. } => {
            steps.evidence = left_right_check::evidence(plan, &steps.winners, &descriptors);
            filters::filter(plan, &descriptors, &reasons, &mut steps)
        }
        Method::Sgm(preset) => {
            steps.region_features =
                region_features(shape, &descriptors, &steps.kept, &steps.filled);
            let images = refinement::Evidence {
                shape,
                pair: &pair,
                descriptors: &descriptors,
                steps: &steps,
            };
            refinement::refine(Network::of(preset), images, refilled.as_ref())
        }
    };
    steps.estimates = reorient::transpose(shape, &estimates);
    let past = memories.take().filter(|(last, _)| Arc::ptr_eq(last, plan));
    let (grey, past) = (&input.pair[0], past.map(|(_, past)| past));
    let (pixels, means) = write_outputs::write_outputs(plan, &steps.estimates, grey, &hidden, past);
    *memories = plan.temporal_filter.then(|| (plan.clone(), means));

    let wants = |output| demand.outputs.contains(output);
    let depth = pixels.map(|pixel| pixel.depth);
    let status = pixels.map(|pixel| pixel.status);
    *maps = Maps {
        disparity: wants(Outputs::DISPARITY).then(|| pixels.map(|pixel| pixel.disparity)),
        color: wants(Outputs::DISPARITY_COLOR).then(|| pixels.map(|pixel| pixel.color)),
        confidence: wants(Outputs::CONFIDENCE).then(|| pixels.map(|pixel| pixel.confidence)),
        status: wants(Outputs::STATUS).then(|| status.clone()),
        counts: wants(Outputs::COUNTS).then(|| count_status::count_status(&status)),
        depth: wants(Outputs::DEPTH).then(|| depth.clone()),
        depth_error: wants(Outputs::DEPTH_ERROR).then(|| pixels.map(|pixel| pixel.error)),
        region_causes: regions.into_pixels(),
        steps: demand.steps.then_some(steps),
    };
    let code = |x, y| match masks.map(|mask| mask.map_or(0, |mask| mask[(x, y)])) {
        [0, 0] => pixels[(x, y)].deviation,
        [0, outside] if outside & BEYOND == 0 => UNUSABLE,
        _ => NEVER_SEEN,
    };
    (demand.depth_view).then(|| (depth, Image::from_fn(shape.upright, code)))
}

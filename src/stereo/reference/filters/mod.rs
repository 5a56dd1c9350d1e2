//! What follows ZNCC's filled map: the medians, the subpixel step and the confidence.

mod score_regions;
mod subpixel_confidence;
mod weighted_median;

use super::census_transform::Descriptors;
use super::region_features::region_features;
use crate::image::Image;
use crate::stereo::plan::Plan;
use crate::stereo::steps::Steps;

/// Adds the regions' features to `steps`, and returns the estimates and each region's cause.
pub(super) fn filter(
    plan: &Plan,
    descriptors: &Descriptors,
    reasons: &Image<i16>,
    steps: &mut Steps,
) -> (Image<u32>, Image<i32>) {
    let smooth = plan.medians.iter().fold(steps.filled.clone(), |map, pass| {
        weighted_median::weighted_median(&map, &steps.guide, &steps.kept, &steps.evidence, pass)
    });
    steps.region_features = region_features(&plan.shape, descriptors, &steps.kept, &smooth);
    let regions = score_regions::score_regions(&steps.region_features);
    let estimates =
        subpixel_confidence::subpixel_confidence(&plan.shape, &regions, steps, [&smooth, reasons]);
    (estimates, regions.map(|region| region.cause))
}

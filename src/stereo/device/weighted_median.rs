//! Smooths the dense map.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame};
use crate::stereo::plan::{Median, Plan};

/// Returns the result of the last pass.
pub(super) fn launch<'a>(frame: &mut Frame, p: &'a Planes, plan: &Plan) -> &'a Buffer<i16> {
    for (Median { spacing, reach }, maps) in plan.medians.iter().zip(p.dense.windows(2)) {
        let (input, output, g) = (&maps[0], &maps[1], &p.geometry);
        p.launch_by_lanes(
            frame,
            "weighted_median",
            p.each_point(10),
            &[
                input,
                &p.guide,
                &p.kept,
                &p.evidence,
                output,
                g,
                spacing,
                reach,
            ],
        );
    }
    &p.dense[plan.medians.len()]
}

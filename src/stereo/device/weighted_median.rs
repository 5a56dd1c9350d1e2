//! Smooths the dense map.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, args};
use crate::stereo::plan::{Median, Plan};

/// Returns the result of the last pass.
pub(super) fn launch<'a>(frame: &mut Frame, p: &'a Planes, plan: &Plan) -> &'a Buffer<i16> {
    let grid = p.by_lanes(frame.gpu()).moving(p.each_point(10));
    for (Median { spacing, reach }, maps) in plan.medians.iter().zip(p.dense.windows(2)) {
        let args = args! {
            maps[0], p.guide, p.kept, p.evidence, maps[1], p.geometry, spacing, reach
        };
        frame.launch(&p.program, "weighted_median", grid, &args);
    }
    &p.dense[plan.medians.len()]
}

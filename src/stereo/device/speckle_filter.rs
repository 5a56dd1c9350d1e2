//! From the checked matches to those that are kept.

use super::planes::Planes;
use crate::gpu::Frame;
use crate::stereo::plan::Plan;

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan) {
    let (support, range) = (&plan.speckle_support, &plan.speckle_range);
    p.launch_by_lanes(
        frame,
        "speckle_filter",
        p.each_point(4),
        &[&p.checked, &p.kept, &p.geometry, support, range],
    );
}

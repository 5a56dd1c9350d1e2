//! From the checked matches to those that are kept.

use super::planes::Planes;
use crate::gpu::{Frame, args};
use crate::stereo::plan::Plan;

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan) {
    let grid = p.by_lanes(frame.gpu()).moving(p.each_point(4));
    let args = args! { p.checked, p.kept, p.geometry, plan.speckle_support, plan.speckle_range };
    frame.launch(&p.program, "speckle_filter", grid, &args);
}

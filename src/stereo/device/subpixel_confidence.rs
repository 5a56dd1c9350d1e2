//! From the smoothed map to disparity, confidence and status.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, args};

pub(super) fn launch(frame: &mut Frame, p: &Planes, smooth: &Buffer<i16>) {
    let grid = p.by_lanes(frame.gpu()).moving(p.each_point(14));
    let args = args! {
        smooth, p.kept, p.evidence, p.guide, p.reasons, p.region_scores,
        p.disparities, p.confidences, p.statuses, p.geometry, p.shape.row.model.local
    };
    frame.launch(&p.program, "subpixel_confidence", grid, &args);
}

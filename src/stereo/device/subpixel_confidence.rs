//! From the smoothed map to disparity, confidence and status.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame};

pub(super) fn launch(frame: &mut Frame, p: &Planes, smooth: &Buffer<i16>) {
    p.launch_by_lanes(
        frame,
        "subpixel_confidence",
        p.each_point(14),
        &[
            smooth,
            &p.kept,
            &p.evidence,
            &p.guide,
            &p.reasons,
            &p.region_scores,
            &p.disparities,
            &p.confidences,
            &p.statuses,
            &p.geometry,
            &p.shape.row.model.local,
        ],
    );
}

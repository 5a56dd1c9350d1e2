//! From the kept matches to a dense map.

use super::planes::Planes;
use crate::gpu::Frame;
use crate::stereo::plan::Plan;

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan) {
    let (index, fill) = (&p.kernels["index_matches"], &p.kernels["fill_holes"]);
    let bits = p.row_bits.bytes() + p.column_bits.bytes();
    let words = index.cover([p.row_bits.len().max(p.column_bits.len()), 1], [64, 1]);
    frame.launch(
        index,
        words.moving(p.each_point(4) + bits),
        &[&p.kept, &p.row_bits, &p.column_bits, &p.geometry],
    );
    frame.launch(
        fill,
        fill.by_columns(p.shape.grid())
            .moving(p.each_point(12) + bits),
        &[
            &p.kept,
            &p.guide,
            &p.winners,
            &p.right_view,
            &p.row_bits,
            &p.column_bits,
            &p.dense[0],
            &p.reasons,
            &p.geometry,
            &(plan.fill as i32),
            &plan.fill_radius,
        ],
    );
}

//! From the kept matches to a dense map.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, Grid, args};
use crate::stereo::Fill;
use crate::stereo::plan::Plan;

pub(super) fn index_matches(frame: &mut Frame, p: &Planes) {
    let words = p.row_bits.len().max(p.column_bits.len());
    let grid = Grid::cover([words, 1], [64, 1]).moving(p.each_point(4) + index_bytes(p));
    let args = args! { p.kept, p.row_bits, p.column_bits, p.geometry };
    frame.launch(&p.program, "index_matches", grid, &args);
}

/// The matches must have been indexed.
pub(super) fn launch(
    frame: &mut Frame,
    p: &Planes,
    plan: &Plan,
    method: Fill,
    filled: &Buffer<i16>,
) {
    let traffic = p.each_point(10 + 2 * usize::from(p.reasons.is_some())) + index_bytes(p);
    let grid = Grid::by_columns(frame.gpu().profile(), p.shape.grid()).moving(traffic);
    let args = args! {
        p.kept, p.guide, p.winners, p.right_view, p.row_bits, p.column_bits,
        filled, p.reasons, p.geometry, method as i32, plan.fill_radius
    };
    frame.launch(&p.program, "fill_holes", grid, &args);
}

fn index_bytes(p: &Planes) -> usize {
    p.row_bits.bytes() + p.column_bits.bytes()
}

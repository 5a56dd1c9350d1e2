//! From the kept matches to a dense map.

use super::planes::Planes;
use crate::gpu::{Frame, Grid, args};
use crate::stereo::Fill;
use crate::stereo::plan::Plan;

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan, method: Fill) {
    let bits = p.row_bits.bytes() + p.column_bits.bytes();
    let words = p.row_bits.len().max(p.column_bits.len());
    let grid = Grid::cover([words, 1], [64, 1]).moving(p.each_point(4) + bits);
    let args = args! { p.kept, p.row_bits, p.column_bits, p.geometry };
    frame.launch(&p.program, "index_matches", grid, &args);

    // The refinement finds reasons of its own.
    let reasons = p.shape.is_zncc().then_some(&p.reasons);
    let grid = Grid::by_columns(frame.gpu().profile(), p.shape.grid())
        .moving(p.each_point(10 + 2 * usize::from(reasons.is_some())) + bits);
    let args = args! {
        p.kept, p.guide, p.winners, p.right_view, p.row_bits, p.column_bits,
        p.filled, reasons, p.geometry, method as i32, plan.fill_radius
    };
    frame.launch(&p.program, "fill_holes", grid, &args);
}

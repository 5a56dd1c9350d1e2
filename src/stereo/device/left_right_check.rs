//! From the winners of both views to the matches that they agree on.

use super::planes::{Masks, Planes};
use crate::gpu::{Buffer, Frame, Grid, args};
use crate::stereo::plan::Plan;

/// From the winners of the mirrored pair to the right view.
pub(super) fn mirror_winners(frame: &mut Frame, p: &Planes, mirrored: &Buffer<u32>) {
    let grid = Grid::per_pixel(p.shape.grid()).moving(p.each_point(8));
    let args = args! { mirrored, p.right_view, p.geometry };
    frame.launch(&p.program, "mirror_winners", grid, &args);
}

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan, masks: Masks<'_>) {
    let evidence = usize::from(p.evidence.is_some()) * (p.descriptor_bytes() + 2);
    let traffic = p.each_point(10 + evidence);
    let grid = Grid::by_columns(frame.gpu().profile(), p.shape.grid()).moving(traffic);
    let args = args! {
        p.winners, p.right_view, p.left, p.right, masks.own, masks.outside,
        p.checked, p.evidence, p.geometry, p.upright(), plan.check
    };
    frame.launch(&p.program, "left_right_check", grid, &args);
}

//! From the winners of both views to the matches that they agree on.

use super::planes::{Masks, Planes, Strides};
use crate::gpu::{Buffer, Frame, Grid, args};
use crate::stereo::plan::Plan;

/// From the winners of the mirrored pair to the right view.
pub(super) fn mirror_winners(frame: &mut Frame, p: &Planes, mirrored: &Buffer<u32>) {
    let grid = Grid::per_pixel(p.shape.grid()).moving(p.each_point(8));
    let args = args! { mirrored, p.right_view, p.geometry };
    frame.launch(&p.program, "mirror_winners", grid, &args);
}

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan, masks: Masks<'_>) {
    let upright = Strides::new(0, p.shape.upright.width as i32, p.shape.vertical);
    let traffic = p.each_point(p.descriptor_bytes() + 12);
    let grid = Grid::by_columns(frame.gpu().profile(), p.shape.grid()).moving(traffic);
    let args = args! {
        p.winners, p.right_view, p.left, p.right, masks.own, masks.outside,
        p.checked, p.evidence, p.geometry, upright, plan.check
    };
    frame.launch(&p.program, "left_right_check", grid, &args);
}

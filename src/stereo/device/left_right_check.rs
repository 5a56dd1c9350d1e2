//! From the winners of both views to the matches that they agree on.

use super::planes::{Masks, Planes, Strides};
use crate::gpu::{Buffer, Frame};
use crate::stereo::plan::Plan;

pub(super) fn merge_views(
    frame: &mut Frame,
    p: &Planes,
    own: &Buffer<u32>,
    mirrored: &Buffer<u32>,
) {
    let kernel = &p.kernels["merge_views"];
    let grid = kernel.per_pixel(p.shape.grid()).moving(p.each_point(16));
    frame.launch(
        kernel,
        grid,
        &[own, mirrored, &p.winners, &p.right_view, &p.geometry],
    );
}

pub(super) fn launch(frame: &mut Frame, p: &Planes, plan: &Plan, masks: Masks<'_>) {
    let (kernel, width) = (&p.kernels["left_right_check"], p.shape.upright.width as i32);
    let (column, row) = if p.shape.vertical {
        (width, 1)
    } else {
        (1, width)
    };
    let upright = Strides {
        origin: 0,
        column,
        row,
    };
    let traffic = p.each_point(p.descriptor_bytes() + 12);
    frame.launch(
        kernel,
        kernel.by_columns(p.shape.grid()).moving(traffic),
        &[
            &p.winners,
            &p.right_view,
            &p.left,
            &p.right,
            &masks.own,
            &masks.outside[0],
            &masks.outside[1],
            &p.checked,
            &p.evidence,
            &p.geometry,
            &upright,
            &plan.check,
        ],
    );
}

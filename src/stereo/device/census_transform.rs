//! From a grey pair to its descriptors.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame};

pub(super) fn launch(frame: &mut Frame, p: &Planes, [left, right]: &[Buffer<u8>; 2]) {
    let written = p.each_point(p.descriptor_bytes() + 10) + p.right_bytes.bytes();
    p.launch_by_lanes(
        frame,
        "census_transform",
        2 * p.shape.upright.area() + written,
        &[
            left,
            right,
            &p.left,
            &p.right,
            &p.right_bytes,
            &p.guide,
            &p.winners,
            &p.right_view,
            &p.geometry,
        ],
    );
}

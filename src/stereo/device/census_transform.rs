//! From a grey pair to its descriptors.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, args};

pub(super) fn launch(frame: &mut Frame, p: &Planes, pair: &[Buffer<u8>; 2]) {
    // ZNCC's winners are maxima, which have to start from zero.
    let winners = p.shape.is_zncc().then_some(&p.winners);
    let written = p.each_point(p.descriptor_bytes() + 6 + 4 * usize::from(winners.is_some()))
        + p.right_bytes.bytes();
    let grid = p
        .by_lanes(frame.gpu())
        .moving(2 * p.shape.upright.area() + written);
    let args = args! {
        pair, p.left, p.right, p.right_bytes, p.guide, winners, p.right_view, p.geometry
    };
    frame.launch(&p.program, "census_transform", grid, &args);
}

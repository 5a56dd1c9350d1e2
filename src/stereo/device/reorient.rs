//! Transposes or mirrors a pair.

use super::planes::{Planes, Strides};
use crate::gpu::{Buffer, Frame, Grid, args};

type Pair = [Buffer<u8>; 2];

pub(super) fn transpose(frame: &mut Frame, p: &Planes, pair: &Pair, target: &Pair) {
    let strides = Strides::new(0, p.shape.upright.width as i32, true);
    launch(frame, p, pair.each_ref(), target, strides);
}

/// Mirrors both images and swaps them.
pub(super) fn mirror(frame: &mut Frame, p: &Planes, [left, right]: &Pair, target: &Pair) {
    let width = p.shape.image().width as i32;
    let strides = Strides {
        origin: width - 1,
        column: -1,
        row: width,
    };
    launch(frame, p, [right, left], target, strides);
}

fn launch(frame: &mut Frame, p: &Planes, pair: [&Buffer<u8>; 2], target: &Pair, strides: Strides) {
    let size = p.shape.image();
    let grid = Grid::per_pixel(size).moving(2 * size.area());
    for (source, target) in pair.into_iter().zip(target) {
        let args = args! { source, target, size, strides };
        frame.launch(&p.program, "reorient", grid, &args);
    }
}

//! Transposes or mirrors a pair.

use super::planes::{Planes, Strides};
use crate::gpu::{Buffer, Frame};

type Pair = [Buffer<u8>; 2];

pub(super) fn transpose<'a>(
    frame: &mut Frame,
    p: &Planes,
    pair: &Pair,
    target: &'a Pair,
) -> &'a Pair {
    let strides = Strides {
        origin: 0,
        column: p.shape.upright.width as i32,
        row: 1,
    };
    launch(frame, p, pair.each_ref(), target, strides)
}

/// Mirrors both images and swaps them.
pub(super) fn mirror<'a>(
    frame: &mut Frame,
    p: &Planes,
    [left, right]: &Pair,
    target: &'a Pair,
) -> &'a Pair {
    let row = p.shape.image().width as i32;
    let strides = Strides {
        origin: row - 1,
        column: -1,
        row,
    };
    launch(frame, p, [right, left], target, strides)
}

fn launch<'a>(
    frame: &mut Frame,
    p: &Planes,
    pair: [&Buffer<u8>; 2],
    target: &'a Pair,
    strides: Strides,
) -> &'a Pair {
    let (kernel, size) = (&p.kernels["reorient"], p.shape.image());
    for (source, target) in pair.into_iter().zip(target) {
        let grid = kernel.per_pixel(size).moving(2 * size.area());
        frame.launch(kernel, grid, &[source, target, &size, &strides]);
    }
    target
}

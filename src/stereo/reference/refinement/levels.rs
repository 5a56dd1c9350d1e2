//! The cells of the pyramid's levels, and their neighbours.

use crate::image::Size;

pub(super) type Point = (usize, usize);

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// In sixteenths from the start of the range.
    pub(super) disparity: i32,
    pub(super) grey: i32,
    pub(super) trust: i32,
}

/// A step that would leave the level is not taken.
pub(super) fn near(size: Size, (x, y): Point, (dx, dy): (isize, isize)) -> Point {
    let step = |from: usize, by, end| {
        from.checked_add_signed(by)
            .filter(|&to| to < end)
            .unwrap_or(from)
    };
    (step(x, dx, size.width), step(y, dy, size.height))
}

/// The offsets of a 3x3 window, row by row.
pub(super) fn nine() -> [(isize, isize); 9] {
    std::array::from_fn(|i| (i as isize % 3 - 1, i as isize / 3 - 1))
}

/// Which way a cell lies from the middle of its 2x2 block.
pub(super) fn corner_of((x, y): Point) -> (isize, isize) {
    (x as isize % 2 * 2 - 1, y as isize % 2 * 2 - 1)
}

/// The offsets from a cell's block to the four blocks nearest to the cell.
pub(super) fn four((across, down): (isize, isize)) -> [(isize, isize); 4] {
    [(0, 0), (across, 0), (0, down), (across, down)]
}

/// Eight steps for each doubling of |value| + 8, up to 63.
pub(super) fn log_size(value: i32) -> i32 {
    let size = value.abs() + 8;
    let doublings = size.ilog2() as i32 - 3;
    (8 * doublings + (size >> doublings) - 8).min(63)
}

pub(super) fn signed_log(value: i32) -> i32 {
    value.signum() * log_size(value)
}

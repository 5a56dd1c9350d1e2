//! Descriptors, whose Hamming distance is the matching cost.

use crate::image::{Image, Size};
use crate::stereo::constants::{ACROSS_LEVELS, CENSUS_BITS, DOWN_LEVELS, TRUSTED_CONTRAST};
use crate::stereo::plan::Shape;

pub(super) struct Descriptors {
    /// On the grid.
    pub(super) left: Image<Point>,
    /// For every step along the grid's rows.
    pub(super) right: Image<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) bits: u32,
    pub(super) trusted: u32,
    pub(super) grey: u8,
}

pub(super) fn census_transform(shape: &Shape, [left, right]: &[Image<u8>; 2]) -> Descriptors {
    let stride = shape.stride();
    let rows = Size::new(shape.right_width(), shape.grid().height);
    let right_point = |x, y| point(right, stride, shape.pixel_of(x, y) as isize, stride * y);
    Descriptors {
        left: Image::from_fn(shape.grid(), |x, y| {
            point(left, stride, (stride * x) as isize, stride * y)
        }),
        right: Image::from_fn(rows, |x, y| right_point(x, y).bits),
    }
}

fn point(image: &Image<u8>, stride: usize, x: isize, y: usize) -> Point {
    let last = stride as isize - 1;
    let at = |dx: isize, dy: isize| {
        let block = [(0, 0), (last, 0), (0, last), (last, last)];
        let greys = block.map(|(across, down)| image.clamped((0, y), (x + dx + across, dy + down)));
        greys.map(i32::from).iter().sum::<i32>()
    };
    let window = (-2..=2).flat_map(|dy| (-2..=2).map(move |dx| (dx, dy)));
    let census =
        window.filter(|&(dx, dy): &(isize, isize)| (1..4).contains(&(dx.abs() + dy.abs())));
    let census = census.map(|(dx, dy)| at(dx, dy) - at(0, 0));
    let across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    let down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    let tests = (census.clone().map(|contrast| contrast < 0))
        .chain(ACROSS_LEVELS.map(|level| across > level))
        .chain(DOWN_LEVELS.map(|level| down > level));
    Point {
        bits: word(tests),
        trusted: word(census.map(|contrast| contrast.abs() <= TRUSTED_CONTRAST))
            | !0 << CENSUS_BITS,
        grey: ((at(0, 0) + 2) / 4) as u8,
    }
}

fn word(bits: impl Iterator<Item = bool>) -> u32 {
    bits.enumerate()
        .map(|(place, bit)| u32::from(bit) << place)
        .sum()
}

//! Block matching by zero-mean normalised cross-correlation.

use crate::image::{Image, Size};
use crate::stereo::constants::{FLAT_VARIANCE, ZNCC_ONE};
use crate::stereo::plan::{Shape, moment_shift};
use crate::stereo::winner::{Views, winner};

pub(super) fn correlate(shape: &Shape, [left, right]: &[Image<u8>; 2], window: usize) -> Views {
    let size = shape.grid();
    let grey = |image: &Image<u8>, x, y| i64::from(image.clamped((0, 0), (x, y)));
    let moment = |products: i64, a: i64, b: i64| {
        ((window * window) as i64 * products - a * b) >> moment_shift(window)
    };
    let [lefts, rights] = [left, right].map(|image| {
        let sums = window_sums(size, window, |x, y| grey(image, x, y));
        let squares = window_sums(size, window, |x, y| grey(image, x, y).pow(2));
        Image::from_fn(size, |x, y| {
            let sum = sums[(x, y)];
            (sum, inverse_root(moment(squares[(x, y)], sum, sum)))
        })
    });

    let [mut winners, mut right_view] = [(); 2].map(|()| Image::filled(size, 0));
    for index in 0..shape.range() as i32 {
        let disparity = (shape.min_disparity + index) as isize;
        let products = window_sums(size, window, |x, y| {
            grey(left, x, y) * grey(right, x - disparity, y)
        });
        for (x, y) in (0..size.area()).map(|i| (i % size.width, i / size.width)) {
            let Some(column) = shape.seen_at(x, index) else {
                continue;
            };
            let ((left_sum, left_scale), (right_sum, right_scale)) =
                (lefts[(x, y)], rights[(column, y)]);
            let covariance = moment(products[(x, y)], left_sum, right_sum)
                << ((left_scale & 15) + (right_scale & 15));
            let correlation = (((covariance * left_scale) >> 32) * right_scale) >> 42;
            let candidate = winner((ZNCC_ONE + correlation as i32).max(1), index);
            winners[(x, y)] = candidate.max(winners[(x, y)]);
            right_view[(column, y)] = candidate.max(right_view[(column, y)]);
        }
    }
    [winners, right_view]
}

/// The sum of `value` over each pixel's window, from a summed-area table.
fn window_sums(size: Size, window: usize, value: impl Fn(isize, isize) -> i64) -> Image<i64> {
    let radius = (window / 2) as isize;
    let mut table = Image::filled(Size::new(size.width + window, size.height + window), 0);
    for y in 1..size.height + window {
        let mut row = 0;
        for x in 1..size.width + window {
            row += value(x as isize - 1 - radius, y as isize - 1 - radius);
            table[(x, y)] = table[(x, y - 1)] + row;
        }
    }
    Image::from_fn(size, |x, y| {
        table[(x + window, y + window)] - table[(x, y + window)] - table[(x + window, y)]
            + table[(x, y)]
    })
}

fn inverse_root(variance: i64) -> i64 {
    if variance < FLAT_VARIANCE.into() {
        return 0;
    }
    let doublings = (29 - variance.ilog2()) / 2;
    ((1 << 29) / (variance << (2 * doublings)).isqrt()) << 15 | i64::from(doublings)
}

//! What the filters over 5x5 taps share.

use crate::image::Size;

/// Those of a point's 5x5 taps that lie on the grid.
pub(super) fn taps(
    grid: Size,
    (x, y): (usize, usize),
    spacing: i32,
) -> impl Iterator<Item = (usize, usize)> + Clone {
    let along = move |centre: usize, extent| {
        (-2..=2).filter_map(move |i| {
            centre
                .checked_add_signed(i * spacing as isize)
                .filter(|&at| at < extent)
        })
    };
    along(y, grid.height).flat_map(move |y| along(x, grid.width).map(move |x| (x, y)))
}

pub(super) fn likeness(grey: i16, other: i16, reach: i32) -> i32 {
    (reach - i32::from((grey - other).abs())).max(0).pow(2)
}

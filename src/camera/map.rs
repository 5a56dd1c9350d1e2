//! Fixed-point maps from a rectified pixel to its place in the source image.
//!
//! A map holds one node every [`CELL`] pixels, and positions between nodes are interpolated in
//! integers. That is 1/8 of a byte a pixel where a dense map takes 6, and every device finds the
//! same bits.

use std::sync::Arc;

use nalgebra::Point2;

use crate::image::{Image, MAX_SIDE, Size};

/// Pixels from node to node.
pub(crate) const CELL: usize = 8;
/// Positions count 1/2^`FRACTION_BITS` pixels.
pub(crate) const FRACTION_BITS: u32 = 8;

/// Where each pixel of an image comes from, in a source image of the same size.
pub(crate) struct Map {
    size: Size,
    /// Node (i, j) is the source of pixel (i, j) x `CELL`. The last ones lie past the image.
    nodes: Arc<Image<[i32; 2]>>,
    /// Whether each node's position means anything.
    modelled: Image<bool>,
}

impl Map {
    /// Samples `source`, which gives a pixel's position and whether that means anything.
    pub(crate) fn new(size: Size, source: impl Fn(Point2<f64>) -> (Point2<f64>, bool)) -> Self {
        // Within this range, a sum over a cell's weights fits 31 bits.
        const FARTHEST: f64 = 2.0 * MAX_SIDE as f64;
        let fixed = |position: f64| {
            (position.clamp(-FARTHEST, FARTHEST) * f64::from(1 << FRACTION_BITS)).round() as i32
        };
        let grid = Size::new(
            size.width.div_ceil(CELL) + 1,
            size.height.div_ceil(CELL) + 1,
        );
        let samples = Image::from_fn(grid, |i, j| {
            source(Point2::new((i * CELL) as f64, (j * CELL) as f64))
        });
        Self {
            size,
            nodes: samples.map(|(at, _)| [fixed(at.x), fixed(at.y)]).into(),
            modelled: samples.map(|(at, modelled)| modelled && (at.x + at.y).is_finite()),
        }
    }

    pub(crate) fn nodes(&self) -> &Arc<Image<[i32; 2]>> {
        &self.nodes
    }

    /// The fixed-point source of pixel `(x, y)`.
    pub(crate) fn position(&self, x: usize, y: usize) -> [i32; 2] {
        const AREA: i32 = (CELL * CELL) as i32;
        let (i, j) = (x / CELL, y / CELL);
        let blend = |a: i32, b: i32, at: usize| a * CELL as i32 + (b - a) * (at % CELL) as i32;
        [0, 1].map(|axis| {
            let column = |i| blend(self.nodes[(i, j)][axis], self.nodes[(i, j + 1)][axis], y);
            (blend(column(i), column(i + 1), x) + AREA / 2).div_euclid(AREA)
        })
    }

    /// The source pixel that is nearest to that of `(x, y)`, unless that lies outside the image.
    pub(crate) fn nearest(&self, x: usize, y: usize) -> Option<(usize, usize)> {
        self.pixel_at(self.position(x, y))
    }

    fn pixel_at(&self, position: [i32; 2]) -> Option<(usize, usize)> {
        let [x, y] =
            position.map(|at| usize::try_from((at + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS));
        Some((x.ok()?, y.ok()?)).filter(|&(x, y)| x < self.size.width && y < self.size.height)
    }

    /// 1 where a pixel's source lies outside the image, and 0 elsewhere; `None` if none does.
    pub(crate) fn outside(&self) -> Option<Image<u8>> {
        let is_inside = |position| self.pixel_at(position).is_some();
        let mut mask = Image::filled(self.size, 0);
        for j in 0..self.size.height.div_ceil(CELL) {
            for i in 0..self.size.width.div_ceil(CELL) {
                let corners = [(i, j), (i + 1, j), (i, j + 1), (i + 1, j + 1)];
                let modelled = corners.iter().all(|&node| self.modelled[node]);
                if modelled && corners.iter().all(|&node| is_inside(self.nodes[node])) {
                    continue;
                }
                for y in j * CELL..self.size.height.min((j + 1) * CELL) {
                    for x in i * CELL..self.size.width.min((i + 1) * CELL) {
                        mask[(x, y)] = u8::from(!(modelled && is_inside(self.position(x, y))));
                    }
                }
            }
        }
        mask.pixels().contains(&1).then_some(mask)
    }
}

//! Noise with detail at every scale, down to the size of a pixel and no further.
//!
//! Detail finer than a pixel would alias, and so differ between two views of one surface.

use std::sync::LazyLock;

use crate::image::{Image, Size};

/// The weight of each octave, from the finest, whose tile has 512 texels a side.
const OCTAVES: [f32; 8] = [0.9, 1.0, 1.0, 0.8, 0.5, 0.3, 0.25, 0.0];
/// The finest texel, in metres.
const TEXEL: f32 = 0.003;

/// Each level is the next coarser one plus an octave.
static PYRAMID: LazyLock<Vec<Image<f32>>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let mut levels: Vec<Image<f32>> = Vec::new();
    for (level, weight) in OCTAVES.into_iter().enumerate().rev() {
        let side = 512 >> level;
        let finer = Image::from_fn(Size::new(side, side), |x, y| {
            let at = [x as f32 / 2.0, y as f32 / 2.0];
            let coarser = levels.first().map_or(0.0, |coarser| tiled(coarser, at));
            coarser + weight * (2.0 * random.f32() - 1.0)
        });
        levels.insert(0, finer);
    }
    levels
});

/// The noise at `[u, v]` metres, for a pixel that spans `blur` metres. Mostly within -1 to 1.
pub(super) fn grain([u, v]: [f32; 2], blur: f32) -> f32 {
    let coarsest = (1 << (OCTAVES.len() - 1)) as f32;
    let texels = (blur / TEXEL).clamp(1.0, coarsest - 0.01);
    let level = (texels as u32).ilog2() as usize;
    let scale = ((1 << level) as f32).recip();
    let (x, y) = (u * (scale / TEXEL), v * (scale / TEXEL));
    let fine = tiled(&PYRAMID[level], [x, y]);
    let coarse = tiled(&PYRAMID[level + 1], [x / 2.0, y / 2.0]);
    fine + (coarse - fine) * (texels * scale - 1.0)
}

/// A number from 0 to 1 for each pair of whole numbers.
pub(super) fn hash(a: i32, b: i32) -> f32 {
    fastrand::Rng::with_seed(u64::from(a as u32) << 32 | u64::from(b as u32)).f32()
}

/// The whole part and the rest of `value`. `f32::floor` is a library call on plain x86-64.
#[inline]
pub(super) fn split(value: f32) -> (i32, f32) {
    let whole = value as i32 - i32::from(value < 0.0);
    (whole, value - whole as f32)
}

/// Bilinear sampling of a square tile whose side is a power of two.
#[inline]
fn tiled(tile: &Image<f32>, [x, y]: [f32; 2]) -> f32 {
    let (side, texels) = (tile.size().width, tile.pixels());
    let ((column, right), (row, down)) = (split(x), split(y));
    let wrapped = |index: i32| index as usize & (side - 1);
    let along = |row: i32| {
        let start = wrapped(row) * side;
        let left = texels[start + wrapped(column)];
        left + (texels[start + wrapped(column + 1)] - left) * right
    };
    let top = along(row);
    top + (along(row + 1) - top) * down
}

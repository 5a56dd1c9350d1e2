//! Masks: 1 where a pixel is to have no depth, and 0 elsewhere.

use crate::camera::map::Map;
use crate::image::Image;

/// A bit that marks in place of 1 what lies outside the raw image, where nothing is ever seen.
pub(crate) const BEYOND: u8 = 2;

/// Marks each `factor` x `factor` block of which any pixel is marked.
pub(crate) fn downsample_mask(mask: &Image<u8>, factor: usize) -> Image<u8> {
    Image::from_fn(mask.size().downsampled(factor), |x, y| {
        let mut rows = (0..factor).map(|row| &mask.row(y * factor + row)[x * factor..][..factor]);
        u8::from(rows.any(|row| row.contains(&1)))
    })
}

/// A mask of the source image, as `map` resamples that.
pub(super) fn resampled(mask: &Image<u8>, map: &Map) -> Image<u8> {
    Image::from_fn(mask.size(), |x, y| {
        map.nearest(x, y).map_or(1, |pixel| mask[pixel])
    })
}

pub(super) fn union(mut mask: Image<u8>, other: Option<&Image<u8>>) -> Image<u8> {
    let others = other.map_or(&[][..], Image::pixels);
    std::iter::zip(mask.pixels_mut(), others).for_each(|(own, other)| *own |= other);
    mask
}

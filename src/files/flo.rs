//! Middlebury's flow files: a tag, the size, then (u, v) row by row, all little-endian.

use crate::image::{Image, Size};

/// The bytes of a `.flo` file.
pub(crate) fn flo(flow: &Image<[f32; 2]>) -> Vec<u8> {
    let Size { width, height } = flow.size();
    let size = [width, height].map(|side| (side as i32).to_le_bytes());
    let values = flow.pixels().as_flattened().iter().map(|v| v.to_le_bytes());
    let words = [*b"PIEH"].into_iter().chain(size).chain(values);
    words.collect::<Vec<_>>().into_flattened()
}

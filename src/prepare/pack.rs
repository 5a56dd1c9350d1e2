//! The copy into device memory, which also drops row padding and narrows 16-bit samples.
//!
//! A frame has to be copied once anyway. Doing this on the way halves the traffic of 16-bit
//! images, and leaves the kernels one kind of input.

use super::levels::Window;
use crate::image::RawImage;

/// How many samples [`pack`] writes.
pub(super) fn packed_len(image: RawImage<'_>) -> usize {
    let (size, encoding) = (image.size(), image.encoding());
    encoding.row_bytes(size.width) / encoding.sample_bytes() * encoding.rows(size.height)
}

/// Writes the samples as bytes. 16-bit ones are narrowed to `window`.
pub(super) fn pack(image: RawImage<'_>, window: Window, mut packed: &mut [u8]) {
    let narrow = window.narrower();
    for row in image.rows() {
        let target;
        (target, packed) = packed.split_at_mut(row.len() / image.encoding().sample_bytes());
        if image.encoding().sample_bytes() == 1 {
            target.copy_from_slice(row);
            continue;
        }
        let samples = target.iter_mut().zip(row.as_chunks().0);
        match image.is_big_endian() {
            true => samples.for_each(|(to, &from)| *to = narrow(u16::from_be_bytes(from))),
            false => samples.for_each(|(to, &from)| *to = narrow(u16::from_le_bytes(from))),
        }
    }
}

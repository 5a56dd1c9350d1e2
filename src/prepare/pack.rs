//! The copy into device memory, which also drops row padding and narrows 16-bit samples.
//!
//! A frame has to be copied once anyway. Doing this on the way halves the traffic of 16-bit
//! images, and leaves the kernels one kind of input.

use crate::image::{Encoding, Layout, RawImage};

/// How many samples [`pack`] writes.
pub(super) fn packed_len(image: RawImage<'_>) -> usize {
    let (size, encoding) = (image.size(), image.encoding());
    encoding.row_bytes(size.width) / encoding.sample_bytes() * encoding.rows(size.height)
}

/// Writes the samples as bytes. Of a 16-bit sample, the top 8 of the low `bits` remain, and a
/// larger value saturates.
pub(super) fn pack(image: RawImage<'_>, bits: u32, mut packed: &mut [u8]) {
    let narrow = |sample: u16| (sample >> (bits - 8)).min(255) as u8;
    for row in rows(image) {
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

/// Each row without its padding, chroma rows included.
fn rows(image: RawImage<'_>) -> impl Iterator<Item = &[u8]> {
    let (step, row) = (image.step(), image.encoding().row_bytes(image.size().width));
    let (pixels, chroma) = image.bytes().split_at(step * image.size().height);
    let widening = match image.encoding().layout() {
        Layout::SemiPlanar { shift, .. } => 2 >> shift,
        _ => 1,
    };
    let chroma = chroma.chunks_exact(widening * step);
    let pixels = pixels.chunks_exact(step).map(move |padded| &padded[..row]);
    pixels.chain(chroma.map(move |padded| &padded[..widening * row]))
}

/// How many bits of its 16 a camera uses. Within one encoding it only grows, so that a dark
/// moment does not make the brightness jump.
#[derive(Clone, Copy)]
pub(super) struct BitDepth {
    bits: u32,
    encoding: Option<Encoding>,
}

impl Default for BitDepth {
    fn default() -> Self {
        Self {
            bits: 8,
            encoding: None,
        }
    }
}

impl BitDepth {
    /// [`take_in`](Self::take_in), starting afresh if the camera has changed its encoding.
    pub(super) fn observe(&mut self, image: RawImage<'_>) -> u32 {
        if self.encoding.replace(image.encoding()) != Some(image.encoding()) {
            self.bits = Self::default().bits;
        }
        self.take_in(image)
    }

    /// Takes in `image`, and returns the least of 8, 10, 12, 14 and 16 bits that has held every
    /// image so far. A few samples may exceed it: hot pixels, or data that a camera embeds.
    pub(super) fn take_in(&mut self, image: RawImage<'_>) -> u32 {
        const PIXELS: usize = 4096;
        const TOLERATED_ONE_IN: usize = 256;
        if image.encoding().sample_bytes() == 1 {
            return self.bits;
        }
        let size = image.size();
        let pixel_bytes = image.encoding().row_bytes(1);
        let read = match image.is_big_endian() {
            true => u16::from_be_bytes,
            false => u16::from_le_bytes,
        };
        let brightest = |index: usize| {
            let at = index / size.width * image.step() + index % size.width * pixel_bytes;
            let (samples, _) = image.bytes()[at..at + pixel_bytes].as_chunks();
            // Alpha may use all 16 bits whatever the sensor does.
            samples.iter().take(3).copied().map(read).max().unwrap_or(0)
        };
        // An odd stride visits every colour of a mosaic.
        let visited = (0..size.area()).step_by((size.area() / PIXELS) | 1);
        let mut values: Vec<_> = visited.map(brightest).collect();
        let rank = values.len() - 1 - values.len() / TOLERATED_ONE_IN;
        let bits = u16::BITS - values.select_nth_unstable(rank).1.leading_zeros();
        self.bits = self.bits.max(bits.next_multiple_of(2));
        self.bits
    }
}

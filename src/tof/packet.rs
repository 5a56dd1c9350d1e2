//! The layout of a raw packet: ten sub-images of 11-bit codes. Sub-image `3 * f + j` is phase step
//! `j` of frequency `f`, and the tenth is not used.
//!
//! Sizes are arguments so that the tests can use a sensor small enough for an emulated device.

use crate::image::{Image, Size};

/// The extent of the sensor, and of every output image.
pub const SENSOR_SIZE: Size = Size::new(512, 424);
/// The length of a packet.
pub const PACKET_BYTES: usize = length(SENSOR_SIZE);

const CODE_BITS: usize = 11;
const SIGN: u16 = 1 << 10;
/// "Minus zero".
const SATURATION: u16 = SIGN;
/// The value of a saturated sample.
pub(super) const SATURATED: i32 = 32767;

/// The width must be a multiple of 32, and the height even.
pub(crate) const fn length(size: Size) -> usize {
    10 * size.area() * CODE_BITS / 8
}

/// Where a code starts. The lower half of the rows is stored bottom up, and a stored row holds
/// every fourth pixel in each quarter.
fn first_bit(Size { width, height }: Size, sub_image: usize, (x, y): (usize, usize)) -> usize {
    let row = if y < height / 2 {
        y
    } else {
        height / 2 * 3 - 1 - y
    };
    CODE_BITS * ((sub_image * height + row) * width + x % 4 * (width / 4) + x / 4)
}

/// A pixel's value in one of the first nine sub-images. The outer columns hold no measurement.
pub(super) fn sample(packet: &[u8], size: Size, sub_image: usize, pixel: (usize, usize)) -> i32 {
    if pixel.0 == 0 || pixel.0 == size.width - 1 {
        return 0;
    }
    let bit = first_bit(size, sub_image, pixel);
    let word = u32::from_le_bytes(bytemuck::pod_read_unaligned(&packet[bit / 8..][..4]));
    expand((word >> (bit % 8) & 2047) as u16)
}

/// The packet that a sensor would send for these samples.
pub(crate) fn encode(samples: &Image<[f32; 9]>) -> Vec<u8> {
    let size = samples.size();
    let mut packet = vec![0; length(size)];
    for (index, pixel) in samples.pixels().iter().enumerate() {
        let place = (index % size.width, index / size.width);
        for (sub_image, &sample) in pixel.iter().enumerate() {
            let bit = first_bit(size, sub_image, place);
            let bits = (u32::from(compand(sample)) << (bit % 8)).to_le_bytes();
            for offset in 0..3 {
                packet[bit / 8 + offset] |= bits[offset];
            }
        }
    }
    packet
}

/// A code is a sign, a 3-bit exponent and a 7-bit mantissa.
fn expand(code: u16) -> i32 {
    let magnitude = match (code >> 7 & 7, i32::from(code & 127)) {
        (0, mantissa) => mantissa,
        (exponent, mantissa) => (128 + mantissa) << (exponent - 1),
    };
    match code {
        SATURATION => SATURATED,
        _ if code & SIGN != 0 => -magnitude,
        _ => magnitude,
    }
}

/// The code nearest to `sample`.
fn compand(sample: f32) -> u16 {
    let shift = (sample.abs() as u32 | 128).ilog2() - 7;
    match 128 * shift + (sample.abs() / (1 << shift) as f32 + 0.5) as u32 {
        1024.. => SATURATION,
        magnitude @ 1.. if sample < 0.0 => SIGN | magnitude as u16,
        magnitude => magnitude as u16,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_expand_as_published_and_compand_back() {
        assert_eq!(
            [255, 257, 1023, 1025, 1024].map(expand),
            [255, 258, 16320, -1, 32767]
        );
        assert!((0..2048).all(|code| compand(expand(code) as f32) == code));
        assert_eq!([-0.4, 257.1, -20000.0].map(compand), [0, 257, SATURATION]);
        assert_eq!(PACKET_BYTES, 2_984_960);
    }
}

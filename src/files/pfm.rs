//! Portable float maps: a text header, then rows of `f32`, bottom row first.

use bytemuck::Pod;

use super::Fault;
use crate::image::{Image, Size};

/// A pixel that a PFM can store.
pub(crate) trait Floats: Pod {
    const MAGIC: &str;
}

impl Floats for f32 {
    const MAGIC: &str = "Pf";
}

impl Floats for [f32; 3] {
    const MAGIC: &str = "PF";
}

/// The bytes of a little-endian PFM file.
pub(crate) fn pfm<T: Floats>(image: &Image<T>) -> Vec<u8> {
    let Size { width, height } = image.size();
    let mut file = format!("{}\n{width} {height}\n-1.0\n", T::MAGIC).into_bytes();
    for y in (0..height).rev() {
        let values: &[f32] = bytemuck::cast_slice(image.row(y));
        file.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    file
}

pub(super) fn is_pfm(bytes: &[u8]) -> bool {
    bytes.starts_with(b"Pf") || bytes.starts_with(b"PF")
}

/// The first channel of a PFM file. The scale gives only the byte order, as Middlebury uses it.
pub(super) fn decode(bytes: &[u8]) -> Result<Image<f32>, Fault> {
    let (channels, size, scale, data) = header(bytes)
        .ok_or_else(|| "the PFM header is not `Pf`, width, height and scale".to_owned())?;
    let expected = size.check()?.area() * channels * size_of::<f32>();
    let data = match data.len().checked_sub(expected) {
        // A header may end in CRLF, of which only the CR has been taken.
        Some(1) if data[0] == b'\n' => &data[1..],
        Some(0) => data,
        _ => {
            let got = data.len();
            return Err(format!("a {size} PFM takes {expected} bytes of data, not {got}").into());
        }
    };
    let (values, _) = data.as_chunks();
    let convert = if scale < 0.0 {
        f32::from_le_bytes
    } else {
        f32::from_be_bytes
    };
    Ok(Image::from_fn(size, |x, y| {
        convert(values[((size.height - 1 - y) * size.width + x) * channels])
    }))
}

/// Channels, size, scale, and the bytes that follow.
fn header(mut bytes: &[u8]) -> Option<(usize, Size, f32, &[u8])> {
    let mut word = || {
        let rest = bytes.trim_ascii_start();
        let end = rest.iter().position(u8::is_ascii_whitespace)?;
        bytes = &rest[end + 1..];
        std::str::from_utf8(&rest[..end]).ok()
    };
    let channels = if word()? == "PF" { 3 } else { 1 };
    let size = Size::new(word()?.parse().ok()?, word()?.parse().ok()?);
    let scale = word()?.parse().ok()?;
    Some((channels, size, scale, bytes))
}

//! PNG, JPEG, BMP, PNM and TIFF.

use std::io::Cursor;
use std::path::Path;

use bytemuck::Pod;
pub(crate) use image::ImageFormat;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageReader};

use super::{Fault, FileError, InFile, MAX_BINARY, pfm, read_bytes};
use crate::image::{Encoding, Image, OwnedImage, Rgb, Size};

/// Reads an image file as grey or RGB, of 8 or 16 bits. Its content decides the format, not its
/// name. Palettes are looked up, and alpha is dropped.
///
/// # Errors
/// If it is no PNG, JPEG, BMP, PNM or TIFF, or is damaged or too large.
pub fn read_image(path: impl AsRef<Path>) -> Result<OwnedImage, FileError> {
    let path = path.as_ref();
    decode_image(&read_bytes(path, MAX_BINARY)?).in_file(path)
}

/// [`read_image`] for a file's bytes.
pub(crate) fn decode_image(bytes: &[u8]) -> Result<OwnedImage, Fault> {
    let (size, image) = decode(bytes)?;
    let (encoding, image): (_, DynamicImage) = match (image.color().has_color(), is_wide(&image)) {
        (false, false) => (Encoding::Mono8, image.into_luma8().into()),
        (false, true) => (Encoding::Mono16, image.into_luma16().into()),
        (true, false) => (Encoding::Rgb8, image.into_rgb8().into()),
        (true, true) => (Encoding::Rgb16, image.into_rgb16().into()),
    };
    Ok(OwnedImage::new(size, encoding, image.into_bytes())?)
}

/// Reads the numbers that a PFM stores, or those of an image file's first channel, unscaled.
pub(crate) fn read_values(path: &Path) -> Result<Image<f32>, FileError> {
    let bytes = read_bytes(path, MAX_BINARY)?;
    if pfm::is_pfm(&bytes) {
        return pfm::decode(&bytes).in_file(path);
    }
    let (size, image) = decode(&bytes).in_file(path)?;
    let values: Vec<f32> = if is_wide(&image) {
        image.into_rgb16().pixels().map(|p| p[0].into()).collect()
    } else {
        image.into_rgb8().pixels().map(|p| p[0].into()).collect()
    };
    Ok(Image::copied(size, &values))
}

fn is_wide(image: &DynamicImage) -> bool {
    image.color().bytes_per_pixel() > image.color().channel_count()
}

fn decode(bytes: &[u8]) -> Result<(Size, DynamicImage), Fault> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let format = reader.format();
    let format = format.ok_or("it is not a PNG, JPEG, BMP, PNM or TIFF image".to_owned())?;
    if format == ImageFormat::Jpeg && is_cut_off(bytes) {
        return Err("the JPEG data is cut off".to_owned().into());
    }
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize).check()?;
    let (stored, decoded) = (bytes.len(), decoder.total_bytes() as usize);
    if decoded / best_compression(format) > stored {
        return Err(format!("its header says {size}, which {stored} bytes cannot hold").into());
    }
    // The decoder aborts the process where this fails.
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(decoded)
        .map_err(|_| format!("its header says {size}, and there is no memory for that"))?;
    drop(std::hint::black_box(room));
    Ok((size, DynamicImage::from_decoder(decoder)?))
}

/// The most decoded bytes that one byte of a file can stand for.
fn best_compression(format: ImageFormat) -> usize {
    match format {
        // One bit a pixel.
        ImageFormat::Pnm => 8,
        // A run of 255 colours in two bytes.
        ImageFormat::Bmp => 512,
        // One bit for an 8x8 block of colours.
        ImageFormat::Jpeg => 2048,
        // Deflate, on one-bit indices into a palette with alpha.
        _ => 1032 * 32,
    }
}

/// Whether the last scan lacks its end marker. The decoder would make up the missing rows.
fn is_cut_off(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    let last = |marker: [u8; 2]| jpeg.windows(2).rposition(|pair| pair == marker);
    last(END_OF_IMAGE) <= last(START_OF_SCAN)
}

/// A pixel that image files can store.
pub(crate) trait Stored: Pod {
    const COLOR: ColorType;
}

impl Stored for u8 {
    const COLOR: ColorType = ColorType::L8;
}

impl Stored for u16 {
    const COLOR: ColorType = ColorType::L16;
}

impl Stored for Rgb {
    const COLOR: ColorType = ColorType::Rgb8;
}

/// The bytes of a PNG file.
pub(crate) fn png<T: Stored>(image: &Image<T>) -> Result<Vec<u8>, Fault> {
    encode_image(image, ImageFormat::Png)
}

/// The bytes of an image file. PNM is binary PGM for grey, and binary PPM for colour.
pub(crate) fn encode_image<T: Stored>(
    image: &Image<T>,
    format: ImageFormat,
) -> Result<Vec<u8>, Fault> {
    const JPEG_QUALITY: u8 = 95;
    let size = image.size().check()?;
    let (width, height) = (size.width as u32, size.height as u32);
    let (pixels, color) = (bytemuck::cast_slice(image.pixels()), T::COLOR.into());
    let mut file = Cursor::new(Vec::new());
    match format {
        ImageFormat::Jpeg => JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY)
            .write_image(pixels, width, height, color),
        ImageFormat::Pnm => PnmEncoder::new(&mut file)
            .with_subtype(match T::COLOR.has_color() {
                true => PnmSubtype::Pixmap(SampleEncoding::Binary),
                false => PnmSubtype::Graymap(SampleEncoding::Binary),
            })
            .write_image(pixels, width, height, color),
        _ => image::write_buffer_with_format(&mut file, pixels, width, height, color, format),
    }?;
    Ok(file.into_inner())
}

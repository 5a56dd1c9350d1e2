//! Images as cameras deliver them.

use std::fmt;
use std::str::FromStr;

use super::{Encoding, Image, Layout, Rgb, Size};

/// The longest side that an image may have, in pixels.
pub const MAX_SIDE: usize = 16384;
/// The most pixels that an image may have: 8192x8192.
pub const MAX_PIXELS: usize = 1 << 26;

/// Why an image was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The encoding is not one of [`Encoding`].
    #[error("encoding `{0}` is not supported; use one of {names}", names = Encoding::names())]
    UnknownEncoding(String),
    /// A side is zero.
    #[error("the image is empty ({0})")]
    Empty(Size),
    /// The image is past [`MAX_SIDE`] or [`MAX_PIXELS`].
    #[error("the image is {0}; the limits are {MAX_SIDE} pixels a side and {MAX_PIXELS} in all")]
    TooLarge(Size),
    /// The size does not fit the encoding's colour pattern.
    #[error("a {encoding} image cannot be {size}: it needs {needs}")]
    Pattern {
        /// The encoding.
        encoding: Encoding,
        /// The image's size.
        size: Size,
        /// What the pattern asks of a size.
        needs: &'static str,
    },
    /// The image cannot hold two views of one size.
    #[error("a {size} {encoding} image does not part into two equal views; check `stereo_layout`")]
    Indivisible {
        /// The encoding.
        encoding: Encoding,
        /// The image's size.
        size: Size,
    },
    /// A row does not fit in `step`.
    #[error("step is {step} bytes, but a row of a {size} {encoding} image takes {row}")]
    Step {
        /// The encoding.
        encoding: Encoding,
        /// The image's size.
        size: Size,
        /// Bytes from row to row, as stated.
        step: usize,
        /// Bytes that a row's pixels take.
        row: usize,
    },
    /// The data is not as long as the header says.
    #[error("the data is {got} bytes, but {size} {encoding} with step {step} takes {expected}")]
    Length {
        /// The encoding.
        encoding: Encoding,
        /// The image's size.
        size: Size,
        /// Bytes from row to row, as stated.
        step: usize,
        /// Bytes present.
        got: usize,
        /// Bytes that the header implies.
        expected: usize,
    },
}

impl FromStr for Encoding {
    type Err = ImageError;

    fn from_str(text: &str) -> Result<Self, ImageError> {
        let lowercase = text.trim().to_lowercase();
        // OpenCV's types name no colours; its own order is the likeliest.
        let name = match lowercase.as_str() {
            "8uc1" => "mono8",
            "16uc1" => "mono16",
            "8uc3" => "bgr8",
            "16uc3" => "bgr16",
            "8uc4" => "bgra8",
            "16uc4" => "bgra16",
            "yuv422" => "uyvy",
            "yuv422_yuy2" => "yuyv",
            name => name,
        };
        let known = Self::ALL.iter().find(|encoding| encoding.name() == name);
        known
            .copied()
            .ok_or_else(|| ImageError::UnknownEncoding(text.chars().take(40).collect()))
    }
}

impl Size {
    /// Refuses a size that is empty or past the limits.
    pub(crate) fn check(self) -> Result<Self, ImageError> {
        if self.width == 0 || self.height == 0 {
            Err(ImageError::Empty(self))
        } else if self.width.max(self.height) > MAX_SIDE || self.area() > MAX_PIXELS {
            Err(ImageError::TooLarge(self))
        } else {
            Ok(self)
        }
    }

    /// The number of whole `factor` x `factor` blocks each way.
    pub(crate) fn downsampled(self, factor: usize) -> Self {
        Self::new(self.width / factor, self.height / factor)
    }

    /// The point midway between the first pixel and the last.
    pub(crate) fn centre(self) -> [f64; 2] {
        [self.width, self.height].map(|extent| (extent as f64 - 1.0) / 2.0)
    }
}

/// A view of a camera's bytes, laid out as in a `sensor_msgs/Image`.
///
/// Every pipeline takes a reference to one of these, to an [`OwnedImage`], or to a grey or colour
/// [`Image`].
#[derive(Clone, Copy, PartialEq)]
pub struct RawImage<'a> {
    size: Size,
    step: usize,
    encoding: Encoding,
    big_endian: bool,
    bytes: &'a [u8],
    /// Where it starts within the image that `bytes` holds, and that image's height.
    window: ([usize; 2], usize),
}

impl<'a> RawImage<'a> {
    /// Views `bytes` as rows that start `step` bytes apart. `big_endian` applies to 16-bit samples.
    ///
    /// # Errors
    /// If the size is empty, past the limits or unfit for the encoding, or if `step` or the length
    /// of `bytes` disagrees with it.
    pub fn new(
        size: Size,
        step: usize,
        encoding: Encoding,
        big_endian: bool,
        bytes: &'a [u8],
    ) -> Result<Self, ImageError> {
        size.check()?;
        if let Some(needs) = encoding.unmet_need(size) {
            return Err(ImageError::Pattern {
                encoding,
                size,
                needs,
            });
        }
        let row = encoding.row_bytes(size.width);
        if step < row {
            return Err(ImageError::Step {
                encoding,
                size,
                step,
                row,
            });
        }
        // A surplus of a row or more means a wrong header; less is a driver's alignment.
        let expected = step.saturating_mul(encoding.rows(size.height));
        if !(expected..expected.saturating_add(step)).contains(&bytes.len()) {
            return Err(ImageError::Length {
                encoding,
                size,
                step,
                got: bytes.len(),
                expected,
            });
        }
        Ok(Self {
            size,
            step,
            encoding,
            big_endian,
            bytes: &bytes[..expected],
            window: ([0, 0], size.height),
        })
    }

    /// The extent, in pixels.
    pub fn size(&self) -> Size {
        self.size
    }

    /// How the bytes stand for pixels.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// Each row without its padding, chroma rows included.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (([x, y], whole), height) = (self.window, self.size.height);
        let [start, end] = [x, x + self.size.width].map(|x| self.encoding.row_bytes(x));
        let (pixels, chroma) = self.bytes.split_at(self.step * whole);
        let shift = match self.encoding.layout() {
            Layout::SemiPlanar { shift, .. } => shift,
            _ => 1,
        };
        let widening = 2 >> shift;
        let pixels = pixels.chunks_exact(self.step).skip(y).take(height);
        let chroma = chroma.chunks_exact(widening * self.step);
        let chroma = chroma.skip(y >> shift).take(height >> shift);
        let chroma = chroma.map(move |row| &row[widening * start..widening * end]);
        pixels.map(move |row| &row[start..end]).chain(chroma)
    }

    /// The two views of a stereo camera that sends them in one image: its left and right half, or
    /// with `stacked` its upper and lower one. Nothing is copied.
    ///
    /// # Errors
    /// If the image does not part in the middle, between whole cells of its colour pattern.
    pub fn halves(self, stacked: bool) -> Result<[Self; 2], ImageError> {
        let (axis, mut sides) = (usize::from(stacked), [self.size.width, self.size.height]);
        let cell = match self.encoding.layout() {
            Layout::Bayer { .. } | Layout::SemiPlanar { shift: 1, .. } => 2,
            Layout::Yuv422 { .. } if !stacked => 2,
            _ => 1,
        };
        let parts = sides[axis].is_multiple_of(2 * cell);
        sides[axis] /= 2;
        let (size, encoding) = (Size::new(sides[0], sides[1]), self.encoding);
        if !parts || encoding.unmet_need(size).is_some() {
            let size = self.size;
            return Err(ImageError::Indivisible { encoding, size });
        }
        Ok([0, sides[axis]].map(|offset| {
            let mut half = Self { size, ..self };
            half.window.0[axis] += offset;
            half
        }))
    }

    /// The same bytes in an encoding that takes as many.
    pub(super) fn relabelled(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// All rows of a whole image, with their padding.
    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    fn packed(size: Size, encoding: Encoding, bytes: &'a [u8]) -> Self {
        Self {
            size,
            step: encoding.row_bytes(size.width),
            encoding,
            big_endian: cfg!(target_endian = "big"),
            bytes,
            window: ([0, 0], size.height),
        }
    }
}

impl<'a> From<&'a Image<u8>> for RawImage<'a> {
    fn from(image: &'a Image<u8>) -> Self {
        Self::packed(image.size(), Encoding::Mono8, image.pixels())
    }
}

impl<'a> From<&'a Image<Rgb>> for RawImage<'a> {
    fn from(image: &'a Image<Rgb>) -> Self {
        Self::packed(image.size(), Encoding::Rgb8, image.pixels().as_flattened())
    }
}

impl<'a> From<&'a OwnedImage> for RawImage<'a> {
    fn from(image: &'a OwnedImage) -> Self {
        image.raw()
    }
}

impl From<&Self> for RawImage<'_> {
    fn from(image: &Self) -> Self {
        *image
    }
}

impl fmt::Debug for RawImage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawImage({} {})", self.size, self.encoding)
    }
}

/// An image from a file, in that file's encoding: packed rows, in the host's byte order.
#[derive(Clone, PartialEq)]
pub struct OwnedImage {
    size: Size,
    encoding: Encoding,
    bytes: Vec<u8>,
}

impl OwnedImage {
    pub(crate) fn new(size: Size, encoding: Encoding, bytes: Vec<u8>) -> Result<Self, ImageError> {
        RawImage::new(
            size,
            encoding.row_bytes(size.width),
            encoding,
            false,
            &bytes,
        )?;
        Ok(Self {
            size,
            encoding,
            bytes,
        })
    }

    /// The same bytes in another encoding, as for a Bayer mosaic that was stored as grey.
    pub(crate) fn reinterpret(self, encoding: Encoding) -> Result<Self, ImageError> {
        Self::new(self.size, encoding, self.bytes)
    }

    /// The extent, in pixels.
    pub fn size(&self) -> Size {
        self.size
    }

    pub(crate) fn raw(&self) -> RawImage<'_> {
        RawImage::packed(self.size, self.encoding, &self.bytes)
    }
}

impl fmt::Debug for OwnedImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(size: (usize, usize), step: usize, encoding: &str, len: usize) -> String {
        let (size, bytes) = (Size::new(size.0, size.1), vec![0; len]);
        let image = encoding
            .parse()
            .and_then(|encoding| RawImage::new(size, step, encoding, false, &bytes));
        image.err().map(|e| e.to_string()).unwrap_or_default()
    }

    #[test]
    fn a_header_that_disagrees_with_its_data_is_refused() {
        for (size, step, encoding, len, cause) in [
            ((4, 2), 4, "32FC1", 8, "not supported"),
            ((0, 2), 4, "mono8", 8, "empty"),
            ((usize::MAX, 2), 4, "mono8", 8, "the limits are"),
            ((9000, 9000), 9000, "mono8", 8, "the limits are"),
            ((4, 2), 11, "rgb8", 22, "a row of a 4x2 rgb8 image takes 12"),
            ((4, 2), 8, "mono16", 15, "takes 16"),
            ((4, 2), 4, "mono8", 24, "takes 8"),
            ((4, 2), usize::MAX, "mono8", 8, "the data is 8 bytes"),
            ((4, 2), 4, "nv12", 8, "takes 12"),
            ((3, 2), 6, "yuyv", 12, "an even width"),
            ((2, 8), 2, "bayer_rggb8", 16, "at least 3x3"),
        ] {
            let message = refusal(size, step, encoding, len);
            assert!(message.contains(cause), "{encoding}: {message}");
        }
    }

    #[test]
    fn padding_and_other_names_are_accepted() {
        assert_eq!(refusal((4, 2), 7, "8UC1", 14), "");
        assert_eq!(refusal((4, 2), 8, "YUV422_yuy2", 16), "");
        assert_eq!(refusal((4, 2), 4, "nv24", 24), "");
    }
}

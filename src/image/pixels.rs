//! Images of any pixel type.

use std::fmt;
use std::ops::{Index, IndexMut};

use bytemuck::Pod;

use super::{Pool, Pooled};

/// A colour pixel: red, green, blue.
pub type Rgb = [u8; 3];

/// A colour pixel on the device: blue, green, red and a zero.
pub(crate) type Bgr0 = [u8; 4];

/// Drops the spare channel of a colour from the device, and puts red first.
pub(crate) fn rgb<T>([blue, green, red, _]: [T; 4]) -> [T; 3] {
    [red, green, blue]
}

/// The extent of an image, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Size {
    /// `width` columns by `height` rows.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The number of pixels.
    pub const fn area(self) -> usize {
        self.width * self.height
    }

    /// The number of `side` x `side` blocks each way that cover the image.
    pub(crate) fn blocks(self, side: usize) -> Self {
        Self::new(self.width.div_ceil(side), self.height.div_ceil(side))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// An image with packed rows, top row first. It is indexed by `(x, y)`.
#[derive(Clone, Default, PartialEq)]
pub struct Image<T> {
    size: Size,
    pixels: Pooled<T>,
}

impl<T> Image<T> {
    /// Wraps `pixels`, or returns `None` if their number is not that of `size`.
    pub fn from_pixels(size: Size, pixels: Vec<T>) -> Option<Self> {
        let pixels = Pooled::from(pixels);
        (size.width.checked_mul(size.height) == Some(pixels.len())).then_some(Self { size, pixels })
    }

    /// Calls `pixel(x, y)` for each pixel, row by row.
    pub fn from_fn(size: Size, mut pixel: impl FnMut(usize, usize) -> T) -> Self {
        let mut pixels = Pooled::from(Vec::with_capacity(size.area()));
        for y in 0..size.height {
            pixels.extend((0..size.width).map(|x| pixel(x, y)));
        }
        Self { size, pixels }
    }

    /// Has `fill` append the pixels to memory that returns to `pool`.
    pub(crate) fn recycled(pool: &Pool<T>, size: Size, fill: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut pixels = pool.take();
        fill(&mut pixels);
        Self { size, pixels }
    }

    /// The extent.
    pub fn size(&self) -> Size {
        self.size
    }

    /// All pixels, row by row.
    pub fn pixels(&self) -> &[T] {
        &self.pixels
    }

    /// All pixels, row by row, for writing.
    pub fn pixels_mut(&mut self) -> &mut [T] {
        &mut self.pixels
    }

    /// Gives up the pixels.
    pub fn into_pixels(self) -> Vec<T> {
        self.pixels.into_vec()
    }

    /// Row `y`. Panics if there is none.
    pub fn row(&self, y: usize) -> &[T] {
        &self.pixels[y * self.size.width..][..self.size.width]
    }

    fn offset(&self, x: usize, y: usize) -> usize {
        assert!(x < self.size.width, "column {x} of {}", self.size);
        y * self.size.width + x
    }
}

impl<T: Copy> Image<T> {
    /// An image with `value` everywhere.
    pub fn filled(size: Size, value: T) -> Self {
        let pixels = vec![value; size.area()].into();
        Self { size, pixels }
    }

    /// Converts each pixel.
    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Image<U> {
        Image {
            size: self.size,
            pixels: Vec::from_iter(self.pixels.iter().copied().map(convert)).into(),
        }
    }

    /// The pixel `(dx, dy)` away from `(x, y)`; past the border, the edge pixel repeats.
    pub(crate) fn clamped(&self, (x, y): (usize, usize), (dx, dy): (isize, isize)) -> T {
        let x = x.saturating_add_signed(dx).min(self.size.width - 1);
        let y = y.saturating_add_signed(dy).min(self.size.height - 1);
        self.pixels[y * self.size.width + x]
    }

    /// Rows become columns.
    pub(crate) fn transposed(&self) -> Self {
        let Size { width, height } = self.size;
        Self::from_fn(Size::new(height, width), |x, y| self[(y, x)])
    }

    /// Copies the first `size.area()` of `pixels`.
    pub(crate) fn copied(size: Size, pixels: &[T]) -> Self {
        let pixels = pixels[..size.area()].to_vec().into();
        Self { size, pixels }
    }
}

impl<T: Pod> Image<T> {
    /// [`Image::copied`] from packed rows in the host's byte order, however they are aligned.
    pub(crate) fn from_bytes(size: Size, bytes: &[u8]) -> Self {
        let pixels = bytemuck::pod_collect_to_vec(&bytes[..size.area() * size_of::<T>()]).into();
        Self { size, pixels }
    }
}

impl<T> Index<(usize, usize)> for Image<T> {
    type Output = T;

    fn index(&self, (x, y): (usize, usize)) -> &T {
        &self.pixels[self.offset(x, y)]
    }
}

impl<T> IndexMut<(usize, usize)> for Image<T> {
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        let offset = self.offset(x, y);
        &mut self.pixels[offset]
    }
}

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image<{}>({})", std::any::type_name::<T>(), self.size)
    }
}

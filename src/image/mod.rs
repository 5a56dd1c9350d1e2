//! Pixel buffers.

mod encoding;
mod pixels;
mod pool;
mod raw;
mod yuv;

pub use encoding::Encoding;
pub(crate) use encoding::Layout;
pub(crate) use pixels::{Bgr0, rgb};
pub use pixels::{Image, Rgb, Size};
pub(crate) use pool::{Pool, Pooled};
pub use raw::{ImageError, MAX_PIXELS, MAX_SIDE, OwnedImage, RawImage};

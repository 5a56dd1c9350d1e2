//! The pixels that can be filtered.

use bytemuck::Pod;

use crate::image::Size;

/// One channel of `u8` or `f32`, or an array of them. Each channel is filtered on its own.
pub trait FilterPixel: Pod + sealed::Channels {
    /// The same channels in 8 bits.
    type Bytes: Pod;
    /// The same channels in float.
    type Floats: Pod;
}

pub(super) mod sealed {
    pub trait Channels {
        const CHANNELS: usize;
        /// A channel's type in OpenCL C.
        const SAMPLE: &'static str;

        fn channel(&self, index: usize) -> f32;
    }
}

macro_rules! pixels {
    ($($sample:ty = $name:literal),*) => {$(
        pixels!(@one $sample, $sample = $name, 1, u8, f32);
        pixels!(@one [$sample; 3], $sample = $name, 3, [u8; 3], [f32; 3]);
        pixels!(@one [$sample; 4], $sample = $name, 4, [u8; 4], [f32; 4]);
    )*};
    (@one $pixel:ty, $sample:ty = $name:literal, $channels:literal, $bytes:ty, $floats:ty) => {
        impl FilterPixel for $pixel {
            type Bytes = $bytes;
            type Floats = $floats;
        }

        impl sealed::Channels for $pixel {
            const CHANNELS: usize = $channels;
            const SAMPLE: &'static str = $name;

            fn channel(&self, index: usize) -> f32 {
                bytemuck::cast_ref::<_, [$sample; $channels]>(self)[index].into()
            }
        }
    };
}
pixels!(u8 = "uchar", f32 = "float");

/// The size and pixel type that kernels and buffers are made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    pub(super) size: Size,
    pub(super) channels: usize,
    /// A channel's type in OpenCL C.
    pub(super) sample: &'static str,
    pub(super) sample_bytes: usize,
}

impl Format {
    pub(crate) fn of<T: FilterPixel>(size: Size) -> Self {
        Self {
            size,
            channels: T::CHANNELS,
            sample: T::SAMPLE,
            sample_bytes: size_of::<T>() / T::CHANNELS,
        }
    }

    pub(crate) fn samples(self) -> usize {
        self.size.area() * self.channels
    }
}

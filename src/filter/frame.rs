//! A filter's result.

use bytemuck::Pod;

use crate::convolution::{FilterPixel, FilterPlan, Form};
use crate::gpu::Timings;
use crate::image::{Image, Rgb, Size};

/// A filtered image.
#[non_exhaustive]
pub struct FilterFrame<T: FilterPixel> {
    /// The result: one image, or one for each difference of a stack.
    pub layers: Layers<T>,
    /// Where the time went.
    pub timings: Timings,
}

/// Images in the form that [`output`](super::FilterSettings::output) asks for.
#[non_exhaustive]
pub enum Layers<T: FilterPixel> {
    /// Any 8-bit form.
    Bytes(Vec<Image<T::Bytes>>),
    /// The values themselves.
    Floats(Vec<Image<T::Floats>>),
}

/// A filtered camera image. Its samples were first brought to 8 bits.
pub enum CameraFrame {
    /// Of a grey encoding.
    Grey(FilterFrame<u8>),
    /// Of any colour encoding.
    Color(FilterFrame<Rgb>),
}

impl Default for CameraFrame {
    fn default() -> Self {
        Self::Grey(FilterFrame::default())
    }
}

impl<T: FilterPixel> Default for FilterFrame<T> {
    fn default() -> Self {
        Self {
            layers: Layers::Bytes(Vec::new()),
            timings: Timings::default(),
        }
    }
}

impl<T: FilterPixel> Layers<T> {
    /// Makes these the images that `plan` yields, keeping what fits, and returns their bytes.
    pub(super) fn fit(&mut self, plan: &FilterPlan, size: Size) -> Vec<&mut [u8]> {
        fn fit<P: Pod>(images: &mut Vec<Image<P>>, count: usize, size: Size) -> Vec<&mut [u8]> {
            images.retain(|image| image.size() == size);
            images.resize_with(count, || Image::filled(size, P::zeroed()));
            let pixels = images.iter_mut().map(Image::pixels_mut);
            pixels.map(bytemuck::cast_slice_mut).collect()
        }
        match (&self, plan.form == Form::Float) {
            (Self::Bytes(_), true) => *self = Self::Floats(Vec::new()),
            (Self::Floats(_), false) => *self = Self::Bytes(Vec::new()),
            _ => {}
        }
        match self {
            Self::Bytes(images) => fit(images, plan.layers(), size),
            Self::Floats(images) => fit(images, plan.layers(), size),
        }
    }
}

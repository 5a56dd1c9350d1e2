//! An image's way through a filter, on a device or through the reference.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::{CameraFrame, FilterFrame};
use crate::convolution::{
    DeviceFilter, FilterError, FilterPixel, FilterPlan, FilterSettings, Form, Format, reference,
};
use crate::gpu::{Buffer, Device, DeviceError, Frame, Slot, Timings};
use crate::image::{Bgr0, Image, OwnedImage, RawImage, rgb};
use crate::prepare::reference::decode;
use crate::prepare::{DeviceCamera, ToneMapper};

/// Applies one filter to image after image.
pub struct Filter {
    device: Device,
    plan: FilterPlan,
    tone_mapper: ToneMapper,
    camera: DeviceCamera,
    launcher: DeviceFilter,
    input: Slot<u8>,
    layers: Vec<Slot<u8>>,
}

/// What a [`Filter`] takes: a camera's image, as the other pipelines do, or an [`Image`] of any
/// [`FilterPixel`].
pub trait FilterInput {
    /// The result.
    type Frame: Default;

    #[doc(hidden)]
    fn apply(&self, filter: &mut Filter, result: &mut Self::Frame) -> Result<(), FilterError>;
}

impl Filter {
    /// Sets up a filter, reading its kernel file if it has one.
    ///
    /// # Errors
    /// If the settings or the kernel file are refused.
    pub fn new(device: &Device, settings: FilterSettings) -> Result<Self, FilterError> {
        Ok(Self {
            device: device.clone(),
            plan: FilterPlan::new(&settings)?,
            tone_mapper: ToneMapper::default(),
            camera: DeviceCamera::default(),
            launcher: DeviceFilter::default(),
            input: Slot::default(),
            layers: Vec::new(),
        })
    }

    /// Changes the settings, and reads the kernel file again.
    ///
    /// # Errors
    /// As [`Filter::new`]; the old settings then stay in force.
    pub fn configure(&mut self, settings: FilterSettings) -> Result<(), FilterError> {
        self.plan = FilterPlan::new(&settings)?;
        Ok(())
    }

    /// Forgets which levels earlier 16-bit images used.
    pub fn reset(&mut self) {
        self.tone_mapper.reset();
    }

    /// Filters `image`. A value that is not finite spoils a blur well beyond its window.
    ///
    /// # Errors
    /// If the image is empty or too large, or the device fails.
    pub fn process<I: FilterInput>(&mut self, image: &I) -> Result<I::Frame, FilterError> {
        let mut frame = I::Frame::default();
        self.process_into(image, &mut frame)?;
        Ok(frame)
    }

    /// [`Filter::process`] into an earlier frame's memory. For a large image, fresh memory costs
    /// more than the filter.
    ///
    /// # Errors
    /// As [`Filter::process`]; `frame` then holds nothing of use.
    pub fn process_into<I: FilterInput>(
        &mut self,
        image: &I,
        frame: &mut I::Frame,
    ) -> Result<(), FilterError> {
        image.apply(self, frame)
    }

    /// Filters an `image` that is on the device, and has `deliver` take each layer to its target.
    fn finish<'a, T>(
        &mut self,
        mut frame: Frame<'a>,
        (image, format): (&Buffer<T>, Format),
        targets: Vec<&'a mut [u8]>,
        deliver: fn(&[u8], &mut [u8]),
    ) -> Result<Timings, DeviceError> {
        let bytes = format.samples() * self.plan.form.sample_bytes();
        self.layers.resize_with(targets.len(), Slot::default);
        let mut layers = Vec::new();
        for (target, slot) in targets.into_iter().zip(&mut self.layers) {
            if frame.can_borrow() && target.len() == bytes {
                layers.push(frame.borrow_mut(target)?);
            } else {
                let layer = slot.output_buffer(frame.gpu(), bytes)?;
                frame.download(&layer, move |samples| deliver(samples, target));
                layers.push(layer);
            }
        }
        self.launcher
            .launch(&mut frame, &self.plan, (image, format), &layers)?;
        frame.finish()
    }
}

impl<T: FilterPixel> FilterInput for Image<T> {
    type Frame = FilterFrame<T>;

    fn apply(&self, filter: &mut Filter, result: &mut FilterFrame<T>) -> Result<(), FilterError> {
        let (size, bytes) = (self.size().check()?, cast_slice(self.pixels()));
        let targets = result.layers.fit(&filter.plan, size);
        let Some(gpu) = filter.device.gpu() else {
            reference::filter(&filter.plan, self, targets);
            return Ok(());
        };
        let mut frame = Frame::new(gpu);
        let image = if frame.can_borrow() {
            frame.borrow(bytes)?
        } else {
            let input = filter.input.input_buffer(gpu, bytes.len())?;
            frame.upload(&input, |target| copy(bytes, target));
            input
        };
        result.timings = filter.finish(frame, (&image, Format::of::<T>(size)), targets, copy)?;
        Ok(())
    }
}

impl FilterInput for RawImage<'_> {
    type Frame = CameraFrame;

    fn apply(&self, filter: &mut Filter, result: &mut CameraFrame) -> Result<(), FilterError> {
        let (size, source) = (self.size().check()?, filter.tone_mapper.source(*self, 1));
        match (&result, self.encoding().is_color()) {
            (CameraFrame::Grey(_), true) => *result = CameraFrame::Color(FilterFrame::default()),
            (CameraFrame::Color(_), false) => *result = CameraFrame::default(),
            _ => {}
        }
        let Some(gpu) = filter.device.gpu() else {
            return match result {
                CameraFrame::Grey(grey) => decode::<u8>(&source).apply(filter, grey),
                CameraFrame::Color(color) => decode(&source).map(rgb).apply(filter, color),
            };
        };
        let mut frame = Frame::new(gpu);
        let samples = filter.camera.upload(&mut frame, &source)?;
        match result {
            CameraFrame::Grey(grey) => {
                let image = filter.camera.grey(&mut frame, &source, &samples)?;
                let targets = grey.layers.fit(&filter.plan, size);
                grey.timings =
                    filter.finish(frame, (&image, Format::of::<u8>(size)), targets, copy)?;
            }
            CameraFrame::Color(color) => {
                let image = filter.camera.color(&mut frame, &source, &samples)?;
                let targets = color.layers.fit(&filter.plan, size);
                let deliver = match filter.plan.form {
                    Form::Float => copy_as_rgb::<f32>,
                    _ => copy_as_rgb::<u8>,
                };
                color.timings =
                    filter.finish(frame, (&image, Format::of::<Bgr0>(size)), targets, deliver)?;
            }
        }
        Ok(())
    }
}

impl FilterInput for OwnedImage {
    type Frame = CameraFrame;

    fn apply(&self, filter: &mut Filter, result: &mut CameraFrame) -> Result<(), FilterError> {
        self.raw().apply(filter, result)
    }
}

/// One core cannot move a large image as fast as a device filters it.
fn copy(source: &[u8], target: &mut [u8]) {
    const SHARE: usize = 8 << 20;
    let shares = target.par_chunks_mut(SHARE).zip(source.par_chunks(SHARE));
    shares.for_each(|(target, source)| target.copy_from_slice(source));
}

fn copy_as_rgb<Sample: Pod>(source: &[u8], target: &mut [u8]) {
    let pixels = cast_slice_mut(target).iter_mut().zip(cast_slice(source));
    pixels.for_each(|(target, &source)| *target = rgb::<Sample>(source));
}

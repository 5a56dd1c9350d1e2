//! Convolution, box blur and the difference of Gaussians.
//!
//! The arithmetic is float. For 8-bit input and weights whose magnitudes add up to 1, devices and
//! the twins agree within 0.01, so an 8-bit result differs by at most one level.

mod blur;
mod convolve;
mod frame;
mod grey;
mod pixel;
mod plan;
mod settings;
mod twin;
mod weights;

use std::path::PathBuf;

pub use frame::{FilterFrame, Layers};
pub(crate) use grey::GreyFilter;
pub use pixel::FilterPixel;
pub use settings::{FilterMode, FilterOutput, FilterSettings, FilterShape, NamedKernel};

use blur::Blurs;
use convolve::Convolution;
use plan::{Operation, Plan};

use crate::gpu::{Arg, Device, DeviceError, Gpu, HostBuffer, Plane, Timings};
use crate::image::{Image, ImageError, Size};
use crate::params::ParameterError;

/// Why a filter could not be set up or applied.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FilterError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The kernel file cannot be read, or holds no kernel.
    #[error("{}: {reason}", path.display())]
    KernelFile {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        reason: String,
    },
    /// The image is empty or too large.
    #[error(transparent)]
    Image(#[from] ImageError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

/// The size and pixel type that kernels and buffers are made for.
#[derive(Clone, Copy, PartialEq)]
struct Format {
    size: Size,
    channels: usize,
    /// A channel's type in OpenCL C.
    sample: &'static str,
    sample_bytes: usize,
}

impl Format {
    fn of<T: FilterPixel>(size: Size) -> Self {
        Self {
            size,
            channels: T::CHANNELS,
            sample: T::SAMPLE,
            sample_bytes: size_of::<T>() / T::CHANNELS,
        }
    }

    fn samples(self) -> usize {
        self.size.area() * self.channels
    }
}

enum Kernels {
    Convolution(Convolution),
    Blurs(Blurs),
}

/// Applies one filter to image after image.
pub struct Filter {
    device: Device,
    plan: Plan,
    kernels: Option<(Format, Kernels)>,
    input: Option<HostBuffer<u8>>,
    outputs: Vec<HostBuffer<u8>>,
}

impl Filter {
    /// Sets up a filter, reading its kernel file if it has one.
    ///
    /// # Errors
    /// If the settings or the kernel file are refused.
    pub fn new(device: &Device, settings: FilterSettings) -> Result<Self, FilterError> {
        Ok(Self {
            device: device.clone(),
            plan: Plan::new(&settings)?,
            kernels: None,
            input: None,
            outputs: Vec::new(),
        })
    }

    /// Changes the settings, and reads the kernel file again.
    ///
    /// # Errors
    /// As [`Filter::new`]; the old settings then stay in force.
    pub fn configure(&mut self, settings: FilterSettings) -> Result<(), FilterError> {
        let plan = Plan::new(&settings)?;
        if plan.operation != self.plan.operation {
            self.kernels = None;
        }
        self.plan = plan;
        Ok(())
    }

    /// Filters `image`. A value that is not finite spoils a blur well beyond its window.
    ///
    /// # Errors
    /// If the image is empty or too large, or the device fails.
    pub fn process<T: FilterPixel>(
        &mut self,
        image: &Image<T>,
    ) -> Result<FilterFrame<T>, FilterError> {
        let mut frame = FilterFrame::default();
        self.process_into(image, &mut frame)?;
        Ok(frame)
    }

    /// [`Filter::process`] into an earlier frame's memory. For a large image, fresh memory costs
    /// more than the filter.
    ///
    /// # Errors
    /// As [`Filter::process`]; `frame` then holds nothing of use.
    pub fn process_into<T: FilterPixel>(
        &mut self,
        image: &Image<T>,
        frame: &mut FilterFrame<T>,
    ) -> Result<(), FilterError> {
        let size = image.size().check()?;
        let Some(gpu) = self.device.gpu() else {
            return Ok(self.process_plane(Plane::Host(image.pixels()), size, frame)?);
        };
        let bytes: &[u8] = bytemuck::cast_slice(image.pixels());
        if gpu.works_in_place() {
            let (gpu, targets) = (gpu.clone(), &mut frame.layers.fit(&self.plan, size));
            let format = Format::of::<T>(size);
            frame.timings = gpu.run_in_place(bytes, targets, |image, layers| {
                self.launch(image, format, layers)
            })?;
            return Ok(());
        }
        let kept = self.input.take().filter(|input| input.len() == bytes.len());
        let mut input = kept.map_or_else(|| gpu.host_buffer(bytes.len()), Ok)?;
        input.write(|target| frame::copy(bytes, target))?;
        self.process_on_device(&input, size, frame)?;
        self.input = Some(input);
        Ok(())
    }

    /// [`Filter::process_into`] for pixels that are with the device already.
    pub(crate) fn process_plane<T: FilterPixel>(
        &mut self,
        image: Plane<'_, T>,
        size: Size,
        frame: &mut FilterFrame<T>,
    ) -> Result<(), DeviceError> {
        let (pixels, form) = match image {
            Plane::Device(buffer) => return self.process_on_device(buffer, size, frame),
            Plane::Host(pixels) => (pixels, self.plan.form),
        };
        let targets = frame.layers.fit(&self.plan, size);
        for (values, target) in twin::apply(&self.plan, pixels, size).iter().zip(targets) {
            twin::store(values, form, target);
        }
        frame.timings = Timings::default();
        Ok(())
    }

    fn process_on_device<T: FilterPixel>(
        &mut self,
        image: &dyn Arg,
        size: Size,
        frame: &mut FilterFrame<T>,
    ) -> Result<(), DeviceError> {
        let (gpu, format) = (self.gpu().clone(), Format::of::<T>(size));
        // Held here, the buffers are dropped with any request that a failure leaves open.
        let mut outputs = std::mem::take(&mut self.outputs);
        let bytes = format.samples() * self.plan.form.sample_bytes();
        outputs.retain(|output| output.len() == bytes);
        outputs.truncate(self.plan.layers());
        while outputs.len() < self.plan.layers() {
            outputs.push(gpu.host_buffer(bytes)?);
        }

        let targets: Vec<_> = outputs.iter().map(|output| output as &dyn Arg).collect();
        self.launch(image, format, &targets)?;
        outputs.iter_mut().try_for_each(HostBuffer::request)?;
        frame.timings = gpu.finish()?;
        for (output, target) in outputs.iter_mut().zip(frame.layers.fit(&self.plan, size)) {
            output.read(|bytes| frame::copy(bytes, target))?;
        }
        self.outputs = outputs;
        Ok(())
    }

    fn launch(
        &mut self,
        image: &dyn Arg,
        format: Format,
        layers: &[&dyn Arg],
    ) -> Result<(), DeviceError> {
        let kept = self.kernels.take().filter(|(known, _)| *known == format);
        let kernels = match (kept, &self.plan.operation) {
            (Some((_, kernels)), _) => kernels,
            (None, Operation::Convolve(weights)) => {
                Kernels::Convolution(Convolution::new(self.gpu(), weights, format)?)
            }
            (None, Operation::Blur { radii, passes }) => {
                Kernels::Blurs(Blurs::new(self.gpu(), radii, *passes, format)?)
            }
        };
        match &self.kernels.insert((format, kernels)).1 {
            Kernels::Convolution(convolution) => {
                convolution.launch(image, layers[0], self.plan.form)
            }
            Kernels::Blurs(blurs) => blurs.launch(image, layers, self.plan.form),
        }
    }

    fn gpu(&self) -> &Gpu {
        self.device.gpu().expect("the image is on it")
    }
}

#[cfg(test)]
mod tests;

//! Convolution, box blur and the difference of Gaussians.
//!
//! The arithmetic is float. For 8-bit input and weights whose magnitudes add up to 1, devices and
//! the twins agree within 0.01, so an 8-bit result differs by at most one level.

mod blur;
mod convolve;
mod pixel;
mod plan;
mod settings;
mod twin;
mod weights;

use std::path::PathBuf;

use bytemuck::Pod;

pub use pixel::FilterPixel;
pub use settings::{FilterMode, FilterOutput, FilterSettings, FilterShape, NamedKernel};

use blur::Blurs;
use convolve::Convolution;
use plan::{Form, Operation, Plan};

use crate::gpu::{Arg, Buffer, Device, DeviceError, Gpu, HostBuffer, Plane, Timings};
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

/// A filtered image.
#[non_exhaustive]
pub struct FilterFrame<T: FilterPixel> {
    /// The result: one image, or one for each difference of a stack.
    pub layers: Layers<T>,
    /// Where the time went.
    pub timings: Timings,
}

/// Images in the form that [`FilterSettings::output`] asks for.
pub enum Layers<T: FilterPixel> {
    /// Any 8-bit form.
    Bytes(Vec<Image<T::Bytes>>),
    /// The values themselves.
    Floats(Vec<Image<T::Floats>>),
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
        let size = image.size().check()?;
        let Some(gpu) = self.device.gpu() else {
            return self.process_plane(Plane::Host(image.pixels()), size);
        };
        let bytes: &[u8] = bytemuck::cast_slice(image.pixels());
        let kept = self.input.take().filter(|input| input.len() == bytes.len());
        let mut input = kept.map_or_else(|| gpu.host_buffer(bytes.len()), Ok)?;
        input.write(|target| target.copy_from_slice(bytes))?;
        let frame = self.process_on_device(&input, size);
        self.input = Some(input);
        frame
    }

    /// [`Filter::process`] for pixels that are with the device already.
    pub(crate) fn process_plane<T: FilterPixel>(
        &mut self,
        image: Plane<'_, T>,
        size: Size,
    ) -> Result<FilterFrame<T>, FilterError> {
        let pixels = match image {
            Plane::Device(buffer) => return self.process_on_device(buffer, size),
            Plane::Host(pixels) => pixels,
        };
        let results = twin::apply(&self.plan, pixels, size).into_iter();
        let layers = match self.plan.form {
            Form::Float => Layers::Floats(results.map(|layer| image_of(size, &layer)).collect()),
            form => {
                let bytes =
                    |layer: Vec<f32>| layer.into_iter().map(|v| twin::to_byte(v, form)).collect();
                Layers::Bytes(
                    results
                        .map(bytes)
                        .map(|layer: Vec<u8>| image_of(size, &layer))
                        .collect(),
                )
            }
        };
        let timings = Timings::default();
        Ok(FilterFrame { layers, timings })
    }

    fn process_on_device<T: FilterPixel>(
        &mut self,
        image: &dyn Arg,
        size: Size,
    ) -> Result<FilterFrame<T>, FilterError> {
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
        let timings = gpu.finish()?;
        let layers = match self.plan.form {
            Form::Float => Layers::Floats(read(&mut outputs, size)?),
            _ => Layers::Bytes(read(&mut outputs, size)?),
        };
        self.outputs = outputs;
        Ok(FilterFrame { layers, timings })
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

/// A filter from grey to grey that stays with the device: a step of another pipeline.
pub(crate) struct GreyFilter(Filter);

impl GreyFilter {
    /// A kernel that takes away most of the brightness gives signed results, and they are put
    /// around 128 like a difference of Gaussians.
    pub(crate) fn new(
        device: &Device,
        mode: FilterMode,
        shape: FilterShape,
    ) -> Result<Self, FilterError> {
        let settings = FilterSettings {
            mode,
            shape,
            ..FilterSettings::default()
        };
        let mut filter = Filter::new(device, settings)?;
        if matches!(&filter.plan.operation, Operation::Convolve(weights) if weights.gain().abs() < 0.1)
        {
            filter.plan.form = Form::Offset;
        }
        Ok(Self(filter))
    }

    pub(crate) fn launch(
        &mut self,
        image: &Buffer<u8>,
        size: Size,
        out: &Buffer<u8>,
    ) -> Result<(), DeviceError> {
        self.0.launch(image, Format::of::<u8>(size), &[out])
    }

    pub(crate) fn twin(&self, image: &[u8], size: Size, out: &mut [u8]) {
        for (pixel, &value) in out
            .iter_mut()
            .zip(&twin::apply(&self.0.plan, image, size)[0])
        {
            *pixel = twin::to_byte(value, self.0.plan.form);
        }
    }
}

fn image_of<S: Pod, P: Pod>(size: Size, samples: &[S]) -> Image<P> {
    Image::copied(size, bytemuck::cast_slice(samples))
}

fn read<P: Pod>(outputs: &mut [HostBuffer<u8>], size: Size) -> Result<Vec<Image<P>>, DeviceError> {
    outputs
        .iter_mut()
        .map(|output| output.read(|bytes| image_of(size, bytes)))
        .collect()
}

#[cfg(test)]
mod tests;

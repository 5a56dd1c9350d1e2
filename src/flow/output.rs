//! Takes the wanted outputs from the device to the host.

use bytemuck::Pod;

use super::{FlowFrame, FlowOutputs, kernels};
use crate::gpu::{Buffer, DeviceError, Gpu, HostBuffer, Kernel};
use crate::image::{Image, Rgb, Size};

/// An output image, which takes no memory until it is first wanted.
pub(super) struct Lazy<T> {
    gpu: Gpu,
    size: Size,
    buffer: Option<HostBuffer<T>>,
}

impl<T: Pod> Lazy<T> {
    pub(super) fn new(gpu: &Gpu, size: Size) -> Self {
        let (gpu, buffer) = (gpu.clone(), None);
        Self { gpu, size, buffer }
    }

    pub(super) fn get(&mut self) -> Result<&mut HostBuffer<T>, DeviceError> {
        let kept = self.buffer.take();
        let buffer = kept.map_or_else(|| self.gpu.host_buffer(self.size.area()), Ok)?;
        Ok(self.buffer.insert(buffer))
    }

    pub(super) fn read(&mut self) -> Result<Image<T>, DeviceError> {
        let size = self.size;
        self.get()?.read(|pixels| Image::copied(size, pixels))
    }
}

pub(super) struct Readback {
    interleave: Kernel,
    paint: Kernel,
    flow: Lazy<[f32; 2]>,
    color: Lazy<Rgb>,
}

impl Readback {
    pub(super) fn new(gpu: &Gpu, size: Size) -> Result<Self, DeviceError> {
        let program = kernels::program(gpu)?;
        Ok(Self {
            interleave: program.kernel("flow_interleave")?,
            paint: program.kernel("flow_color")?,
            flow: Lazy::new(gpu, size),
            color: Lazy::new(gpu, size),
        })
    }

    pub(super) fn request(
        &mut self,
        flow: &Buffer<f32>,
        wanted: FlowOutputs,
        color_scale: f32,
    ) -> Result<(), DeviceError> {
        let area = self.flow.size.area();
        let grid = |kernel: &Kernel, bytes| kernel.cover([area, 1], [256, 1]).moving(bytes * area);
        if wanted.flow {
            let (kernel, output) = (&self.interleave, self.flow.get()?);
            kernel.launch(grid(kernel, 16), &[flow, output, &(area as i32)])?;
            output.request()?;
        }
        if wanted.color {
            let (kernel, output) = (&self.paint, self.color.get()?);
            kernel.launch(
                grid(kernel, 11),
                &[flow, output, &(area as i32), &color_scale],
            )?;
            output.request()?;
        }
        Ok(())
    }

    pub(super) fn read(&mut self, wanted: FlowOutputs) -> Result<FlowFrame, DeviceError> {
        Ok(FlowFrame {
            flow: wanted.flow.then(|| self.flow.read()).transpose()?,
            color: wanted.color.then(|| self.color.read()).transpose()?,
            ..FlowFrame::default()
        })
    }
}

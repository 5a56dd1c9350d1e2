//! Takes the wanted outputs from the device to the host.

use super::{FlowFrame, FlowOutputs, kernels};
use crate::gpu::{Buffer, DeviceError, Gpu, Kernel, Output};
use crate::image::{Rgb, Size};

pub(super) struct Readback {
    gpu: Gpu,
    size: Size,
    interleave: Kernel,
    paint: Kernel,
    flow: Output<[f32; 2]>,
    color: Output<Rgb>,
}

impl Readback {
    pub(super) fn new(gpu: &Gpu, size: Size) -> Result<Self, DeviceError> {
        let program = kernels::program(gpu)?;
        Ok(Self {
            gpu: gpu.clone(),
            size,
            interleave: program.kernel("flow_interleave")?,
            paint: program.kernel("flow_color")?,
            flow: Output::default(),
            color: Output::default(),
        })
    }

    pub(super) fn request(
        &mut self,
        flow: &Buffer<f32>,
        wanted: FlowOutputs,
        color_scale: f32,
    ) -> Result<(), DeviceError> {
        let [vectors, color] = [FlowOutputs::FLOW, FlowOutputs::COLOR].map(|o| wanted.contains(o));
        self.flow.provide(&self.gpu, self.size, vectors)?;
        self.color.provide(&self.gpu, self.size, color)?;
        let (area, count) = (self.size.area(), self.size.area() as i32);
        let grid = |kernel: &Kernel, bytes| kernel.cover([area, 1], [256, 1]).moving(bytes * area);
        if vectors {
            self.interleave
                .launch(grid(&self.interleave, 16), &[flow, &self.flow, &count])?;
        }
        if color {
            self.paint.launch(
                grid(&self.paint, 11),
                &[flow, &self.color, &count, &color_scale],
            )?;
        }
        self.flow.request()?;
        self.color.request()
    }

    pub(super) fn collect(&mut self) -> Result<FlowFrame, DeviceError> {
        Ok(FlowFrame {
            flow: self.flow.collect()?,
            color: self.color.collect()?,
            ..FlowFrame::default()
        })
    }
}

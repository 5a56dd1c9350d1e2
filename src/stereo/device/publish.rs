//! Launches the last stage, and brings its wanted images to the host.

use bytemuck::Pod;

use super::planes::Planes;
use super::refine::{Masks, Refiner};
use crate::gpu::{Buffer, DeviceError, Gpu, HostBuffer, Kernel, Plane};
use crate::image::{Image, Rgb, Size};
use crate::stereo::Outputs;
use crate::stereo::engine::{Demand, Maps};
use crate::stereo::plan::shrunk;
use crate::stereo::readout::{Reading, Readout};

pub(super) struct Publisher {
    gpu: Gpu,
    size: Size,
    publish: Kernel,
    by_disparity: Buffer<Reading>,
    by_score: Buffer<[f32; 2]>,
    memories: Option<Buffer<u32>>,
    remembered: bool,
    disparity: Output<f32>,
    depth: Output<f32>,
    error: Output<f32>,
    confidence: Output<f32>,
    status: Output<u8>,
    measured: Output<u8>,
    color: Output<Rgb>,
}

/// An image whose buffer is made when it is first wanted.
#[derive(Default)]
struct Output<T> {
    buffer: Option<HostBuffer<T>>,
    written: bool,
    fetched: bool,
}

impl Publisher {
    pub(super) fn new(gpu: &Gpu, planes: &Planes, refiner: &Refiner) -> Result<Self, DeviceError> {
        Ok(Self {
            gpu: gpu.clone(),
            size: planes.shape.upright,
            publish: refiner.program.kernel("publish")?,
            by_disparity: gpu.buffer(16 * planes.shape.range)?,
            by_score: gpu.buffer(256)?,
            memories: None,
            remembered: false,
            disparity: Output::default(),
            depth: Output::default(),
            error: Output::default(),
            confidence: Output::default(),
            status: Output::default(),
            measured: Output::default(),
            color: Output::default(),
        })
    }

    pub(super) fn set_up(&mut self, readout: &Readout) -> Result<(), DeviceError> {
        self.remembered = false;
        self.memories = readout
            .temporal
            .then(|| self.gpu.buffer(self.size.area()))
            .transpose()?;
        self.by_disparity.overwrite(&readout.by_disparity)?;
        self.by_score.overwrite(&readout.by_score)
    }

    pub(super) fn provide(
        &mut self,
        Demand { outputs, planes }: Demand,
    ) -> Result<(), DeviceError> {
        let (gpu, size) = (&self.gpu, self.size);
        let wanted = |any| outputs.intersects(any);
        self.disparity
            .provide(gpu, size, wanted(Outputs::DISPARITY), false)?;
        self.depth
            .provide(gpu, size, wanted(Outputs::DEPTH), planes)?;
        self.error
            .provide(gpu, size, wanted(Outputs::DEPTH_ERROR), false)?;
        self.confidence
            .provide(gpu, size, wanted(Outputs::CONFIDENCE), false)?;
        self.status
            .provide(gpu, size, wanted(Outputs::STATUS | Outputs::COUNTS), false)?;
        self.measured.provide(gpu, size, false, planes)?;
        self.color
            .provide(gpu, size, wanted(Outputs::DISPARITY_COLOR), false)
    }

    pub(super) fn publish(
        &mut self,
        p: &Planes,
        readout: &Readout,
        grey: &Buffer<u8>,
        masks: Masks<'_>,
    ) -> Result<(), DeviceError> {
        let (origin, pitch) = (p.origin() as i32, p.pitch as i32);
        let walk = if p.shape.vertical {
            [origin, pitch, 1, 0]
        } else {
            [origin, 1, pitch, 0]
        };
        let [least, greatest] = readout.disparities;
        let gates = [readout.min_score, least, greatest, self.remembered.into()];
        let floats =
            [&self.disparity, &self.depth, &self.error, &self.confidence].map(Output::target);
        let (status, measured, color) = (
            self.status.target(),
            self.measured.target(),
            self.color.target(),
        );
        let traffic = p.each_point(4)
            + (p.shape.stride() - 1) * self.size.area()
            + floats
                .iter()
                .flatten()
                .map(|buffer| buffer.bytes())
                .sum::<usize>()
            + [status, measured]
                .iter()
                .flatten()
                .map(|buffer| buffer.bytes())
                .sum::<usize>()
            + color.map_or(0, Buffer::bytes)
            + self
                .memories
                .as_ref()
                .map_or(0, |memories| 2 * memories.bytes());
        self.publish.launch(
            self.publish
                .per_pixel(shrunk(self.size, p.shape.stride()))
                .moving(traffic),
            &[
                &p.estimates,
                grey,
                &masks.own,
                &masks.outside[0],
                &self.by_disparity,
                &self.by_score,
                &self.memories.as_ref(),
                &floats[0],
                &floats[1],
                &floats[2],
                &floats[3],
                &status,
                &measured,
                &color,
                &self.size,
                &walk,
                &gates,
                &readout.max_error,
            ],
        )?;
        self.remembered = true;
        Ok(())
    }

    pub(super) fn depth_planes(&self) -> (Plane<'_, f32>, Plane<'_, u8>) {
        let (depth, measured) = self
            .depth
            .target()
            .zip(self.measured.target())
            .expect("the planes were demanded");
        (Plane::Device(depth), Plane::Device(measured))
    }

    pub(super) fn request(&mut self) -> Result<(), DeviceError> {
        for output in [
            &mut self.disparity,
            &mut self.depth,
            &mut self.error,
            &mut self.confidence,
        ] {
            output.request()?;
        }
        self.status.request()?;
        self.color.request()
    }

    pub(super) fn collect(&mut self) -> Result<Maps, DeviceError> {
        Ok(Maps {
            disparity: self.disparity.collect(self.size)?,
            color: self.color.collect(self.size)?,
            confidence: self.confidence.collect(self.size)?,
            status: self.status.collect(self.size)?,
            depth: self.depth.collect(self.size)?,
            depth_error: self.error.collect(self.size)?,
            verdicts: Vec::new(),
        })
    }
}

impl<T: Pod> Output<T> {
    fn provide(
        &mut self,
        gpu: &Gpu,
        size: Size,
        for_host: bool,
        for_device: bool,
    ) -> Result<(), DeviceError> {
        (self.fetched, self.written) = (for_host, for_host || for_device);
        if self.written && self.buffer.is_none() {
            self.buffer = Some(gpu.host_buffer(size.area())?);
        }
        Ok(())
    }

    fn target(&self) -> Option<&Buffer<T>> {
        self.buffer.as_deref().filter(|_| self.written)
    }

    fn request(&mut self) -> Result<(), DeviceError> {
        self.buffer
            .as_mut()
            .filter(|_| self.fetched)
            .map_or(Ok(()), HostBuffer::request)
    }

    fn collect(&mut self, size: Size) -> Result<Option<Image<T>>, DeviceError> {
        let buffer = self.buffer.as_mut().filter(|_| self.fetched);
        buffer
            .map(|buffer| buffer.read(|pixels| Image::copied(size, pixels)))
            .transpose()
    }
}

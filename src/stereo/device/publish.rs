//! Launches the last stage, and brings its wanted images to the host.

use super::planes::Planes;
use super::refine::{Masks, Refiner};
use crate::gpu::{Buffer, DeviceError, Footprint, Gpu, Kernel, Output, Plane, Reach};
use crate::image::{Rgb, Size};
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

impl Publisher {
    pub(super) fn footprint(size: Size, Demand { outputs, planes }: Demand) -> Footprint {
        let bytes = [
            (planes || outputs.contains(Outputs::DEPTH), 4),
            (planes, 1),
            (outputs.contains(Outputs::DISPARITY), 4),
            (outputs.contains(Outputs::DEPTH_ERROR), 4),
            (outputs.contains(Outputs::CONFIDENCE), 4),
            (outputs.intersects(Outputs::STATUS | Outputs::COUNTS), 1),
            (outputs.contains(Outputs::DISPARITY_COLOR), 3),
        ];
        let each = bytes.map(|(wanted, bytes)| usize::from(wanted) * bytes * size.area());
        Footprint {
            device: 0,
            transferred: each.iter().sum(),
            largest: each.into_iter().fold(0, usize::max),
        }
    }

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
        let for_later_stages = Reach::Device.only_if(planes);
        let depth = Reach::Host
            .only_if(wanted(Outputs::DEPTH))
            .max(for_later_stages);
        self.depth.provide_to(gpu, size, depth)?;
        self.measured.provide_to(gpu, size, for_later_stages)?;
        self.disparity
            .provide(gpu, size, wanted(Outputs::DISPARITY))?;
        self.error
            .provide(gpu, size, wanted(Outputs::DEPTH_ERROR))?;
        self.confidence
            .provide(gpu, size, wanted(Outputs::CONFIDENCE))?;
        self.status
            .provide(gpu, size, wanted(Outputs::STATUS | Outputs::COUNTS))?;
        self.color
            .provide(gpu, size, wanted(Outputs::DISPARITY_COLOR))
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
        let floats = [&self.disparity, &self.depth, &self.error, &self.confidence];
        let written = floats.map(Output::bytes).iter().sum::<usize>()
            + self.status.bytes()
            + self.measured.bytes()
            + self.color.bytes();
        let remembered = self.memories.as_ref().map_or(0, Buffer::bytes);
        let greys = (p.shape.stride() - 1) * self.size.area();
        let traffic = p.each_point(4) + greys + 2 * remembered + written;
        self.publish.launch(
            self.publish
                .by_columns(shrunk(self.size, p.shape.stride()))
                .moving(traffic),
            &[
                &p.estimates,
                grey,
                &masks.own,
                &masks.outside[0],
                &self.by_disparity,
                &self.by_score,
                &self.memories.as_ref(),
                &self.disparity,
                &self.depth,
                &self.error,
                &self.confidence,
                &self.status,
                &self.measured,
                &self.color,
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
            disparity: self.disparity.collect()?,
            color: self.color.collect()?,
            confidence: self.confidence.collect()?,
            status: self.status.collect()?,
            depth: self.depth.collect()?,
            depth_error: self.error.collect()?,
            verdicts: Vec::new(),
        })
    }
}

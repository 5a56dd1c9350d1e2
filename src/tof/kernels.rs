//! Launches `kernels/tof`, and keeps the tables and buffers.

use std::f64::consts::LOG2_E;

use super::model::{self, FREQUENCIES, GREY_GAIN, KERNEL_VARIANCE, RADIUS};
use super::{Job, TofFrame, TofOutputs, TofSettings, View, density, packet};
use crate::cloud::{CloudInput, Projector};
use crate::gpu::{
    Buffer, Defines, DeviceError, Gpu, HostBuffer, Kernel, Output, Plane, Profile, source,
};
use crate::image::{Image, Size};

/// Zeros around each plane: more than [`RADIUS`], and rows stay aligned for vectors.
const BORDER: usize = 8;

pub(super) struct Kernels {
    gpu: Gpu,
    /// Pixels for each work-item.
    lanes: usize,
    demodulate: Kernel,
    unwrap_phases: Kernel,
    vote: Kernel,
    candidates: Buffer<[f32; 4]>,
    nearness: Buffer<f32>,
    memory: Option<Memory>,
}

/// All that depends on the sensor. The kernels' headers give the layouts.
struct Memory {
    phasors: Buffer<f32>,
    geometry: Buffer<f32>,
    packet: HostBuffer<u8>,
    signal: Buffer<f32>,
    saturated: Buffer<u8>,
    voters: Buffer<f32>,
    color: Buffer<[u8; 4]>,
    ir: Output<u16>,
    depth: HostBuffer<f32>,
    confidence: Output<f32>,
}

impl Kernels {
    pub(super) fn new(gpu: &Gpu, settings: &TofSettings) -> Result<Self, DeviceError> {
        let lanes = if gpu.profile() == Profile::Cpu { 8 } else { 1 };
        let candidates = Vec::from_iter(model::candidates().into_iter().map(|wraps| {
            let [a, b, c] = [0, 1, 2].map(|f| f32::from(FREQUENCIES[f].period * wraps[f]));
            [
                a - b,
                a - c,
                b - c,
                f32::from(wraps.iter().sum::<u8>()) / 3.0,
            ]
        }));
        let nearness = Vec::from_iter((-RADIUS..=RADIUS).map(|at| model::nearness(at) as f32));
        let float = |value: f64| format!("{value:?}f");
        let defines = Defines::default()
            .with("LANES", lanes)
            .with("HYPOTHESES", settings.hypotheses)
            .with("CANDIDATES", candidates.len())
            .with("RADIUS", RADIUS)
            .with("BORDER", BORDER)
            .with("GREY_GAIN", float(GREY_GAIN))
            .with(
                "PHASE_SCALE",
                float((LOG2_E / (2.0 * KERNEL_VARIANCE)).sqrt()),
            );
        let source = source!(
            "common.cl",
            "tof/lanes.cl",
            "tof/demodulate.cl",
            "tof/unwrap.cl",
            "tof/vote.cl"
        );
        let program = gpu.program(source, &defines)?;
        Ok(Self {
            gpu: gpu.clone(),
            lanes,
            demodulate: program.kernel("demodulate")?,
            unwrap_phases: program.kernel("unwrap_phases")?,
            vote: program.kernel("vote")?,
            candidates: gpu.buffer_from(&candidates)?,
            nearness: gpu.buffer_from(&nearness)?,
            memory: None,
        })
    }

    /// The next packet brings new tables.
    pub(super) fn forget_sensor(&mut self) {
        self.memory = None;
    }

    /// Runs the stages and `projector`, whose outputs are then ready to be collected.
    pub(super) fn decode(
        &mut self,
        job: Job<'_>,
        projector: &mut Projector,
    ) -> Result<TofFrame, DeviceError> {
        // A frame that fails may leave buffers mapped, so only a whole one hands them on.
        let mut memory = match self.memory.take() {
            Some(memory) => memory,
            None => Memory::new(&self.gpu, job.view, job.settings.hypotheses)?,
        };
        let (size, wants) = (job.view.sensor.size(), |output| job.wanted.contains(output));
        memory.ir.provide(&self.gpu, size, wants(TofOutputs::IR))?;
        memory
            .confidence
            .provide(&self.gpu, size, wants(TofOutputs::CONFIDENCE))?;
        let upload = |bytes: &mut [u8]| bytes.copy_from_slice(&job.packet[..bytes.len()]);
        memory.packet.write(upload)?;
        self.demodulate(job, &memory)?;
        if job.wanted.need_depth() {
            self.unwrap_and_vote(job, &memory)?;
            let colored = job.wanted.need_color(job.settings);
            let input = CloudInput {
                depth: Plane::Device(&memory.depth),
                measured: None,
                color: colored.then_some(Plane::Device(&memory.color)),
            };
            let outputs = job.wanted.of_projector();
            projector.submit(&job.settings.cloud, &job.view.rays, input, outputs)?;
        }
        let frame = memory.read_back(&self.gpu, job)?;
        self.memory = Some(memory);
        Ok(frame)
    }

    fn demodulate(&self, job: Job<'_>, memory: &Memory) -> Result<(), DeviceError> {
        let size = job.view.sensor.size();
        let color = job.wanted.need_color(job.settings).then_some(&memory.color);
        let per_pixel = 6 * 4 + 6 * 4 + 1 + color.map_or(0, |_| 4);
        let traffic = memory.packet.bytes() + memory.ir.bytes() + per_pixel * size.area();
        self.demodulate.launch(
            self.demodulate.per_pixel(self.items(size)).moving(traffic),
            &[
                &memory.packet,
                &memory.phasors,
                &size,
                &i32::from(job.settings.exact_reference),
                &memory.signal,
                &memory.saturated,
                &memory.ir,
                &color,
            ],
        )
    }

    fn unwrap_and_vote(&self, job: Job<'_>, memory: &Memory) -> Result<(), DeviceError> {
        let (settings, size) = (job.settings, job.view.sensor.size());
        let voter = 2 * 4 * settings.hypotheses;
        let grid = self.unwrap_phases.per_pixel(self.items(size));
        self.unwrap_phases.launch(
            grid.moving((6 * 4 + 1 + voter) * size.area()),
            &[
                &memory.signal,
                &memory.saturated,
                &self.candidates,
                &size,
                &i32::from(settings.bilateral),
                &(settings.max_phase() as f32),
                &memory.voters,
            ],
        )?;
        let traffic = (voter + 2 * 4 + 4) * size.area() + memory.confidence.bytes();
        self.vote.launch(
            self.vote.per_pixel(self.items(size)).moving(traffic),
            &[
                &memory.voters,
                &self.nearness,
                &memory.geometry,
                &size,
                &(settings.min_confidence as f32),
                &settings.limits().map(|metres| metres as f32),
                &i32::from(settings.limit_before_parallax()),
                &memory.depth,
                &memory.confidence,
            ],
        )
    }

    fn items(&self, size: Size) -> Size {
        Size::new(size.width / self.lanes, size.height)
    }
}

impl Memory {
    fn new(gpu: &Gpu, view: &View, hypotheses: usize) -> Result<Self, DeviceError> {
        let (sensor, size) = (&view.sensor, view.sensor.size());
        // Two images, one after the other, from a pair of values for each of the sensor's pixels.
        let images = |pair: &dyn Fn((usize, usize)) -> [f64; 2]| {
            let pairs = Image::from_fn(size, |x, y| pair(sensor.pixel(view.mirrored, (x, y))));
            [0, 1]
                .map(|half| pairs.map(|pair| pair[half] as f32).into_pixels())
                .concat()
        };
        let phasors = [0, 1, 2].map(|frequency| {
            images(&|pixel| {
                let (sin, cos) = sensor.phase_offset(frequency, pixel).sin_cos();
                [cos, sin].map(|part| FREQUENCIES[frequency].gain * part)
            })
        });
        let plane = (size.width + 2 * BORDER) * (size.height + 2 * BORDER);
        Ok(Self {
            phasors: gpu.buffer_from(&phasors.concat())?,
            geometry: gpu.buffer_from(&images(&|pixel| model::depth_scale(sensor.ray(pixel))))?,
            // Nine sub-images, and the word into which the last code's read reaches.
            packet: gpu.host_buffer(packet::length(size) / 10 * 9 + 4)?,
            signal: gpu.buffer_from(&vec![0.0; 6 * plane])?,
            saturated: gpu.buffer(size.area())?,
            voters: gpu.buffer_from(&vec![0.0; 2 * hypotheses * plane])?,
            color: gpu.buffer(size.area())?,
            ir: Output::default(),
            depth: gpu.host_buffer(size.area())?,
            confidence: Output::default(),
        })
    }

    fn read_back(&mut self, gpu: &Gpu, job: Job<'_>) -> Result<TofFrame, DeviceError> {
        let (size, wanted) = (job.view.sensor.size(), job.wanted);
        self.ir.request()?;
        self.confidence.request()?;
        if wanted.need_depth() {
            self.depth.request()?;
        }
        let mut frame = TofFrame {
            timings: gpu.finish()?,
            ir: self.ir.collect()?,
            confidence: self.confidence.collect()?,
            ..TofFrame::default()
        };
        if wanted.need_depth() {
            self.depth.read(|pixels| {
                frame.density = Some(density(pixels));
                frame.depth = wanted
                    .contains(TofOutputs::DEPTH)
                    .then(|| Image::copied(size, pixels));
            })?;
        }
        Ok(frame)
    }
}

//! Launches `kernels/tof`, and keeps the tables and buffers.

use std::f64::consts::LOG2_E;

use super::frame::{Capture, View, density};
use super::model::{self, FREQUENCIES, GREY_GAIN, KERNEL_VARIANCE, RADIUS};
use super::{TofFrame, TofOutputs, TofSettings, packet};
use crate::depth::DepthView;
use crate::gpu::{
    Arg, Buffer, Defines, Frame, Gpu, Grid, OnDevice, Program, Result, Slot, args, source,
};
use crate::image::{Bgr0, Image, Pool, Size};

/// Zeros around each plane: more than [`RADIUS`], and rows stay aligned for vectors.
const BORDER: usize = 8;
/// Pixels that a CPU's work-item takes.
const CPU_LANES: usize = 8;

pub(super) fn program(gpu: &Gpu, settings: &TofSettings) -> Result<Program> {
    let float = |value: f64| format!("{value:?}f");
    let phase_scale = (LOG2_E / (2.0 * KERNEL_VARIANCE)).sqrt();
    let defines = Defines::default()
        .with("LANES", gpu.lanes(CPU_LANES))
        .with("HYPOTHESES", settings.hypotheses)
        .with("CANDIDATES", model::candidates().len())
        .with("RADIUS", RADIUS)
        .with("BORDER", BORDER)
        .with("GREY_GAIN", float(GREY_GAIN))
        .with("PHASE_SCALE", float(phase_scale));
    let source = source!(
        "lanes.cl",
        "tof/planes.cl",
        "tof/demodulate.cl",
        "tof/unwrap.cl",
        "tof/vote.cl"
    );
    gpu.program(source, &defines)
}

/// Of the costliest stage, the vote.
const INSTRUCTIONS_PER_PIXEL: usize = 4000;

/// For one sensor. The kernels' headers give the layouts.
pub(super) struct DeviceTof {
    program: Program,
    size: Size,
    candidates: Buffer<[f32; 4]>,
    nearness: Buffer<f32>,
    phasors: Buffer<f32>,
    geometry: Buffer<f32>,
    rays: Buffer<[f32; 2]>,
    packet: Buffer<u8>,
    signal: Buffer<f32>,
    saturated: Buffer<u8>,
    voters: Buffer<f32>,
    color: Buffer<Bgr0>,
    depth: Buffer<f32>,
    depth_pool: Pool<f32>,
    ir: Slot<u16>,
    confidence: Slot<f32>,
}

impl DeviceTof {
    pub(super) fn new(gpu: &Gpu, view: &View, settings: &TofSettings) -> Result<Self> {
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
            program: program(gpu, settings)?,
            size,
            candidates: gpu.buffer_from(&candidates)?,
            nearness: gpu.buffer_from(&nearness)?,
            rays: gpu.buffer_from(sensor.rays(view.mirrored).pixels())?,
            phasors: gpu.buffer_from(&phasors.concat())?,
            geometry: gpu.buffer_from(&images(&|pixel| model::depth_scale(sensor.ray(pixel))))?,
            // Nine sub-images, and the word into which the last code's read reaches.
            packet: gpu.input_buffer(packet::length(size) / 10 * 9 + 4)?,
            signal: gpu.buffer_from(&vec![0.0; 6 * plane])?,
            saturated: gpu.buffer(size.area())?,
            voters: gpu.buffer_from(&vec![0.0; 2 * settings.hypotheses * plane])?,
            color: gpu.buffer(size.area())?,
            depth: gpu.output_buffer(size.area())?,
            depth_pool: Pool::default(),
            ir: Slot::default(),
            confidence: Slot::default(),
        })
    }

    /// Queues the stages, and returns the depth if that is needed.
    pub(super) fn decode<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        capture: Capture<'_>,
        result: &'a mut TofFrame,
    ) -> Result<Option<DepthView<OnDevice>>> {
        let (size, wants) = (self.size, |output| capture.wanted.contains(output));
        let is_wanted = wants(TofOutputs::IR);
        let ir = self.ir.output(frame, is_wanted, size, &mut result.ir)?;
        let (is_wanted, image) = (wants(TofOutputs::CONFIDENCE), &mut result.confidence);
        let confidence = self.confidence.output(frame, is_wanted, size, image)?;
        let color = capture.needs_color.then(|| self.color.clone());
        frame.upload(&self.packet, |bytes| {
            bytes.copy_from_slice(&capture.packet[..bytes.len()])
        });
        let (s, area) = (capture.settings, size.area());
        let lanes = frame.gpu().lanes(CPU_LANES);
        let grid = Grid::per_pixel(Size::new(size.width / lanes, size.height));
        let mut launch = |name, traffic, args: &[&dyn Arg]| {
            let grid = grid
                .moving(traffic)
                .computing(INSTRUCTIONS_PER_PIXEL * area);
            frame.launch(&self.program, name, grid, args)
        };
        let extras = ir.as_ref().map_or(0, |_| 2) + color.as_ref().map_or(0, |_| 4);
        let traffic = self.packet.bytes() + (6 * 4 + 6 * 4 + 1 + extras) * area;
        let args = args! {
            self.packet, self.phasors, size, s.exact_reference,
            self.signal, self.saturated, ir, color
        };
        launch("demodulate", traffic, &args);
        if !capture.needs_depth {
            return Ok(None);
        }

        let voters = 2 * 4 * s.hypotheses;
        let args = args! {
            self.signal, self.saturated, self.candidates, size, s.bilateral, s.max_phase() as f32,
            self.voters
        };
        launch("unwrap_phases", (6 * 4 + 1 + voters) * area, &args);

        let bytes = voters + 2 * 4 + 4 + confidence.as_ref().map_or(0, |_| 4);
        let args = args! {
            self.voters, self.nearness, self.geometry, size, s.min_confidence as f32,
            s.limits().map(|metres| metres as f32), s.limit_before_parallax(),
            self.depth, confidence
        };
        launch("vote", bytes * area, &args);
        frame.download(&self.depth, |depth| result.density = Some(density(depth)));
        if wants(TofOutputs::DEPTH) {
            frame.download_image(&self.depth, size, &self.depth_pool, &mut result.depth);
        }
        Ok(Some(DepthView {
            rays: Some(self.rays.clone()),
            saturated: Some(self.saturated.clone()),
            color,
            ..capture.depth_view(self.depth.clone())
        }))
    }
}

//! The stages on an OpenCL device.

use std::mem::swap;

use super::relaxer::{Relaxer, System, TILE, WholeWarps};
use super::schedule::{Schedule, Stage};
use super::settings::Level;
use super::{FlowFrame, FlowOutputs, constants};
use crate::gpu::{
    Arg, Buffer, DeviceError, Frame, Gpu, Kernel, KernelSet, Profile, Program, Slot, source,
};
use crate::image::{Rgb, Size};

/// Pixels that a CPU's work-item computes.
pub(super) const CPU_LANES: usize = 8;

pub(super) fn program(gpu: &Gpu) -> Result<Program, DeviceError> {
    let source = source!(
        "common.cl",
        "lanes.cl",
        "flow/planes.cl",
        "flow/pyramid.cl",
        "flow/seed.cl",
        "flow/linearise.cl",
        "flow/relax.cl",
        "flow/tile.cl",
        "flow/median.cl",
        "flow/textbook.cl",
        "flow/output.cl",
    );
    let defines = constants::defines().with("LANES", gpu.lanes(CPU_LANES));
    let defines = defines.flag("WHOLE_WARPS", gpu.profile() == Profile::Discrete);
    gpu.program(source, &defines.with("TILE", TILE))
}

/// Launches a kernel that follows `flow/planes.cl`. `planes` counts the float planes of `size` that
/// are read or written.
pub(super) fn launch(
    frame: &mut Frame,
    kernel: &Kernel,
    size: Size,
    planes: usize,
    arguments: &[&dyn Arg],
) {
    let lanes = frame.gpu().lanes(CPU_LANES);
    let group = if lanes == 1 { [32, 4] } else { [16, 4] };
    let grid = kernel.cover([size.width.div_ceil(lanes), size.height], group);
    frame.launch(kernel, grid.moving(4 * planes * size.area()), arguments);
}

/// One level of one frame.
struct Layer {
    grey: Buffer<f32>,
    /// Absent on a level without warps.
    texture: Option<Buffer<f32>>,
}

/// The kernels, and the buffers for one pyramid's shape.
pub(super) struct DeviceFlow {
    kernels: KernelSet,
    relaxer: Relaxer,
    whole_warps: Option<WholeWarps>,
    size: Size,
    first: Vec<Layer>,
    second: Vec<Layer>,
    system: System,
    flow: Buffer<f32>,
    spare: Buffer<f32>,
    last: Buffer<f32>,
    vectors: Slot<[f32; 2]>,
    color: Slot<Rgb>,
}

impl DeviceFlow {
    pub(super) fn new(gpu: &Gpu, levels: &[Level]) -> Result<Self, DeviceError> {
        let (program, size) = (program(gpu)?, levels[0].size);
        let pair = || gpu.buffer(2 * size.area());
        let layer = |level: &Level| {
            let plane = || gpu.buffer(level.size.area());
            Ok(Layer {
                grey: plane()?,
                texture: (level.warps > 0).then(plane).transpose()?,
            })
        };
        let pyramid = || levels.iter().map(layer).collect::<Result<_, DeviceError>>();
        Ok(Self {
            kernels: program.kernels(&[
                "flow_grey",
                "flow_soften",
                "flow_layer",
                "flow_enlarge",
                "flow_adopt",
                "flow_linearise",
                "flow_median",
                "flow_textbook_derivatives",
                "flow_textbook_iterate",
                "flow_interleave",
                "flow_color",
            ])?,
            relaxer: Relaxer::new(gpu, &program, size)?,
            whole_warps: WholeWarps::new(gpu, &program)?,
            size,
            first: pyramid()?,
            second: pyramid()?,
            system: System {
                diagonal: pair()?,
                cross: gpu.buffer(size.area())?,
                pull: pair()?,
                links: pair()?,
            },
            flow: pair()?,
            spare: pair()?,
            last: pair()?,
            vectors: Slot::default(),
            color: Slot::default(),
        })
    }

    /// The plane of u, then that of v.
    pub(super) fn flow(&self) -> &Buffer<f32> {
        &self.flow
    }

    /// The first and the second frame.
    pub(super) fn greys(&self) -> [&Buffer<f32>; 2] {
        [&self.first[0].grey, &self.second[0].grey]
    }

    /// Makes `grey` the second frame, the second the first, and the current flow the last.
    pub(super) fn solve(&mut self, frame: &mut Frame, grey: &Buffer<u8>, schedule: &Schedule) {
        swap(&mut self.first, &mut self.second);
        swap(&mut self.flow, &mut self.last);
        self.build_pyramid(frame, grey, schedule);
        for (level, stage) in &schedule.stages {
            self.run(frame, level, *stage);
        }
    }

    pub(super) fn read_back<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        wanted: FlowOutputs,
        color_scale: f32,
        result: &'a mut FlowFrame,
    ) -> Result<(), DeviceError> {
        let (size, count) = (self.size, self.size.area() as i32);
        let grid = |kernel: &Kernel, bytes| {
            kernel
                .cover([size.area(), 1], [256, 1])
                .moving(bytes * size.area())
        };
        if let Some(vectors) = self.vectors.output(
            frame,
            wanted.contains(FlowOutputs::FLOW),
            size,
            &mut result.flow,
        )? {
            let kernel = &self.kernels["flow_interleave"];
            frame.launch(kernel, grid(kernel, 16), &[&self.flow, &vectors, &count]);
        }
        if let Some(color) = self.color.output(
            frame,
            wanted.contains(FlowOutputs::COLOR),
            size,
            &mut result.color,
        )? {
            let kernel = &self.kernels["flow_color"];
            frame.launch(
                kernel,
                grid(kernel, 11),
                &[&self.flow, &color, &count, &color_scale],
            );
        }
        Ok(())
    }

    fn build_pyramid(&self, frame: &mut Frame, grey: &Buffer<u8>, schedule: &Schedule) {
        let (size, finest, to_float) =
            (self.size, &self.second[0].grey, &self.kernels["flow_grey"]);
        let sharp = if schedule.soften { &self.spare } else { finest };
        frame.launch(
            to_float,
            to_float.per_pixel(size).moving(5 * size.area()),
            &[grey, sharp, &size],
        );
        if schedule.soften {
            launch(
                frame,
                &self.kernels["flow_soften"],
                size,
                2,
                &[sharp, finest, &size],
            );
        }
        for (&Level { index, size, .. }, layer) in schedule.levels.iter().zip(&self.second) {
            let coarse = self.second.get(index + 1).map(|layer| &layer.grey);
            let arguments: [&dyn Arg; 4] = [&layer.grey, &size, &layer.texture, &coarse];
            launch(frame, &self.kernels["flow_layer"], size, 2, &arguments);
        }
    }

    /// Each stage writes the spare buffer, which then becomes the current flow.
    fn run(&mut self, frame: &mut Frame, level: &Level, stage: Stage) {
        let (
            Level { index, size, .. },
            Self {
                flow, spare, last, ..
            },
        ) = (*level, &*self);
        let (first, second) = (&self.first[index].grey, &self.second[index].grey);
        let (gradient, change) = (&self.system.diagonal, &self.system.cross);
        let mut run = |name, planes, arguments: &[&dyn Arg]| {
            launch(frame, &self.kernels[name], size, planes, arguments)
        };
        match stage {
            Stage::Enlarge { above } => run(
                "flow_enlarge",
                3,
                &[&above.map(|_| flow), &above.unwrap_or(size), spare, &size],
            ),
            Stage::Adopt { warm } => {
                let scale = warm.unwrap_or(0.0) / (1 << index) as f32;
                let warm: [&dyn Arg; 4] =
                    [&warm.map(|_| last), &self.size, &(index as i32), &scale];
                run(
                    "flow_adopt",
                    8,
                    &[&[first as &dyn Arg, second, flow, spare, &size], &warm[..]].concat(),
                );
            }
            Stage::Warp { count, iterations } => return self.warp(frame, level, count, iterations),
            Stage::Median => run("flow_median", 4, &[flow, spare, &size]),
            Stage::TextbookDerivatives { warm } => {
                let (last, scale) = (warm.map(|_| last), warm.unwrap_or(0.0));
                run(
                    "flow_textbook_derivatives",
                    9,
                    &[first, second, &size, gradient, change, &last, &scale, spare],
                );
            }
            Stage::TextbookIterate { alpha } => run(
                "flow_textbook_iterate",
                7,
                &[gradient, change, &size, &alpha, flow, spare],
            ),
        }
        swap(&mut self.flow, &mut self.spare);
    }

    fn warp(&mut self, frame: &mut Frame, level: &Level, count: usize, iterations: usize) {
        let (first, second) = (&self.first[level.index], &self.second[level.index]);
        let images: [&dyn Arg; 5] = [
            &first.grey,
            &first.texture,
            &second.texture,
            &level.size,
            &level.smoothness,
        ];
        let (system, flow, spare) = (&self.system, &mut self.flow, &mut self.spare);
        if let Some(whole) = &self.whole_warps
            && WholeWarps::suit(iterations)
        {
            return whole.run(frame, &images, level.size, count, iterations, [flow, spare]);
        }
        for _ in 0..count {
            let rest: [&dyn Arg; 5] = [
                flow,
                &system.diagonal,
                &system.cross,
                &system.pull,
                &system.links,
            ];
            launch(
                frame,
                &self.kernels["flow_linearise"],
                level.size,
                12,
                &[images, rest].concat(),
            );
            self.relaxer
                .relax(frame, system, level.size, iterations, [flow, spare]);
        }
    }
}

//! The stages on an OpenCL device.

use std::mem::swap;

use super::relaxer::{Relaxer, System, TILE, TILE_ITERATIONS, can_warp_in_tiles, warp_in_tiles};
use super::schedule::{Schedule, Stage};
use super::settings::Level;
use super::{FlowFrame, FlowOutputs, constants};
use crate::gpu::{Arg, Buffer, Frame, Gpu, Grid, Profile, Program, Result, Slot, args, source};
use crate::image::{Rgb, Size};

/// Pixels that a CPU's work-item computes.
pub(super) const CPU_LANES: usize = 8;

pub(super) fn program(gpu: &Gpu) -> Result<Program> {
    let source = source!(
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

/// The split of `flow/planes.cl`. `planes` counts the float planes that are read or written.
pub(super) fn by_lanes(gpu: &Gpu, size: Size, planes: usize) -> Grid {
    let lanes = gpu.lanes(CPU_LANES);
    let group = if lanes == 1 { [32, 4] } else { [16, 4] };
    Grid::cover([size.width.div_ceil(lanes), size.height], group).moving(4 * planes * size.area())
}

/// One level of one frame.
struct Layer {
    grey: Buffer<f32>,
    /// Absent on a level without warps.
    texture: Option<Buffer<f32>>,
}

/// The kernels, and the buffers for one pyramid's shape.
pub(super) struct DeviceFlow {
    program: Program,
    relaxer: Relaxer,
    warps_in_tiles: bool,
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
    pub(super) fn new(gpu: &Gpu, levels: &[Level]) -> Result<Self> {
        let (program, size) = (program(gpu)?, levels[0].size);
        let pair = || gpu.buffer(2 * size.area());
        let layer = |level: &Level| {
            let plane = || gpu.buffer(level.size.area());
            Ok(Layer {
                grey: plane()?,
                texture: (level.warps > 0).then(plane).transpose()?,
            })
        };
        let pyramid = || levels.iter().map(layer).collect::<Result<_>>();
        Ok(Self {
            relaxer: Relaxer::new(gpu, &program, size)?,
            warps_in_tiles: can_warp_in_tiles(gpu, &program)?,
            program,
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
    ) -> Result<()> {
        let (size, count, wants) = (self.size, self.size.area(), |one| wanted.contains(one));
        let (flow, color) = (wants(FlowOutputs::FLOW), wants(FlowOutputs::COLOR));
        if let Some(vectors) = self.vectors.output(frame, flow, size, &mut result.flow)? {
            let grid = Grid::linear(count).moving(16 * count);
            let args = args! { self.flow, vectors, count };
            frame.launch(&self.program, "flow_interleave", grid, &args);
        }
        if let Some(color) = self.color.output(frame, color, size, &mut result.color)? {
            let grid = Grid::linear(count).moving(11 * count);
            let args = args! { self.flow, color, count, color_scale };
            frame.launch(&self.program, "flow_color", grid, &args);
        }
        Ok(())
    }

    fn build_pyramid(&self, frame: &mut Frame, grey: &Buffer<u8>, schedule: &Schedule) {
        let (program, size, finest) = (&self.program, self.size, &self.second[0].grey);
        let sharp = if schedule.soften { &self.spare } else { finest };
        let grid = Grid::per_pixel(size).moving(5 * size.area());
        frame.launch(program, "flow_grey", grid, &args![grey, sharp, size]);
        if schedule.soften {
            let grid = by_lanes(frame.gpu(), size, 2);
            frame.launch(program, "flow_soften", grid, &args![sharp, finest, size]);
        }
        for (&Level { index, size, .. }, layer) in schedule.levels.iter().zip(&self.second) {
            let coarse = self.second.get(index + 1).map(|layer| &layer.grey);
            let args = args! { layer.grey, size, layer.texture, coarse };
            frame.launch(program, "flow_layer", by_lanes(frame.gpu(), size, 2), &args);
        }
    }

    /// Each stage writes the spare buffer, which then becomes the current flow.
    fn run(&mut self, frame: &mut Frame, level: &Level, stage: Stage) {
        let Level { index, size, .. } = *level;
        let (flow, spare, last) = (&self.flow, &self.spare, &self.last);
        let greys = [&self.first[index].grey, &self.second[index].grey];
        let derivatives = [&self.system.diagonal, &self.system.cross];
        let mut run = |name, planes, args: &[&dyn Arg]| {
            let grid = by_lanes(frame.gpu(), size, planes);
            frame.launch(&self.program, name, grid, args)
        };
        match stage {
            Stage::Enlarge { above } => {
                let args = args! { above.map(|_| flow), above.unwrap_or(size), spare, size };
                run("flow_enlarge", 3, &args)
            }
            Stage::Adopt { warm } => {
                let last = warm.map(|_| last);
                let scale = warm.unwrap_or(0.0) / (1 << index) as f32;
                let args = args! { greys, flow, spare, size, last, self.size, index, scale };
                run("flow_adopt", 8, &args)
            }
            Stage::Warp { count, iterations } => return self.warp(frame, level, count, iterations),
            Stage::Median => run("flow_median", 4, &args![flow, spare, size]),
            Stage::TextbookDerivatives { warm } => {
                let (last, scale) = (warm.map(|_| last), warm.unwrap_or(0.0));
                let args = args! { greys, size, derivatives, last, scale, spare };
                run("flow_textbook_derivatives", 9, &args)
            }
            Stage::TextbookIterate { alpha } => {
                let args = args! { derivatives, size, alpha, flow, spare };
                run("flow_textbook_iterate", 7, &args)
            }
        }
        swap(&mut self.flow, &mut self.spare);
    }

    fn warp(&mut self, frame: &mut Frame, level: &Level, count: usize, iterations: usize) {
        let (first, second) = (&self.first[level.index], &self.second[level.index]);
        let (program, size, system) = (&self.program, level.size, self.system.planes());
        let images = args! { first.grey, first.texture, second.texture, size, level.smoothness };
        let (flow, spare) = (&mut self.flow, &mut self.spare);
        if self.warps_in_tiles && iterations <= TILE_ITERATIONS {
            let work = (size, count, iterations);
            return warp_in_tiles(frame, program, &images, work, [flow, spare]);
        }
        for _ in 0..count {
            let grid = by_lanes(frame.gpu(), size, 12);
            let args = args! { images, *flow, system };
            frame.launch(program, "flow_linearise", grid, &args);
            let work = (size, iterations);
            self.relaxer
                .relax(frame, program, &system, work, [flow, spare]);
        }
    }
}

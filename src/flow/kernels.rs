//! The stages on an OpenCL device.

use std::mem::swap;

use super::algorithm::{self, Queued, Stages};
use super::relaxer::{Relaxer, System, TILE, WholeWarps};
use super::settings::Level;
use crate::gpu::{Arg, Buffer, DeviceError, Gpu, Kernel, Plane, Profile, Program, source};
use crate::image::Size;

/// Pixels that one work-item computes.
pub(super) fn lanes(gpu: &Gpu) -> usize {
    if gpu.profile() == Profile::Cpu { 8 } else { 1 }
}

pub(super) fn program(gpu: &Gpu) -> Result<Program, DeviceError> {
    let source = source!(
        "common.cl",
        "flow/lanes.cl",
        "flow/pyramid.cl",
        "flow/seed.cl",
        "flow/linearise.cl",
        "flow/relax.cl",
        "flow/tile.cl",
        "flow/median.cl",
        "flow/textbook.cl",
        "flow/output.cl",
    );
    let defines = algorithm::constants().with("LANES", lanes(gpu));
    let defines = defines.flag("WHOLE_WARPS", gpu.profile() == Profile::Discrete);
    gpu.program(source, &defines.with("TILE", TILE))
}

/// A kernel that follows `lanes.cl`.
pub(super) struct LaneKernel {
    kernel: Kernel,
    lanes: usize,
}

impl LaneKernel {
    pub(super) fn new(
        gpu: &Gpu,
        program: &Program,
        name: &'static str,
    ) -> Result<Self, DeviceError> {
        let (kernel, lanes) = (program.kernel(name)?, lanes(gpu));
        Ok(Self { kernel, lanes })
    }

    /// `planes` counts the float planes of `size` that are read or written.
    pub(super) fn launch(&self, size: Size, planes: usize, arguments: &[&dyn Arg]) -> Queued {
        let items = [size.width.div_ceil(self.lanes), size.height];
        let group = if self.lanes == 1 { [32, 4] } else { [16, 4] };
        let grid = self.kernel.cover(items, group);
        self.kernel
            .launch(grid.moving(4 * planes * size.area()), arguments)
    }
}

/// One level of one frame.
struct Layer {
    grey: Buffer<f32>,
    /// Absent on a level without warps.
    texture: Option<Buffer<f32>>,
}

/// The kernels, and the buffers for one pyramid's shape.
pub(super) struct Kernels {
    grey: Kernel,
    soften: LaneKernel,
    layer: LaneKernel,
    enlarge: LaneKernel,
    adopt: LaneKernel,
    linearise: LaneKernel,
    relaxer: Relaxer,
    whole_warps: Option<WholeWarps>,
    median: LaneKernel,
    textbook_derivatives: LaneKernel,
    textbook_iterate: LaneKernel,
    size: Size,
    first: Vec<Layer>,
    second: Vec<Layer>,
    system: System,
    flow: Buffer<f32>,
    spare: Buffer<f32>,
    last: Buffer<f32>,
}

impl Kernels {
    pub(super) fn new(gpu: &Gpu, levels: &[Level]) -> Result<Self, DeviceError> {
        let (program, size) = (program(gpu)?, levels[0].size);
        let kernel = |name| LaneKernel::new(gpu, &program, name);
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
            grey: program.kernel("flow_grey")?,
            soften: kernel("flow_soften")?,
            layer: kernel("flow_layer")?,
            enlarge: kernel("flow_enlarge")?,
            adopt: kernel("flow_adopt")?,
            linearise: kernel("flow_linearise")?,
            relaxer: Relaxer::new(gpu, &program, size)?,
            whole_warps: WholeWarps::new(gpu, &program)?,
            median: kernel("flow_median")?,
            textbook_derivatives: kernel("flow_textbook_derivatives")?,
            textbook_iterate: kernel("flow_textbook_iterate")?,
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

    /// Makes what was just written to the spare buffer the current flow.
    fn advance(&mut self) -> Queued {
        swap(&mut self.flow, &mut self.spare);
        Ok(())
    }
}

impl Stages for Kernels {
    fn push_frame(&mut self, grey: Plane<'_, u8>, levels: &[Level], soften: bool) -> Queued {
        swap(&mut self.first, &mut self.second);
        swap(&mut self.flow, &mut self.last);
        let (size, finest) = (self.size, &self.second[0].grey);
        let sharp = if soften { &self.spare } else { finest };
        let grid = self.grey.per_pixel(size).moving(5 * size.area());
        self.grey.launch(grid, &[grey.on_device(), sharp, &size])?;
        if soften {
            self.soften.launch(size, 2, &[sharp, finest, &size])?;
        }
        for (&Level { index, size, .. }, layer) in levels.iter().zip(&self.second) {
            let coarse = self.second.get(index + 1).map(|layer| &layer.grey);
            let arguments: [&dyn Arg; 4] = [&layer.grey, &size, &layer.texture.as_ref(), &coarse];
            self.layer.launch(size, 2, &arguments)?;
        }
        Ok(())
    }

    fn enlarge(&mut self, above: Option<&Level>, &Level { size, .. }: &Level) -> Queued {
        let coarse = above.map(|_| &self.flow);
        let coarse_size = above.map_or(size, |level| level.size);
        self.enlarge
            .launch(size, 3, &[&coarse, &coarse_size, &self.spare, &size])?;
        self.advance()
    }

    fn adopt(&mut self, &Level { index, size, .. }: &Level, warm: Option<f32>) -> Queued {
        self.adopt.launch(
            size,
            8,
            &[
                &self.first[index].grey,
                &self.second[index].grey,
                &self.flow,
                &self.spare,
                &size,
                &warm.map(|_| &self.last),
                &self.size,
                &(index as i32),
                &(warm.unwrap_or(0.0) / (1 << index) as f32),
            ],
        )?;
        self.advance()
    }

    fn warp(&mut self, level: &Level, count: usize, iterations: usize) -> Queued {
        let (first, second) = (&self.first[level.index], &self.second[level.index]);
        let images: [&dyn Arg; 5] = [
            &first.grey,
            &first.texture.as_ref(),
            &second.texture.as_ref(),
            &level.size,
            &level.smoothness,
        ];
        let (system, flow, spare) = (&self.system, &mut self.flow, &mut self.spare);
        if let Some(whole) = self
            .whole_warps
            .as_ref()
            .filter(|_| WholeWarps::suit(iterations))
        {
            return whole.run(&images, level.size, count, iterations, [flow, spare]);
        }
        for _ in 0..count {
            let rest: [&dyn Arg; 5] = [
                flow,
                &system.diagonal,
                &system.cross,
                &system.pull,
                &system.links,
            ];
            self.linearise
                .launch(level.size, 12, &[images, rest].concat())?;
            self.relaxer
                .relax(system, level.size, iterations, [flow, spare])?;
        }
        Ok(())
    }

    fn median(&mut self, &Level { size, .. }: &Level) -> Queued {
        self.median
            .launch(size, 4, &[&self.flow, &self.spare, &size])?;
        self.advance()
    }

    fn textbook_derivatives(&mut self, &Level { size, .. }: &Level, warm: Option<f32>) -> Queued {
        self.textbook_derivatives.launch(
            size,
            9,
            &[
                &self.first[0].grey,
                &self.second[0].grey,
                &size,
                &self.system.diagonal,
                &self.system.cross,
                &warm.map(|_| &self.last),
                &warm.unwrap_or(0.0),
                &self.flow,
            ],
        )
    }

    fn textbook_iterate(&mut self, &Level { size, .. }: &Level, alpha: f32) -> Queued {
        let (gradient, change) = (&self.system.diagonal, &self.system.cross);
        self.textbook_iterate.launch(
            size,
            7,
            &[gradient, change, &size, &alpha, &self.flow, &self.spare],
        )?;
        self.advance()
    }
}

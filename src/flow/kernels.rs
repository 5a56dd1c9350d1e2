//! The stages on an OpenCL device.

use std::mem::swap;

use super::algorithm::{self, Queued, Stages};
use super::relaxer::{Relaxer, System, TILE};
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
        "flow/median.cl",
        "flow/textbook.cl",
        "flow/output.cl",
    );
    let defines = algorithm::constants().with("LANES", lanes(gpu));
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
    halve: LaneKernel,
    texture: LaneKernel,
    enlarge: LaneKernel,
    adopt: LaneKernel,
    linearise: LaneKernel,
    relaxer: Relaxer,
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
            halve: kernel("flow_halve")?,
            texture: kernel("flow_texture")?,
            enlarge: kernel("flow_enlarge")?,
            adopt: kernel("flow_adopt")?,
            linearise: kernel("flow_linearise")?,
            relaxer: Relaxer::new(gpu, &program, size)?,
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
            if let Some(finer) = index.checked_sub(1) {
                let (fine, fine_size) = (&self.second[finer].grey, &levels[finer].size);
                self.halve
                    .launch(size, 5, &[fine, fine_size, &layer.grey, &size])?;
            }
            if let Some(texture) = &layer.texture {
                self.texture
                    .launch(size, 2, &[&layer.grey, texture, &size])?;
            }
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

    fn linearise(&mut self, level: &Level) -> Queued {
        let (first, second) = (&self.first[level.index], &self.second[level.index]);
        self.linearise.launch(
            level.size,
            12,
            &[
                &first.grey,
                &first.texture.as_ref(),
                &second.texture.as_ref(),
                &self.flow,
                &level.size,
                &level.smoothness,
                &self.system.diagonal,
                &self.system.cross,
                &self.system.pull,
                &self.system.links,
            ],
        )
    }

    fn relax(&mut self, &Level { size, .. }: &Level, iterations: usize) -> Queued {
        let flows = [&mut self.flow, &mut self.spare];
        self.relaxer.relax(&self.system, size, iterations, flows)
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

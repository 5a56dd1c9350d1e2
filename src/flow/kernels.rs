//! The stages on an OpenCL device.

use std::mem::swap;

use super::algorithm::{self, Queued, Stages};
use super::settings::Level;
use crate::gpu::{Arg, Buffer, DeviceError, Gpu, Grid, Kernel, Plane, Profile, Program, source};
use crate::image::Size;

/// The side of `flow_relax_tile`'s tile, and its work-group.
const TILE: usize = 32;
const TILE_GROUP: [usize; 2] = [TILE, TILE / 4];
/// More iterations a launch would leave under a quarter of a tile unspoilt.
const TILE_ITERATIONS: usize = 8;

/// Pixels that one work-item computes.
pub(super) fn lanes(gpu: &Gpu) -> usize {
    if gpu.profile() == Profile::Cpu { 8 } else { 1 }
}

pub(super) fn program(gpu: &Gpu) -> Result<Program, DeviceError> {
    let source = source!(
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

/// The linear system of `linearise.cl`. Like the flows, it has room for the finest level and
/// serves them all.
struct System {
    diagonal: Buffer<f32>,
    cross: Buffer<f32>,
    pull: Buffer<f32>,
    links: Buffer<f32>,
}

/// `flow_relax_tile`, and the two more flows that it passes from launch to launch.
struct Tiled {
    kernel: Kernel,
    older: [Buffer<f32>; 2],
}

/// The kernels, and the buffers for one pyramid's shape.
pub(super) struct Kernels {
    grey: Kernel,
    halve: LaneKernel,
    texture: LaneKernel,
    enlarge: LaneKernel,
    adopt: LaneKernel,
    linearise: LaneKernel,
    relax: LaneKernel,
    /// Absent on a CPU, and where groups are too small for a tile.
    tiled: Option<Tiled>,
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
        let mut tiled = None;
        if lanes(gpu) == 1 {
            let kernel = program.kernel("flow_relax_tile")?;
            if kernel.max_group() >= TILE_GROUP[0] * TILE_GROUP[1] {
                let older = [pair()?, pair()?];
                tiled = Some(Tiled { kernel, older });
            }
        }
        Ok(Self {
            grey: program.kernel("flow_grey")?,
            halve: kernel("flow_halve")?,
            texture: kernel("flow_texture")?,
            enlarge: kernel("flow_enlarge")?,
            adopt: kernel("flow_adopt")?,
            linearise: kernel("flow_linearise")?,
            relax: kernel("flow_relax")?,
            tiled,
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

    fn relax_in_tiles(&mut self, size: Size, iterations: usize) -> Queued {
        let Some(Tiled { kernel, older }) = &mut self.tiled else {
            unreachable!("the caller checks");
        };
        let one_tile = size.width.max(size.height) <= TILE;
        let launches = if one_tile {
            1
        } else {
            iterations.div_ceil(TILE_ITERATIONS)
        };
        for launch in 0..launches {
            let [first, end] = [launch, launch + 1].map(|n| n * iterations / launches);
            let halo = if one_tile { 0 } else { end - first };
            let groups = [size.width, size.height].map(|side| side.div_ceil(TILE - 2 * halo));
            let traffic = 4 * (11 * groups[0] * groups[1] * TILE * TILE + 4 * size.area());
            let System {
                diagonal,
                cross,
                pull,
                links,
            } = &self.system;
            kernel.launch(
                Grid::of_groups(groups, TILE_GROUP).moving(traffic),
                &[
                    diagonal,
                    cross,
                    pull,
                    links,
                    &size,
                    &(first as i32),
                    &(end as i32),
                    &(halo as i32),
                    &self.flow,
                    if first == 0 { &self.flow } else { &older[0] },
                    &self.spare,
                    &(end < iterations).then_some(&older[1]),
                ],
            )?;
            older.swap(0, 1);
            swap(&mut self.flow, &mut self.spare);
        }
        Ok(())
    }
}

impl Stages for Kernels {
    fn push_frame(&mut self, grey: Plane<'_, u8>, levels: &[Level]) -> Queued {
        swap(&mut self.first, &mut self.second);
        swap(&mut self.flow, &mut self.last);
        let grid = self.grey.per_pixel(self.size).moving(5 * self.size.area());
        self.grey
            .launch(grid, &[grey.on_device(), &self.second[0].grey, &self.size])?;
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
        if self.tiled.is_some() {
            return self.relax_in_tiles(size, iterations);
        }
        for iteration in 0..iterations as i32 {
            let System {
                diagonal,
                cross,
                pull,
                links,
            } = &self.system;
            let (flow, next) = (&self.flow, &self.spare);
            let older = if iteration == 0 { flow } else { next };
            self.relax.launch(
                size,
                13,
                &[
                    diagonal, cross, pull, links, &size, &iteration, flow, older, next,
                ],
            )?;
            self.advance()?;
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

//! Runs the iterations, which are most of the flow's work, in the way that suits the device.

use std::mem::swap;
use std::ops::Range;

use super::algorithm::Queued;
use crate::gpu::{Arg, Buffer, DeviceError, Gpu, Grid, Kernel, Profile, Program};
use crate::image::Size;

/// The side of `flow_relax_tile`'s tile, and its work-group.
pub(super) const TILE: usize = 32;
const TILE_GROUP: [usize; 2] = [TILE, TILE / 4];
/// More iterations a launch would leave under a quarter of a tile unspoilt.
const TILE_ITERATIONS: usize = 8;
/// More iterations a sweep would keep more rows in flight than a core's cache holds.
const BAND_ITERATIONS: usize = 12;
/// A band of fewer pixels is not worth waking a core for.
const BAND_PIXELS: usize = 2048;
/// A pixel's bytes in the system and in two flows.
const BYTES_READ: usize = 44;

/// The linear system of `linearise.cl`. Like the flows, it has room for the finest level and
/// serves them all.
pub(super) struct System {
    pub(super) diagonal: Buffer<f32>,
    pub(super) cross: Buffer<f32>,
    pub(super) pull: Buffer<f32>,
    pub(super) links: Buffer<f32>,
}

enum Strategy {
    /// On a CPU with this many cores.
    Bands(usize),
    /// On a GPU, with the two more flows that pass from launch to launch.
    Tiles([Buffer<f32>; 2]),
    /// Where groups are too small for a tile.
    OneByOne,
}

pub(super) struct Relaxer {
    kernel: Kernel,
    strategy: Strategy,
}

impl Relaxer {
    /// For levels up to `size`.
    pub(super) fn new(gpu: &Gpu, program: &Program, size: Size) -> Result<Self, DeviceError> {
        let fits = |tile: Kernel| tile.max_group() >= TILE_GROUP[0] * TILE_GROUP[1];
        let pair = || gpu.buffer(2 * size.area());
        let (name, strategy) = if gpu.profile() == Profile::Cpu {
            ("flow_relax_band", Strategy::Bands(gpu.info().compute_units))
        } else if fits(program.kernel("flow_relax_tile")?) {
            ("flow_relax_tile", Strategy::Tiles([pair()?, pair()?]))
        } else {
            ("flow_relax", Strategy::OneByOne)
        };
        let kernel = program.kernel(name)?;
        Ok(Self { kernel, strategy })
    }

    /// Iterates on `flow`, and leaves the result there.
    pub(super) fn relax(
        &mut self,
        system: &System,
        size: Size,
        iterations: usize,
        [flow, spare]: [&mut Buffer<f32>; 2],
    ) -> Queued {
        let planes: [&dyn Arg; 5] = [
            &system.diagonal,
            &system.cross,
            &system.pull,
            &system.links,
            &size,
        ];
        let launch = |grid, rest: &[&dyn Arg]| self.kernel.launch(grid, &[&planes, rest].concat());
        match &mut self.strategy {
            Strategy::Bands(cores) => {
                for run in runs(iterations, BAND_ITERATIONS) {
                    let most = (size.height / (2 * run.len())).min(size.area() / BAND_PIXELS);
                    let rows = size.height / most.min(2 * *cores).max(1);
                    let (bands, first, end) =
                        (size.height / rows, run.start as i32, run.end as i32);
                    for (seams, traffic) in [(0, (BYTES_READ + 16) * size.area()), (1, 0)] {
                        let grid = Grid::of_groups([bands - seams, 1], [1, 1]).moving(traffic);
                        launch(
                            grid,
                            &[&first, &end, &(rows as i32), &(seams as i32), flow, spare],
                        )?;
                    }
                    if run.len() % 2 == 1 {
                        swap(flow, spare);
                    }
                }
            }
            Strategy::Tiles(older) => {
                let one_tile = size.width.max(size.height) <= TILE;
                for run in runs(
                    iterations,
                    if one_tile {
                        iterations
                    } else {
                        TILE_ITERATIONS
                    },
                ) {
                    let halo = if one_tile { 0 } else { run.len() };
                    let groups =
                        [size.width, size.height].map(|side| side.div_ceil(TILE - 2 * halo));
                    let traffic =
                        BYTES_READ * groups[0] * groups[1] * TILE * TILE + 16 * size.area();
                    launch(
                        Grid::of_groups(groups, TILE_GROUP).moving(traffic),
                        &[
                            &(run.start as i32),
                            &(run.end as i32),
                            &(halo as i32),
                            flow,
                            if run.start == 0 { &*flow } else { &older[0] },
                            spare,
                            &(run.end < iterations).then_some(&older[1]),
                        ],
                    )?;
                    older.swap(0, 1);
                    swap(flow, spare);
                }
            }
            Strategy::OneByOne => {
                let grid = self
                    .kernel
                    .per_pixel(size)
                    .moving((BYTES_READ + 8) * size.area());
                for iteration in 0..iterations as i32 {
                    launch(grid, &[&iteration, flow, spare])?;
                    swap(flow, spare);
                }
            }
        }
        Ok(())
    }
}

/// `0..iterations` in the fewest, and most even, runs of at most `longest`.
fn runs(iterations: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let count = iterations.div_ceil(longest);
    (0..count).map(move |run| run * iterations / count..(run + 1) * iterations / count)
}

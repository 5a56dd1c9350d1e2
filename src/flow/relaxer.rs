//! Runs the iterations, which are most of the flow's work, in the way that suits the device.

use std::mem::swap;
use std::ops::Range;

use crate::gpu::{Arg, Buffer, DeviceError, Frame, Gpu, Grid, Kernel, Profile, Program};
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
        let pair = || gpu.buffer(2 * size.area());
        let (name, strategy) = if gpu.profile() == Profile::Cpu {
            ("flow_relax_band", Strategy::Bands(gpu.info().compute_units))
        } else if holds_a_tile(&program.kernel("flow_relax_tile")?) {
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
        frame: &mut Frame,
        system: &System,
        size: Size,
        iterations: usize,
        [flow, spare]: [&mut Buffer<f32>; 2],
    ) {
        let planes: [&dyn Arg; 5] = [
            &system.diagonal,
            &system.cross,
            &system.pull,
            &system.links,
            &size,
        ];
        let mut launch =
            |grid, rest: &[&dyn Arg]| frame.launch(&self.kernel, grid, &[&planes, rest].concat());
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
                        );
                    }
                    if run.len() % 2 == 1 {
                        swap(flow, spare);
                    }
                }
            }
            Strategy::Tiles(older) => {
                let longest = if is_one_tile(size) {
                    iterations
                } else {
                    TILE_ITERATIONS
                };
                for run in runs(iterations, longest) {
                    let (grid, halo) = tiles(size, run.len(), BYTES_READ);
                    launch(
                        grid,
                        &[
                            &(run.start as i32),
                            &(run.end as i32),
                            &halo,
                            flow,
                            if run.start == 0 { &*flow } else { &older[0] },
                            spare,
                            &(run.end < iterations).then_some(&older[1]),
                        ],
                    );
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
                    launch(grid, &[&iteration, flow, spare]);
                    swap(flow, spare);
                }
            }
        }
    }
}

/// `flow_warp_tile`, which stores no system and so takes half the launches.
pub(super) struct WholeWarps(Kernel);

impl WholeWarps {
    /// `None` but on a discrete GPU: a small one lacks the registers, and the time for the overlaps.
    pub(super) fn new(gpu: &Gpu, program: &Program) -> Result<Option<Self>, DeviceError> {
        let kernel = (gpu.profile() == Profile::Discrete).then(|| program.kernel("flow_warp_tile"));
        Ok(kernel.transpose()?.filter(holds_a_tile).map(Self))
    }

    /// Whether one launch can do so many iterations.
    pub(super) fn suit(iterations: usize) -> bool {
        iterations <= TILE_ITERATIONS
    }

    /// `images` are the kernel's first arguments. Leaves the result in `flow`.
    pub(super) fn run(
        &self,
        frame: &mut Frame,
        images: &[&dyn Arg],
        size: Size,
        warps: usize,
        iterations: usize,
        [flow, spare]: [&mut Buffer<f32>; 2],
    ) {
        let (grid, halo) = tiles(size, iterations, 5 * size_of::<f32>());
        for run in runs(warps, if is_one_tile(size) { warps } else { 1 }) {
            let rest: [&dyn Arg; 5] = [
                &(run.len() as i32),
                &(iterations as i32),
                &halo,
                flow,
                spare,
            ];
            frame.launch(&self.0, grid, &[images, &rest].concat());
            swap(flow, spare);
        }
    }
}

fn holds_a_tile(kernel: &Kernel) -> bool {
    kernel.max_group() >= TILE_GROUP[0] * TILE_GROUP[1]
}

fn is_one_tile(size: Size) -> bool {
    size.width.max(size.height) <= TILE
}

/// The tiles that cover a level, each reading `bytes` a pixel, and their halo.
fn tiles(size: Size, iterations: usize, bytes: usize) -> (Grid, i32) {
    let halo = if is_one_tile(size) { 0 } else { iterations };
    let groups = [size.width, size.height].map(|side| side.div_ceil(TILE - 2 * halo));
    let traffic = bytes * groups[0] * groups[1] * TILE * TILE + 8 * size.area();
    (
        Grid::of_groups(groups, TILE_GROUP).moving(traffic),
        halo as i32,
    )
}

/// `0..total` in the fewest, and most even, runs of at most `longest`.
fn runs(total: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let count = total.div_ceil(longest);
    (0..count).map(move |run| run * total / count..(run + 1) * total / count)
}

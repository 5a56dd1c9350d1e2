//! Runs the iterations, which are most of the flow's work, in the way that suits the device.

use std::mem::swap;
use std::ops::Range;

use crate::gpu::{Arg, Buffer, Frame, Gpu, Grid, Profile, Program, Result, args};
use crate::image::Size;

/// The side of `flow_relax_tile`'s tile, and its work-group.
pub(super) const TILE: usize = 32;
const TILE_GROUP: [usize; 2] = [TILE, TILE / 4];
/// More iterations a launch would leave under a quarter of a tile unspoilt.
pub(super) const TILE_ITERATIONS: usize = 8;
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

impl System {
    pub(super) fn planes(&self) -> [&Buffer<f32>; 4] {
        [&self.diagonal, &self.cross, &self.pull, &self.links]
    }
}

pub(super) enum Relaxer {
    /// On a CPU with this many cores.
    Bands(usize),
    /// On a GPU, with the two more flows that pass from launch to launch.
    Tiles([Buffer<f32>; 2]),
    /// Where groups are too small for a tile.
    OneByOne,
}

impl Relaxer {
    /// For levels up to `size`.
    pub(super) fn new(gpu: &Gpu, program: &Program, size: Size) -> Result<Self> {
        let pair = || gpu.buffer(2 * size.area());
        Ok(if gpu.profile() == Profile::Cpu {
            Self::Bands(gpu.info().compute_units)
        } else if holds_a_tile(program, "flow_relax_tile")? {
            Self::Tiles([pair()?, pair()?])
        } else {
            Self::OneByOne
        })
    }

    /// Iterates on `flow`, and leaves the result there.
    pub(super) fn relax(
        &mut self,
        frame: &mut Frame,
        program: &Program,
        system: &dyn Arg,
        (size, iterations): (Size, usize),
        [flow, spare]: [&mut Buffer<f32>; 2],
    ) {
        match self {
            Self::Bands(cores) => {
                for run in runs(iterations, BAND_ITERATIONS) {
                    let most = (size.height / (2 * run.len())).min(size.area() / BAND_PIXELS);
                    let rows = size.height / most.min(2 * *cores).max(1);
                    let bands = size.height / rows;
                    for (seams, traffic) in [(0, (BYTES_READ + 16) * size.area()), (1, 0)] {
                        let grid = Grid::of_groups([bands - seams, 1], [1, 1]).moving(traffic);
                        let args = args! {
                            system, size, run.start, run.end, rows, seams, *flow, *spare
                        };
                        frame.launch(program, "flow_relax_band", grid, &args);
                    }
                    if run.len() % 2 == 1 {
                        swap(flow, spare);
                    }
                }
            }
            Self::Tiles(older) => {
                let longest = if is_one_tile(size) {
                    iterations
                } else {
                    TILE_ITERATIONS
                };
                for run in runs(iterations, longest) {
                    let (grid, halo) = tiles(size, run.len(), BYTES_READ);
                    let before = if run.start == 0 { &*flow } else { &older[0] };
                    let after = (run.end < iterations).then_some(&older[1]);
                    let args = args! {
                        system, size, run.start, run.end, halo, *flow, before, *spare, after
                    };
                    frame.launch(program, "flow_relax_tile", grid, &args);
                    older.swap(0, 1);
                    swap(flow, spare);
                }
            }
            Self::OneByOne => {
                let grid = Grid::per_pixel(size).moving((BYTES_READ + 8) * size.area());
                for iteration in 0..iterations {
                    let args = args! { system, size, iteration, *flow, *spare };
                    frame.launch(program, "flow_relax", grid, &args);
                    swap(flow, spare);
                }
            }
        }
    }
}

/// Only on a discrete GPU: a small one lacks the registers, and the time for the overlaps.
pub(super) fn can_warp_in_tiles(gpu: &Gpu, program: &Program) -> Result<bool> {
    Ok(gpu.profile() == Profile::Discrete && holds_a_tile(program, "flow_warp_tile")?)
}

/// Whole warps, which store no system and so take half the launches. `images` are the kernel's
/// first arguments. Leaves the result in `flow`.
pub(super) fn warp_in_tiles(
    frame: &mut Frame,
    program: &Program,
    images: &dyn Arg,
    (size, warps, iterations): (Size, usize, usize),
    [flow, spare]: [&mut Buffer<f32>; 2],
) {
    let (grid, halo) = tiles(size, iterations, 5 * size_of::<f32>());
    for run in runs(warps, if is_one_tile(size) { warps } else { 1 }) {
        let args = args! { images, run.len(), iterations, halo, *flow, *spare };
        frame.launch(program, "flow_warp_tile", grid, &args);
        swap(flow, spare);
    }
}

fn holds_a_tile(program: &Program, name: &'static str) -> Result<bool> {
    Ok(program.max_group(name)? >= TILE_GROUP[0] * TILE_GROUP[1])
}

fn is_one_tile(size: Size) -> bool {
    size.width.max(size.height) <= TILE
}

/// The tiles that cover a level, each reading `bytes` a pixel, and their halo.
fn tiles(size: Size, iterations: usize, bytes: usize) -> (Grid, usize) {
    let halo = if is_one_tile(size) { 0 } else { iterations };
    let groups = [size.width, size.height].map(|side| side.div_ceil(TILE - 2 * halo));
    let traffic = bytes * groups[0] * groups[1] * TILE * TILE + 8 * size.area();
    (Grid::of_groups(groups, TILE_GROUP).moving(traffic), halo)
}

/// `0..total` in the fewest, and most even, runs of at most `longest`.
fn runs(total: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let count = total.div_ceil(longest);
    (0..count).map(move |run| run * total / count..(run + 1) * total / count)
}

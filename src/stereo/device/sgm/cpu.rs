//! Launches `kernels/stereo/sgm/cpu.cl`.

use super::band::{Band, Layout, band_rows, room, vertical_paths};
use crate::gpu::{Buffer, Defines, Frame, Gpu, Grid, Program, Result, Source, args, source};
use crate::stereo::device::planes::Planes;
use crate::stereo::plan::Shape;

const SOURCE: Source = source!(
    "stereo/common.cl",
    "stereo/sgm/common.cl",
    "stereo/byte_vectors.cl",
    "stereo/sgm/cpu.cl"
);
/// Columns that a work-item sweeps together.
const STRIP: usize = 32;

pub(super) struct Paths {
    program: Program,
    volume: Buffer<u8>,
    /// The work-items of `aggregate_rows`, each with a part of `scratch`.
    workers: usize,
    scratch: Buffer<u8>,
}

/// How many work-items share a band's rows, and the bytes that each needs for itself.
fn workers(gpu: &Gpu, shape: &Shape, band_rows: usize) -> (usize, usize) {
    let bytes = 2 * shape.piece() * shape.range().next_multiple_of(32);
    let count = (4 * gpu.info().compute_units).min(gpu.info().max_allocation / bytes);
    (count.clamp(1, band_rows), bytes)
}

/// The layout, and the bytes of the volume.
fn layout(gpu: &Gpu, shape: &Shape) -> (Layout, usize) {
    let cells = shape.range().next_multiple_of(32);
    let row_bytes = vertical_paths(shape).next_multiple_of(STRIP) * cells;
    let band_rows = band_rows(shape, room(gpu, 1), row_bytes);
    (Layout { cells, band_rows }, band_rows * row_bytes)
}

pub(super) fn bytes(gpu: &Gpu, shape: &Shape) -> usize {
    let (layout, volume) = layout(gpu, shape);
    let (workers, scratch) = workers(gpu, shape, layout.band_rows);
    volume + workers * scratch
}

impl Paths {
    pub(super) fn new(gpu: &Gpu, shape: &Shape, defines: Defines) -> Result<(Self, Layout)> {
        let program = gpu.program(SOURCE, &defines.with("STRIP", STRIP))?;
        let (layout, volume) = layout(gpu, shape);
        let (workers, scratch_bytes) = workers(gpu, shape, layout.band_rows);
        let paths = Self {
            program,
            volume: gpu.buffer(volume)?,
            workers,
            scratch: gpu.buffer(workers * scratch_bytes)?,
        };
        Ok((paths, layout))
    }

    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, band: Band<'_>) {
        let ((vertical, horizontal), descriptors) = (band.visits(&p.shape), p.descriptor_bytes());
        let strips = vertical_paths(&p.shape).div_ceil(STRIP);
        let traffic = vertical * (3 * band.cells + 2 * descriptors);
        let grid = Grid::of_groups([strips, 1], [1, 1]).moving(traffic);
        let common = args! { p.geometry, band.penalties, band.for_kernel() };
        let args = args! { p.left, p.right_bytes, self.volume, band.carries, common };
        frame.launch(&self.program, "aggregate_columns", grid, &args);
        let Some(winners) = band.winners else {
            return;
        };
        let points = p.shape.grid().width * band.rows;
        let traffic =
            (vertical + 4 * horizontal) * band.cells + 2 * horizontal * descriptors + 12 * points;
        let grid = Grid::of_groups([self.workers, 1], [1, 1]).moving(traffic);
        let args = args! {
            p.left, p.right_bytes, self.volume, self.scratch, winners, p.right_view,
            common, p.shape.piece()
        };
        frame.launch(&self.program, "aggregate_rows", grid, &args);
    }
}

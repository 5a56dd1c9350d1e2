//! Launches semi-global matching, in as many bands of rows as the device's memory demands.

mod cpu;
mod gpu;

use super::planes::Planes;
use crate::gpu::{Buffer, DeviceError, Gpu, Profile};
use crate::stereo::constants::LEAD_IN;
use crate::stereo::plan::{Shape, Tuning};

/// Past this, a volume is cut into bands on any device. That costs one more path.
const LARGEST_VOLUME: usize = 1 << 30;

pub(super) struct SemiGlobal {
    paths: Paths,
    layout: Layout,
    /// The vertical paths' costs at the bands' borders.
    carries: Buffer<u8>,
}

enum Paths {
    Gpu(gpu::Paths),
    Cpu(cpu::Paths),
}

/// How the volume is stored.
#[derive(Clone, Copy)]
struct Layout {
    /// For each point: the range, rounded up.
    cells: usize,
    band_rows: usize,
}

/// One sweep over some rows.
#[derive(Clone, Copy)]
struct Band<'a> {
    number: usize,
    first_row: usize,
    rows: usize,
    cells: usize,
    penalties: [i32; 4],
    carries: &'a Buffer<u8>,
    /// Without these, the sweep only scouts the upward path.
    winners: Option<&'a Buffer<u32>>,
}

impl SemiGlobal {
    /// The memory that a band of the volume takes. A GPU keeps each of four paths in half a byte.
    pub(super) fn bytes(gpu: &Gpu, shape: &Shape) -> usize {
        let (buffers, row_bytes) = match gpu.profile() {
            Profile::Cpu => (1, vertical_paths(shape) * shape.range.next_multiple_of(32)),
            _ => (4, vertical_paths(shape) * shape.range / 2),
        };
        buffers * row_bytes * band_rows(shape, room(gpu, buffers), row_bytes)
    }

    pub(super) fn new(gpu: &Gpu, planes: &Planes) -> Result<Self, DeviceError> {
        let shape = &planes.shape;
        let defines = (planes.defines())
            .with("RANGE", shape.range)
            .with("SHARE", shape.share())
            .with("COST_CAP", shape.cost_cap());
        let (paths, layout) = if gpu.profile() == Profile::Cpu {
            let (paths, layout) = cpu::Paths::new(gpu, shape, defines)?;
            (Paths::Cpu(paths), layout)
        } else {
            let (paths, layout) = gpu::Paths::new(gpu, shape, &defines)?;
            (Paths::Gpu(paths), layout)
        };
        let bands = shape.grid().height.div_ceil(layout.band_rows);
        let slots = if bands > 1 { bands } else { 0 };
        Ok(Self {
            paths,
            layout,
            carries: gpu.buffer(slots * vertical_paths(shape) * layout.cells)?,
        })
    }

    /// From the descriptors to `winners` and the right view.
    pub(super) fn pick_winners(
        &self,
        p: &Planes,
        tuning: &Tuning,
        winners: &Buffer<u32>,
    ) -> Result<(), DeviceError> {
        let (height, Layout { cells, band_rows }) = (p.shape.grid().height, self.layout);
        let sweep = |number: usize, winners| {
            let band = Band {
                number,
                first_row: number * band_rows,
                rows: band_rows.min(height - number * band_rows),
                cells,
                penalties: [tuning.p1, tuning.p1_ground, tuning.p2, 0],
                carries: &self.carries,
                winners,
            };
            match &self.paths {
                Paths::Gpu(paths) => paths.sweep(p, band),
                Paths::Cpu(paths) => paths.sweep(p, band),
            }
        };
        let bands = height.div_ceil(band_rows);
        (1..bands).rev().try_for_each(|band| sweep(band, None))?;
        (0..bands).try_for_each(|band| sweep(band, Some(winners)))
    }
}

/// The bytes that each of a volume's `buffers` may take.
fn room(gpu: &Gpu, buffers: usize) -> usize {
    let budget = LARGEST_VOLUME.min(gpu.info().memory / 4);
    (budget / buffers).min(gpu.info().max_allocation)
}

/// The height of equal bands, each of which fits `room` at `row_bytes` a row.
fn band_rows(shape: &Shape, room: usize, row_bytes: usize) -> usize {
    let (share, lines) = (shape.share(), shape.grid().height.div_ceil(shape.share()));
    let fitting = (room / (share * row_bytes)).max(1);
    share * lines.div_ceil(lines.div_ceil(fitting))
}

/// How many run in each of the two directions.
fn vertical_paths(shape: &Shape) -> usize {
    shape.grid().width.div_ceil(shape.share())
}

impl Band<'_> {
    /// The kernels' `Band`.
    fn words(&self) -> [i32; 4] {
        let is_scouting = self.winners.is_none().into();
        [self.first_row, self.rows, self.number, is_scouting].map(|value| value as i32)
    }

    /// The points that the paths of one vertical direction visit, and those of one horizontal.
    fn visits(&self, shape: &Shape) -> (usize, usize) {
        let width = shape.grid().width;
        let lead_ins = (width.div_ceil(shape.piece()) - 1) * LEAD_IN as usize;
        let lines = self.rows.div_ceil(shape.share());
        (
            vertical_paths(shape) * self.rows,
            lines * (width + lead_ins),
        )
    }
}

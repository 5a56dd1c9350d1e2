//! How the cost volume is cut into bands of rows that fit the device.

use crate::gpu::{Buffer, Gpu, kernel_struct};
use crate::stereo::constants::LEAD_IN;
use crate::stereo::plan::{Penalties, Shape};

/// Past this, a volume is cut into bands on any device. That costs one more path.
const LARGEST_VOLUME: usize = 1 << 30;

/// How the volume is stored.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// For each point: the range, rounded up.
    pub(super) cells: usize,
    pub(super) band_rows: usize,
}

kernel_struct! {
    /// The kernels' `Band`.
    pub(super) struct BandRows {
        first_row: i32,
        rows: i32,
        number: i32,
        is_prepass: i32,
    }
}

/// One sweep over some rows.
#[derive(Clone, Copy)]
pub(super) struct Band<'a> {
    pub(super) number: usize,
    pub(super) first_row: usize,
    pub(super) rows: usize,
    pub(super) cells: usize,
    pub(super) penalties: Penalties,
    pub(super) carries: &'a Buffer<u8>,
    /// Without these, it is a prepass, which only carries the upward path from band to band.
    pub(super) winners: Option<&'a Buffer<u32>>,
}

/// The bytes that each of a volume's `buffers` may take.
pub(super) fn room(gpu: &Gpu, buffers: usize) -> usize {
    let budget = LARGEST_VOLUME.min(gpu.info().memory / 4);
    (budget / buffers).min(gpu.info().max_allocation)
}

/// The height of equal bands, each of which fits `room` at `row_bytes` a row.
pub(super) fn band_rows(shape: &Shape, room: usize, row_bytes: usize) -> usize {
    let share = shape.share().height;
    let lines = shape.grid().height.div_ceil(share);
    let fitting = (room / (share * row_bytes)).max(1);
    share * lines.div_ceil(lines.div_ceil(fitting))
}

/// How many run in each of the two directions.
pub(super) fn vertical_paths(shape: &Shape) -> usize {
    shape.grid().width.div_ceil(shape.share().width)
}

impl Band<'_> {
    pub(super) fn for_kernel(&self) -> BandRows {
        BandRows {
            first_row: self.first_row as i32,
            rows: self.rows as i32,
            number: self.number as i32,
            is_prepass: self.winners.is_none().into(),
        }
    }

    /// The points that the paths of one vertical direction visit, and those of one horizontal.
    pub(super) fn visits(&self, shape: &Shape) -> (usize, usize) {
        let width = shape.grid().width;
        let lead_ins = (width.div_ceil(shape.piece()) - 1) * LEAD_IN as usize;
        let lines = self.rows.div_ceil(shape.share().height);
        (
            vertical_paths(shape) * self.rows,
            lines * (width + lead_ins),
        )
    }
}

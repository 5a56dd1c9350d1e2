//! One level of the refinement's pyramid, and its layout (`kernels/stereo/refinement/levels.cl`).

use crate::gpu::{Buffer, Gpu, Grid, Result, kernel_struct};
use crate::image::Size;
use crate::stereo::constants::LEVEL_GAP;
use crate::stereo::device::planes::filled;

/// The cells that a CPU's work-item takes.
pub(super) const VECTOR: usize = 8;

kernel_struct! {
    /// The kernels' `Level`.
    pub(super) struct Layout {
        number: i32,
        width: i32,
        height: i32,
        pub(super) pitch: i32,
        plane: i32,
        words: i32,
    }
}

impl Layout {
    pub(super) fn new(grid: Size, number: usize, words: usize) -> Self {
        let Size { width, height } = grid.blocks(1 << number);
        let pitch = width.next_multiple_of(VECTOR) + LEVEL_GAP as usize;
        // A load of children reads up to three vectors past the last row.
        let plane = (height + 2) * pitch + 4 * VECTOR;
        let [number, width, height, pitch, plane, words] =
            [number, width, height, pitch, plane, words].map(|n| n as i32);
        Self {
            number,
            width,
            height,
            pitch,
            plane,
            words,
        }
    }

    pub(super) fn size(self) -> Size {
        Size::new(self.width as usize, self.height as usize)
    }

    pub(super) fn plane(self) -> usize {
        self.plane as usize
    }

    /// Those of a cell's activations.
    pub(super) fn cell_bytes(self) -> usize {
        4 * self.words as usize
    }

    /// Those of a [`Level`].
    pub(super) fn bytes(self) -> usize {
        self.plane() * (6 + 2 * self.cell_bytes())
    }

    /// A work-item for every `LANES` cells, each of which moves `bytes` and takes `instructions`.
    pub(super) fn by_lanes(self, gpu: &Gpu, bytes: usize, instructions: usize) -> Grid {
        self.split(gpu, 1, bytes, instructions)
    }

    /// The same, with `split` work-items in place of each.
    pub(super) fn split(self, gpu: &Gpu, split: usize, bytes: usize, instructions: usize) -> Grid {
        let (size, lanes) = (self.size(), gpu.lanes(VECTOR));
        // A CPU fetches ahead only along a row.
        let group = if lanes > 1 { [128, 1] } else { [32, 4] };
        let grid = Grid::cover([size.width.div_ceil(lanes), split * size.height], group);
        grid.moving(bytes * size.area())
            .computing(instructions * size.area())
    }
}

pub(super) struct Level {
    pub(super) layout: Layout,
    pub(super) cells: Buffer<i32>,
    /// On the way up, the spread of each cell's children.
    pub(super) proposals: Buffer<i16>,
    /// Each layer reads one and writes the other.
    pub(super) activations: [Buffer<i32>; 2],
}

impl Level {
    pub(super) fn new(gpu: &Gpu, layout: Layout) -> Result<Self> {
        let planes = |count: i32| filled(gpu, count as usize * layout.plane(), 0);
        Ok(Self {
            layout,
            cells: planes(1)?,
            proposals: filled(gpu, layout.plane(), 0)?,
            activations: [planes(layout.words)?, planes(layout.words)?],
        })
    }
}

//! Launches semi-global matching, in as many bands of rows as the device's memory demands.

mod band;
mod cpu;
mod gpu;

use band::{Band, Layout, vertical_paths};

use super::planes::{self, Planes};
use crate::gpu::{Buffer, Frame, Gpu, Profile, Result};
use crate::stereo::plan::{Plan, Shape};

pub(super) struct Sgm {
    paths: Paths,
    layout: Layout,
    /// The vertical paths' costs at the bands' borders.
    carries: Buffer<u8>,
}

enum Paths {
    Gpu(gpu::Paths),
    Cpu(cpu::Paths),
}

impl Sgm {
    /// The memory that a band of the volume takes.
    pub(super) fn bytes(gpu: &Gpu, shape: &Shape) -> usize {
        match gpu.profile() {
            Profile::Cpu => cpu::bytes(gpu, shape),
            _ => gpu::bytes(gpu, shape),
        }
    }

    pub(super) fn new(gpu: &Gpu, planes: &Planes) -> Result<Self> {
        let shape = &planes.shape;
        let defines = planes::defines(shape)
            .with("RANGE", shape.range())
            .with("SHARED_COLUMNS", shape.share().width)
            .with("SHARED_ROWS", shape.share().height);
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
    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, plan: &Plan, winners: &Buffer<u32>) {
        let (height, Layout { cells, band_rows }) = (p.shape.grid().height, self.layout);
        let mut sweep = |number: usize, winners| {
            let band = Band {
                number,
                first_row: number * band_rows,
                rows: band_rows.min(height - number * band_rows),
                cells,
                penalties: plan.penalties,
                carries: &self.carries,
                winners,
            };
            match &self.paths {
                Paths::Gpu(paths) => paths.launch(frame, p, band),
                Paths::Cpu(paths) => paths.launch(frame, p, band),
            }
        };
        let bands = height.div_ceil(band_rows);
        (1..bands).rev().for_each(|band| sweep(band, None));
        (0..bands).for_each(|band| sweep(band, Some(winners)));
    }
}

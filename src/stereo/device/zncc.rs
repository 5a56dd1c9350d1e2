//! Launches block matching.

use super::planes::{self, Planes};
use crate::gpu::{Buffer, DeviceError, Frame, Gpu, Grid, Kernel, Profile, source};
use crate::stereo::plan::moment_shift;

const STATISTICS_ROWS: usize = 16;
const GROUP: usize = 128;

pub(super) struct Zncc {
    window_statistics: Kernel,
    correlate: Kernel,
    windows: [Buffer<[i32; 2]>; 2],
    /// A group's columns, rows and indices.
    tile: [usize; 3],
    window: usize,
    group: usize,
}

impl Zncc {
    pub(super) fn new(gpu: &Gpu, planes: &Planes, window: usize) -> Result<Self, DeviceError> {
        // A tile with its margins is a whole number of groups wide, and fits 16 KiB.
        let (span, depth) = match window {
            ..=33 => (GROUP, 16),
            34..=129 => (2 * GROUP, 8),
            _ => (3 * GROUP, 8),
        };
        let tile = [(span - (window - 1)) / 8 * 8, (2 * window).max(24), depth];
        let defines = planes::defines(&planes.shape)
            .with("WINDOW", window)
            .with("SHIFT", moment_shift(window))
            .with("TILE", tile[0])
            .with("DEPTH", depth)
            .with("STATISTICS_ROWS", STATISTICS_ROWS);
        let program = gpu.program(
            source!("common.cl", "stereo/common.cl", "stereo/zncc.cl"),
            &defines,
        )?;
        let correlate = program.kernel("correlate")?;
        let area = planes.shape.grid().area();
        Ok(Self {
            window_statistics: program.kernel("window_statistics")?,
            group: if gpu.profile() == Profile::Cpu {
                1
            } else {
                correlate.max_group().min(GROUP)
            },
            correlate,
            windows: [gpu.buffer(area)?, gpu.buffer(area)?],
            tile,
            window,
        })
    }

    /// From the images to the winners of both views, which must be clear.
    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, [left, right]: &[Buffer<u8>; 2]) {
        let (size, [left_windows, right_windows]) = (p.shape.grid(), &self.windows);
        let runs = 2 * size.height.div_ceil(STATISTICS_ROWS);
        frame.launch(
            &self.window_statistics,
            self.window_statistics
                .cover([size.width, runs], [64, 1])
                .moving(p.each_point(20)),
            &[left, right, left_windows, right_windows, &p.geometry],
        );
        let [columns, rows, depth] = self.tile;
        let layers = p.shape.range / depth;
        let groups = [
            size.width.div_ceil(columns) * layers,
            size.height.div_ceil(rows),
        ];
        let image_bytes = 4 + 2 * self.window.div_ceil(rows);
        frame.launch(
            &self.correlate,
            Grid::of_groups(groups, [self.group, 1])
                .moving(p.each_point(layers * (image_bytes + 32))),
            &[
                left,
                right,
                left_windows,
                right_windows,
                &p.winners,
                &p.right_view,
                &p.geometry,
                &(rows as i32),
            ],
        );
    }
}

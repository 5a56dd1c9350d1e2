//! Launches block matching.

use super::planes::{self, Planes};
use crate::gpu::{Buffer, Frame, Gpu, Grid, Profile, Program, Result, args, source};
use crate::image::Size;
use crate::stereo::plan::moment_shift;

const STATISTICS_ROWS: usize = 16;
const GROUP: usize = 128;

pub(super) struct Zncc {
    program: Program,
    windows: [Buffer<[i32; 2]>; 2],
    /// A group's columns, rows and indices.
    tile: [usize; 3],
    window: usize,
    group: usize,
}

impl Zncc {
    pub(super) fn new(gpu: &Gpu, planes: &Planes, window: usize) -> Result<Self> {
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
        let source = source!("stereo/common.cl", "stereo/zncc.cl");
        let (program, area) = (gpu.program(source, &defines)?, planes.shape.grid().area());
        Ok(Self {
            group: match gpu.profile() {
                Profile::Cpu => 1,
                _ => program.max_group("correlate")?.min(GROUP),
            },
            program,
            windows: [gpu.buffer(area)?, gpu.buffer(area)?],
            tile,
            window,
        })
    }

    /// From the images to the winners of both views, which must be clear.
    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, pair: &[Buffer<u8>; 2]) {
        let Size { width, height } = p.shape.grid();
        let runs = 2 * height.div_ceil(STATISTICS_ROWS);
        let grid = Grid::cover([width, runs], [64, 1]).moving(p.each_point(20));
        let args = args! { pair, self.windows, p.geometry };
        frame.launch(&self.program, "window_statistics", grid, &args);

        let [columns, rows, depth] = self.tile;
        let layers = p.shape.range() / depth;
        let groups = [width.div_ceil(columns) * layers, height.div_ceil(rows)];
        let traffic = p.each_point(layers * (4 + 2 * self.window.div_ceil(rows) + 32));
        let grid = Grid::of_groups(groups, [self.group, 1]).moving(traffic);
        let args = args! { pair, self.windows, p.winners, p.right_view, p.geometry, rows };
        frame.launch(&self.program, "correlate", grid, &args);
    }
}

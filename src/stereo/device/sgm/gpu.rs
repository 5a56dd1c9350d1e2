//! Launches `kernels/stereo/sgm/aggregate_costs.cl` and `winner_takes_all.cl`.

use super::band::{Band, Layout, band_rows, room, vertical_paths};
use crate::gpu::{
    Buffer, Defines, Frame, Gpu, Grid, Profile, Program, Result, Source, args, source,
};
use crate::stereo::device::planes::Planes;
use crate::stereo::plan::Shape;

const AGGREGATE_COSTS: Source = source!(
    "common.cl",
    "stereo/common.cl",
    "stereo/sgm/common.cl",
    "stereo/sgm/packed.cl",
    "stereo/sgm/aggregate_costs.cl"
);
const WINNER_TAKES_ALL: Source = source!(
    "common.cl",
    "stereo/common.cl",
    "stereo/sgm/common.cl",
    "stereo/sgm/packed.cl",
    "stereo/sgm/winner_takes_all.cl"
);
/// The most cells that a work-item can hold.
const LARGEST_CHUNK: usize = 64;

pub(super) struct Paths {
    aggregate_costs: Grouped,
    winner_takes_all: Grouped,
    /// Rightward, leftward, downward and upward.
    volumes: [Buffer<u8>; 4],
}

/// A kernel whose groups take `lines` lines with `group` work-items.
struct Grouped {
    program: Program,
    lines: usize,
    group: usize,
}

impl Paths {
    pub(super) fn new(gpu: &Gpu, shape: &Shape, defines: &Defines) -> Result<(Self, Layout)> {
        let (chunk, aggregate_costs, winner_takes_all) = build(gpu, shape, defines)?;
        let cells = shape.range.next_multiple_of(chunk);
        let row_bytes = vertical_paths(shape) * cells / 2;
        let band_rows = band_rows(shape, room(gpu, 4), row_bytes);
        let volume = || gpu.buffer(band_rows * row_bytes);
        let paths = Self {
            aggregate_costs,
            winner_takes_all,
            volumes: [volume()?, volume()?, volume()?, volume()?],
        };
        Ok((paths, Layout { cells, band_rows }))
    }

    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, band: Band<'_>) {
        let (aggregate_costs, winner_takes_all) = (&self.aggregate_costs, &self.winner_takes_all);
        let (width, share, piece) = (p.shape.grid().width, p.shape.row.share, p.shape.piece());
        let ((vertical, horizontal), descriptors) = (band.visits(&p.shape), p.descriptor_bytes());
        let column_groups = vertical_paths(&p.shape).div_ceil(aggregate_costs.lines);
        let row_groups =
            width.div_ceil(piece) * band.rows.div_ceil(share).div_ceil(aggregate_costs.lines);
        let (groups, paths, visits) = match band.winners {
            Some(_) => (
                2 * (column_groups + row_groups),
                4,
                2 * (vertical + horizontal),
            ),
            None => (column_groups, 1, vertical),
        };
        // A vertical path also reads the right descriptors of the columns that it skips.
        let skipped = paths.min(2) * vertical * 4 * (share - 1);
        let traffic = paths * vertical * band.cells / 2 + visits * descriptors + skipped;
        let grid = Grid::of_groups([groups, 1], [aggregate_costs.group, 1]).moving(traffic);
        let args = args! {
            p.left, p.right, self.volumes, band.carries,
            p.geometry, band.penalties, band.for_kernel(), piece
        };
        frame.launch(&aggregate_costs.program, "aggregate_costs", grid, &args);
        let Some(winners) = band.winners else {
            return;
        };
        // Rows that share a path are different groups, and each loads it.
        let points = width * band.rows;
        let traffic = (vertical + points) * band.cells + points * (descriptors + 12);
        let groups = [width.div_ceil(winner_takes_all.lines), band.rows];
        let grid = Grid::of_groups(groups, [winner_takes_all.group, 1]).moving(traffic);
        let args = args! {
            p.left, p.right, self.volumes, winners, p.right_view, p.geometry, band.first_row
        };
        frame.launch(&winner_takes_all.program, "winner_takes_all", grid, &args);
    }
}

/// The cells that a work-item would best hold, and the most lines in a group of `aggregate_costs`.
///
/// Larger chunks spend less on talking to each other. Smaller ones give a large GPU more to do at
/// once, which counts when the image is small. Small groups wait less at their barrier, and spread
/// more evenly over many compute units.
fn preferred_split(gpu: &Gpu, shape: &Shape) -> (usize, usize) {
    let is_small = shape.grid().area() <= 1 << 19;
    match (gpu.profile(), shape.range) {
        (Profile::Discrete, range @ ..=64) if is_small => (8, 256 / range),
        (Profile::Discrete, ..=128) => (16, 8 / shape.row.share),
        (Profile::Discrete, _) => (32, 8 / shape.row.share),
        (_, ..64) => (16, 16),
        _ => (32, 16),
    }
}

/// Both kernels, with the chunk that they are built for: the first at which a line fits a group.
fn build(gpu: &Gpu, shape: &Shape, defines: &Defines) -> Result<(usize, Grouped, Grouped)> {
    let (mut chunk, path_lines) = preferred_split(gpu, shape);
    loop {
        let (chunks, is_last) = (shape.range.div_ceil(chunk), chunk == LARGEST_CHUNK);
        let grouped = |source, name, most_lines: usize| {
            let (program, group) = gpu.fit_kernel(name, 256, |limit| {
                let lines = 1 << (limit / chunks).clamp(1, most_lines).ilog2();
                let defines = defines.clone().with("WORDS", chunk / 4);
                let program = gpu.program(source, &defines.with("LINES", lines))?;
                Ok((program, lines * chunks))
            })?;
            let (lines, fits) = (group / chunks, group <= program.max_group(name));
            Result::<_>::Ok((fits || is_last).then_some(Grouped {
                program,
                lines,
                group,
            }))
        };
        if (chunks <= gpu.info().max_work_group || is_last)
            && let Some(aggregate_costs) = grouped(AGGREGATE_COSTS, "aggregate_costs", path_lines)?
            && let Some(winner_takes_all) = grouped(WINNER_TAKES_ALL, "winner_takes_all", 32)?
        {
            return Ok((chunk, aggregate_costs, winner_takes_all));
        }
        chunk *= 2;
    }
}

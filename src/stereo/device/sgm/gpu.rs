//! Launches `kernels/stereo/sgm/aggregate_costs.cl` and `winner_takes_all.cl`.

use super::band::{Band, Layout, band_rows, room, vertical_paths};
use crate::gpu::{
    Buffer, Defines, Frame, Gpu, Grid, Profile, Program, Result, Source, args, source,
};
use crate::stereo::device::planes::Planes;
use crate::stereo::plan::Shape;

const AGGREGATE_COSTS: Source = source!(
    "stereo/common.cl",
    "stereo/sgm/common.cl",
    "stereo/sgm/packed.cl",
    "stereo/sgm/aggregate_costs.cl"
);
const WINNER_TAKES_ALL: Source = source!(
    "stereo/common.cl",
    "stereo/sgm/common.cl",
    "stereo/sgm/packed.cl",
    "stereo/sgm/winner_takes_all.cl"
);
/// The fewest and the most cells that a work-item can hold.
const SMALLEST_CHUNK: usize = 8;
const LARGEST_CHUNK: usize = 64;
/// Bytes of scratch that cost less than a smaller chunk would.
const HARMLESS_SCRATCH: usize = 64;
const MOST_CELLS_OF_A_GROUP: usize = 1 << 24;

pub(super) struct Paths {
    kernels: Programs,
    /// Rightward, leftward, downward and upward.
    volumes: [Buffer<u8>; 4],
}

struct Programs {
    aggregate_costs: Grouped,
    winner_takes_all: Grouped,
    /// The cells that a work-item holds.
    chunk: usize,
    /// Whether the device allows both groups.
    fit: bool,
    /// The larger of the two.
    scratch: usize,
}

/// A kernel whose groups take `lines` lines with `group` work-items.
struct Grouped {
    program: Program,
    lines: usize,
    group: usize,
}

/// The layout, and the bytes of each path's volume, at half a byte a cell.
fn layout(gpu: &Gpu, shape: &Shape, chunk: usize) -> (Layout, [usize; 4]) {
    let (cells, width) = (shape.range().next_multiple_of(chunk), shape.grid().width);
    let (vertical, share) = (vertical_paths(shape) * cells / 2, shape.share().height);
    let horizontal = width * cells / 2 / share;
    let band_rows = band_rows(shape, room(gpu, 4), vertical.max(horizontal));
    (
        Layout { cells, band_rows },
        [horizontal, horizontal, vertical, vertical].map(|bytes| band_rows * bytes),
    )
}

pub(super) fn bytes(gpu: &Gpu, shape: &Shape) -> usize {
    layout(gpu, shape, preferred_split(gpu, shape).0)
        .1
        .iter()
        .sum()
}

impl Paths {
    pub(super) fn new(gpu: &Gpu, shape: &Shape, defines: &Defines) -> Result<(Self, Layout)> {
        let kernels = build(gpu, shape, defines)?;
        let (layout, bytes) = layout(gpu, shape, kernels.chunk);
        let [a, b, c, d] = bytes.map(|bytes| gpu.buffer(bytes));
        Ok((
            Self {
                kernels,
                volumes: [a?, b?, c?, d?],
            },
            layout,
        ))
    }

    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, band: Band<'_>) {
        let Programs {
            aggregate_costs,
            winner_takes_all,
            ..
        } = &self.kernels;
        let (width, share, piece) = (p.shape.grid().width, p.shape.share(), p.shape.piece());
        let ((vertical, horizontal), descriptors) = (band.visits(&p.shape), p.descriptor_bytes());
        let column_groups = vertical_paths(&p.shape).div_ceil(aggregate_costs.lines);
        let row_paths = band.rows.div_ceil(share.height);
        let row_groups = width.div_ceil(piece) * row_paths.div_ceil(aggregate_costs.lines);
        // The bytes that two opposite paths store.
        let [down, across] = [vertical, row_paths * width].map(|points| points * band.cells);
        // A vertical path also reads the right descriptors of the columns that it skips.
        let downward = down / 2 + vertical * (8 + (descriptors - 8) * share.width);
        let (groups, traffic) = match band.winners {
            Some(_) => (
                2 * (column_groups + row_groups),
                2 * downward + across + 2 * horizontal * descriptors,
            ),
            None => (column_groups, downward),
        };
        let grid = Grid::of_groups([groups, 1], [aggregate_costs.group, 1]).moving(traffic);
        let args = args! {
            p.left, p.right, self.volumes, band.carries,
            p.geometry, band.penalties, band.for_kernel(), piece
        };
        frame.launch(&aggregate_costs.program, "aggregate_costs", grid, &args);
        let Some(winners) = band.winners else {
            return;
        };
        let traffic = down + across + width * band.rows * (descriptors + 12);
        let groups = [width.div_ceil(winner_takes_all.lines), row_paths];
        let grid = Grid::of_groups(groups, [winner_takes_all.group, 1]).moving(traffic);
        let args = args! {
            p.left, p.right, self.volumes, winners, p.right_view, p.geometry, band.for_kernel()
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
    match (gpu.profile(), shape.range()) {
        _ if gpu.info().is_v3d() => (8, 16),
        (Profile::Discrete, range @ ..=64) if is_small => (8, 256 / range),
        (Profile::Discrete, ..=128) => (16, 8 / shape.share().height),
        (Profile::Discrete, _) => (32, 8 / shape.share().height),
        (_, ..=64) => (16, 16),
        _ => (32, 16),
    }
}

/// Both kernels, with the chunk that they are built for: the preferred one, unless a larger one is
/// needed for a line to fit a group, or a smaller one for the cells to fit the registers.
fn build(gpu: &Gpu, shape: &Shape, defines: &Defines) -> Result<Programs> {
    let (preferred, lines) = preferred_split(gpu, shape);
    // A group's walk cannot be cut, and has to be short even on a slow GPU.
    let longest = shape.grid().width.max(shape.grid().height);
    let lines = lines
        .min(MOST_CELLS_OF_A_GROUP / (longest * shape.range()))
        .max(1);
    let with_chunk = |chunk| Programs::new(gpu, shape, defines, chunk, lines);
    let fits = |chunk| shape.range().div_ceil(chunk) <= gpu.info().max_work_group;
    let mut chunk = preferred;
    while !fits(chunk) && chunk < LARGEST_CHUNK {
        chunk *= 2;
    }
    let mut best = with_chunk(chunk)?;
    while !best.fit && best.chunk < LARGEST_CHUNK {
        best = with_chunk(2 * best.chunk)?;
    }
    while best.scratch > HARMLESS_SCRATCH && best.chunk > SMALLEST_CHUNK && fits(best.chunk / 2) {
        let smaller = with_chunk(best.chunk / 2)?;
        if !smaller.fit || smaller.scratch >= best.scratch {
            break;
        }
        best = smaller;
    }
    let Programs { chunk, scratch, .. } = best;
    tracing::debug!("SGM with chunks of {chunk} cells has {scratch} bytes of scratch");
    Ok(best)
}

impl Programs {
    fn new(
        gpu: &Gpu,
        shape: &Shape,
        defines: &Defines,
        chunk: usize,
        path_lines: usize,
    ) -> Result<Self> {
        let (chunks, mut fit, mut scratch) = (shape.range().div_ceil(chunk), true, 0);
        let mut grouped = |source, name, most_lines: usize| {
            let (program, group) = gpu.fit_kernel(name, 256, |limit| {
                let lines = 1 << (limit / chunks).clamp(1, most_lines).ilog2();
                let defines = defines.clone().with("WORDS", chunk / 4);
                let program = gpu.program(source, &defines.with("LINES", lines))?;
                Ok((program, lines * chunks))
            })?;
            fit &= group <= program.max_group(name)?;
            scratch = scratch.max(program.scratch(name)?);
            let lines = group / chunks;
            Result::<_>::Ok(Grouped {
                program,
                lines,
                group,
            })
        };
        Ok(Self {
            aggregate_costs: grouped(AGGREGATE_COSTS, "aggregate_costs", path_lines)?,
            winner_takes_all: grouped(WINNER_TAKES_ALL, "winner_takes_all", 32)?,
            chunk,
            fit,
            scratch,
        })
    }
}

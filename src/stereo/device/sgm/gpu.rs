//! Launches `kernels/stereo/sgm/aggregate_costs.cl` and `winner_takes_all.cl`.

use super::band::{Band, Layout, band_rows, room, vertical_paths};
use crate::gpu::{Buffer, Defines, DeviceError, Frame, Gpu, Grid, Kernel, Profile, Source, source};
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
    kernel: Kernel,
    lines: usize,
    group: usize,
}

impl Paths {
    pub(super) fn new(
        gpu: &Gpu,
        shape: &Shape,
        defines: &Defines,
    ) -> Result<(Self, Layout), DeviceError> {
        let (chunk, aggregate_costs, winner_takes_all) = build(gpu, shape, defines)?;
        let cells = shape.range.next_multiple_of(chunk);
        let row_bytes = vertical_paths(shape) * cells / 2;
        let band_rows = band_rows(shape, room(gpu, 4), row_bytes);
        let volume = || gpu.buffer(band_rows * row_bytes);
        let volumes = [volume()?, volume()?, volume()?, volume()?];
        Ok((
            Self {
                aggregate_costs,
                winner_takes_all,
                volumes,
            },
            Layout { cells, band_rows },
        ))
    }

    pub(super) fn launch(&self, frame: &mut Frame, p: &Planes, band: Band<'_>) {
        let Self {
            aggregate_costs,
            winner_takes_all,
            volumes: [a, b, c, d],
        } = self;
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
        frame.launch(
            &aggregate_costs.kernel,
            Grid::of_groups([groups, 1], [aggregate_costs.group, 1]).moving(traffic),
            &[
                &p.left,
                &p.right,
                a,
                b,
                c,
                d,
                band.carries,
                &p.geometry,
                &band.penalties,
                &band.for_kernel(),
                &(piece as i32),
            ],
        );
        let Some(winners) = band.winners else {
            return;
        };
        // Rows that share a path are different groups, and each loads it.
        let points = width * band.rows;
        let traffic = (vertical + points) * band.cells + points * (descriptors + 12);
        let groups = [width.div_ceil(winner_takes_all.lines), band.rows];
        frame.launch(
            &winner_takes_all.kernel,
            Grid::of_groups(groups, [winner_takes_all.group, 1]).moving(traffic),
            &[
                &p.left,
                &p.right,
                a,
                b,
                c,
                d,
                winners,
                &p.right_view,
                &p.geometry,
                &(band.first_row as i32),
            ],
        );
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
fn build(
    gpu: &Gpu,
    shape: &Shape,
    defines: &Defines,
) -> Result<(usize, Grouped, Grouped), DeviceError> {
    let (mut chunk, path_lines) = preferred_split(gpu, shape);
    loop {
        let (chunks, is_last) = (shape.range.div_ceil(chunk), chunk == LARGEST_CHUNK);
        let grouped = |source, name, most_lines: usize| {
            let (kernel, group) = gpu.fit_kernel(256, |limit| {
                let lines = 1 << (limit / chunks).clamp(1, most_lines).ilog2();
                let defines = defines
                    .clone()
                    .with("WORDS", chunk / 4)
                    .with("LINES", lines);
                Ok((gpu.program(source, &defines)?.kernel(name)?, lines * chunks))
            })?;
            let lines = group / chunks;
            Ok::<_, DeviceError>(Grouped {
                kernel,
                lines,
                group,
            })
        };
        if chunks <= gpu.info().max_work_group || is_last {
            let aggregate_costs = grouped(AGGREGATE_COSTS, "aggregate_costs", path_lines)?;
            let winner_takes_all = grouped(WINNER_TAKES_ALL, "winner_takes_all", 32)?;
            let fits = |built: &Grouped| built.group <= built.kernel.max_group();
            if fits(&aggregate_costs) && fits(&winner_takes_all) || is_last {
                return Ok((chunk, aggregate_costs, winner_takes_all));
            }
        }
        chunk *= 2;
    }
}

//! Launches semi-global matching, in as many bands of rows as the device's memory demands.

use super::planes::Planes;
use crate::gpu::{Buffer, Defines, DeviceError, Gpu, Grid, Kernel, Profile, source};
use crate::stereo::constants::LEAD_IN;
use crate::stereo::plan::{Shape, Tuning};

/// Columns that a CPU's work-item sweeps together.
const STRIP: usize = 32;
/// Past this, a volume is cut into bands on any device. That costs one more path.
const LARGEST_VOLUME: usize = 1 << 30;

pub(super) struct SemiGlobal {
    variant: Variant,
    /// Cells stored for a point: the range, rounded up.
    cells: usize,
    band_rows: usize,
    /// The vertical paths' costs at the bands' borders.
    carries: Buffer<u8>,
}

enum Variant {
    Gpu {
        sweep_paths: Grouped,
        pick_winners: Grouped,
        volumes: [Buffer<u8>; 4],
    },
    Cpu {
        sweep_columns: Kernel,
        sweep_rows: Kernel,
        volume: Buffer<u8>,
        scratch: Buffer<u8>,
    },
}

/// A kernel whose groups take `lines` lines with `group` work-items.
struct Grouped {
    kernel: Kernel,
    lines: usize,
    group: usize,
}

fn volume_budget(gpu: &Gpu) -> usize {
    LARGEST_VOLUME.min(gpu.info().memory / 4)
}

impl SemiGlobal {
    /// About how much memory the volume takes at least. Bands fill half of the budget or more.
    pub(super) fn bytes(gpu: &Gpu, shape: &Shape) -> usize {
        let whole = shape.grid().area() * shape.range / shape.share();
        whole.min(volume_budget(gpu).min(gpu.info().max_allocation) / 2)
    }

    pub(super) fn new(gpu: &Gpu, planes: &Planes) -> Result<Self, DeviceError> {
        let (grid, range) = (planes.shape.grid(), planes.shape.range);
        let share = planes.shape.share();
        let defines = planes
            .defines()
            .with("RANGE", range)
            .with("SHARE", share)
            .with("COST_CAP", planes.shape.cost_cap());
        let budget = volume_budget(gpu);
        // Bands of equal height, each of which fits `buffers` buffers of `row_bytes` a row.
        let band_rows = |row_bytes: usize, buffers: usize| {
            let lines = grid.height.div_ceil(share);
            let fitting = (budget / buffers).min(gpu.info().max_allocation) / (share * row_bytes);
            share * lines.div_ceil(lines.div_ceil(fitting.max(1)))
        };
        let columns = grid.width.div_ceil(share);

        let (variant, cells, band_rows) = if gpu.profile() == Profile::Cpu {
            let source = source!(
                "common.cl",
                "stereo/common.cl",
                "stereo/semi_global.cl",
                "stereo/byte_vectors.cl",
                "stereo/sweep_cpu.cl"
            );
            let program = gpu.program(source, &defines.with("STRIP", STRIP))?;
            let cells = range.next_multiple_of(32);
            let row_bytes = columns.next_multiple_of(STRIP) * cells;
            let rows = band_rows(row_bytes, 1);
            let scratch_bytes = 2 * planes.shape.piece() * cells;
            let workers = (4 * gpu.info().compute_units)
                .min(gpu.info().max_allocation / scratch_bytes)
                .clamp(1, rows);
            let variant = Variant::Cpu {
                sweep_columns: program.kernel("sweep_columns")?,
                sweep_rows: program.kernel("sweep_rows")?,
                volume: gpu.buffer(rows * row_bytes)?,
                scratch: gpu.buffer(workers * scratch_bytes)?,
            };
            (variant, cells, rows)
        } else {
            let (chunk, sweep_paths, pick_winners) = gpu_kernels(gpu, planes, &defines)?;
            let cells = range.next_multiple_of(chunk);
            let row_bytes = columns * cells / 2;
            let rows = band_rows(row_bytes, 4);
            let volume = || gpu.buffer(rows * row_bytes);
            let volumes = [volume()?, volume()?, volume()?, volume()?];
            (
                Variant::Gpu {
                    sweep_paths,
                    pick_winners,
                    volumes,
                },
                cells,
                rows,
            )
        };
        let bands = grid.height.div_ceil(band_rows);
        let carries = gpu.buffer(if bands > 1 {
            bands * columns * cells
        } else {
            0
        })?;
        Ok(Self {
            variant,
            cells,
            band_rows,
            carries,
        })
    }

    /// From the descriptors to `winners` and the right view.
    pub(super) fn pick_winners(
        &self,
        p: &Planes,
        tuning: &Tuning,
        winners: &Buffer<u32>,
    ) -> Result<(), DeviceError> {
        let penalties = [tuning.p1, tuning.p1_ground, tuning.p2, 0];
        let bands = p.shape.grid().height.div_ceil(self.band_rows);
        for band in (1..bands).rev() {
            self.sweep(p, penalties, band, None)?;
        }
        (0..bands).try_for_each(|band| self.sweep(p, penalties, band, Some(winners)))
    }

    /// Without `winners`, only scouts the upward path.
    fn sweep(
        &self,
        p: &Planes,
        penalties: [i32; 4],
        number: usize,
        winners: Option<&Buffer<u32>>,
    ) -> Result<(), DeviceError> {
        let (width, first_row) = (p.shape.grid().width, number * self.band_rows);
        let rows = self.band_rows.min(p.shape.grid().height - first_row);
        let band = [first_row, rows, number, winners.is_none().into()].map(|value| value as i32);
        let (share, piece) = (p.shape.share(), p.shape.piece());
        let (columns, pieces) = (width.div_ceil(share), width.div_ceil(piece));
        let (points, descriptors) = (width * rows, p.descriptor_bytes());
        // The points that one path visits.
        let (vertical, horizontal) = (
            columns * rows,
            rows.div_ceil(share) * (width + (pieces - 1) * LEAD_IN as usize),
        );
        let piece = piece as i32;
        match &self.variant {
            Variant::Gpu {
                sweep_paths: sweep,
                pick_winners: pick,
                volumes: [a, b, c, d],
            } => {
                let column_groups = columns.div_ceil(sweep.lines);
                let row_groups = pieces * rows.div_ceil(share).div_ceil(sweep.lines);
                let (groups, paths, visits) = match winners {
                    Some(_) => (
                        2 * (column_groups + row_groups),
                        4,
                        2 * (vertical + horizontal),
                    ),
                    None => (column_groups, 1, vertical),
                };
                let stored = paths * vertical * self.cells / 2;
                // A vertical path also reads the right descriptors of the columns that it skips.
                let traffic =
                    stored + visits * descriptors + paths.min(2) * vertical * 4 * (share - 1);
                sweep.kernel.launch(
                    Grid::of_groups([groups, 1], [sweep.group, 1]).moving(traffic),
                    &[
                        &p.left,
                        &p.right,
                        a,
                        b,
                        c,
                        d,
                        &self.carries,
                        &p.geometry,
                        &penalties,
                        &band,
                        &piece,
                    ],
                )?;
                let Some(winners) = winners else {
                    return Ok(());
                };
                // Rows that share a path are different groups, and each loads it.
                let traffic = (vertical + points) * self.cells + points * (descriptors + 12);
                pick.kernel.launch(
                    Grid::of_groups([width.div_ceil(pick.lines), rows], [pick.group, 1])
                        .moving(traffic),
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
                        &band[0],
                    ],
                )
            }
            Variant::Cpu {
                sweep_columns,
                sweep_rows,
                volume,
                scratch,
            } => {
                let traffic = vertical * (3 * self.cells + 2 * descriptors);
                sweep_columns.launch(
                    Grid::of_groups([columns.div_ceil(STRIP), 1], [1, 1]).moving(traffic),
                    &[
                        &p.left,
                        &p.right_bytes,
                        volume,
                        &self.carries,
                        &p.geometry,
                        &penalties,
                        &band,
                    ],
                )?;
                let Some(winners) = winners else {
                    return Ok(());
                };
                let traffic = (vertical + 4 * horizontal) * self.cells
                    + 2 * horizontal * descriptors
                    + 12 * points;
                sweep_rows.launch(
                    Grid::of_groups(
                        [scratch.len() / (2 * piece as usize * self.cells), 1],
                        [1, 1],
                    )
                    .moving(traffic),
                    &[
                        &p.left,
                        &p.right_bytes,
                        volume,
                        scratch,
                        winners,
                        &p.right_view,
                        &p.geometry,
                        &penalties,
                        &band,
                        &piece,
                    ],
                )
            }
        }
    }
}

/// The cells that a work-item holds, and both kernels built for that.
///
/// Larger chunks spend less on talking to each other. Smaller ones give a large GPU more to do at
/// once, which counts when the image is small.
fn gpu_kernels(
    gpu: &Gpu,
    planes: &Planes,
    defines: &Defines,
) -> Result<(usize, Grouped, Grouped), DeviceError> {
    let range = planes.shape.range;
    let discrete = gpu.profile() == Profile::Discrete;
    let is_small = range <= 64 && planes.shape.grid().area() <= 1 << 19;
    // Small groups wait less at their barrier, and spread more evenly over many compute units.
    let (mut chunk, sweep_lines) = match (discrete, range) {
        (true, _) if is_small => (8, 256 / range),
        (true, ..=128) => (16, 8 / planes.shape.share()),
        (true, _) => (32, 8 / planes.shape.share()),
        (false, ..64) => (16, 16),
        (false, _) => (32, 16),
    };
    loop {
        let chunks = range.div_ceil(chunk);
        let build = |source, name, most_lines: usize| {
            let (kernel, group) = gpu.fit_kernel(256, |limit| {
                let lines = 1 << (limit / chunks).clamp(1, most_lines).ilog2();
                let defines = defines
                    .clone()
                    .with("WORDS", chunk / 4)
                    .with("LINES", lines);
                Ok((gpu.program(source, &defines)?.kernel(name)?, lines * chunks))
            })?;
            Ok::<_, DeviceError>(Grouped {
                kernel,
                lines: group / chunks,
                group,
            })
        };
        let is_last = chunk == 64;
        if chunks <= gpu.info().max_work_group || is_last {
            let sweep = build(
                source!(
                    "common.cl",
                    "stereo/common.cl",
                    "stereo/semi_global.cl",
                    "stereo/packed.cl",
                    "stereo/sweep_paths.cl"
                ),
                "sweep_paths",
                sweep_lines,
            )?;
            let pick = build(
                source!(
                    "common.cl",
                    "stereo/common.cl",
                    "stereo/semi_global.cl",
                    "stereo/packed.cl",
                    "stereo/pick_winners.cl"
                ),
                "pick_winners",
                32,
            )?;
            if [&sweep, &pick]
                .iter()
                .all(|built| built.group <= built.kernel.max_group())
                || is_last
            {
                return Ok((chunk, sweep, pick));
            }
        }
        chunk *= 2;
    }
}

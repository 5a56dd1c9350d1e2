//! Launches the stages that work point by point, before and after the search.

use super::Pair;
use super::planes::Planes;
use crate::gpu::{Buffer, DeviceError, Gpu, Grid, Kernel, Program, source};
use crate::stereo::constants::SAMPLES;
use crate::stereo::plan::Tuning;

/// Upright masks that are 1 where a pixel is not to be used.
#[derive(Clone, Copy)]
pub(super) struct Masks<'a> {
    /// The user's, for the left image.
    pub(super) own: Option<&'a Buffer<u8>>,
    /// Outside the left and the right raw image.
    pub(super) outside: [Option<&'a Buffer<u8>>; 2],
}

pub(super) struct Refiner {
    pub(super) program: Program,
    reorient: Kernel,
    describe: Kernel,
    join_views: Kernel,
    check: Kernel,
    despeckle: Kernel,
    index_matches: Kernel,
    fill: Kernel,
    median: Kernel,
    probe_regions: Kernel,
    judge_regions: Kernel,
    estimate: Kernel,
}

impl Refiner {
    pub(super) fn new(gpu: &Gpu, planes: &Planes) -> Result<Self, DeviceError> {
        let source = source!(
            "common.cl",
            "stereo/common.cl",
            "stereo/lanes.cl",
            "stereo/byte_vectors.cl",
            "stereo/reorient.cl",
            "stereo/describe.cl",
            "stereo/check.cl",
            "stereo/despeckle.cl",
            "stereo/fill.cl",
            "stereo/median.cl",
            "stereo/regions.cl",
            "stereo/estimate.cl",
            "stereo/publish.cl",
        );
        let defines = planes
            .defines()
            .with("LANES", planes.lanes)
            .with("SPACING", planes.shape.spacing());
        let program = gpu.program(source, &gpu.with_column_split(defines))?;
        Ok(Self {
            reorient: program.kernel("reorient")?,
            describe: program.kernel("describe")?,
            join_views: program.kernel("join_views")?,
            check: program.kernel("check")?,
            despeckle: program.kernel("despeckle")?,
            index_matches: program.kernel("index_matches")?,
            fill: program.kernel("fill")?,
            median: program.kernel("median")?,
            probe_regions: program.kernel("probe_regions")?,
            judge_regions: program.kernel("judge_regions")?,
            estimate: program.kernel("estimate")?,
            program,
        })
    }

    pub(super) fn transpose<'a>(
        &self,
        p: &Planes,
        pair: Pair<'_>,
        target: &'a [Buffer<u8>; 2],
    ) -> Result<Pair<'a>, DeviceError> {
        self.reorient(p, pair, target, [0, p.shape.upright.width as i32, 1, 0])
    }

    /// Mirrors both images and swaps them.
    pub(super) fn mirror<'a>(
        &self,
        p: &Planes,
        [left, right]: Pair<'_>,
        target: &'a [Buffer<u8>; 2],
    ) -> Result<Pair<'a>, DeviceError> {
        let width = p.shape.image().width as i32;
        self.reorient(p, [right, left], target, [width - 1, -1, width, 0])
    }

    fn reorient<'a>(
        &self,
        p: &Planes,
        pair: Pair<'_>,
        target: &'a [Buffer<u8>; 2],
        walk: [i32; 4],
    ) -> Result<Pair<'a>, DeviceError> {
        let size = p.shape.image();
        for (source, target) in pair.into_iter().zip(target) {
            let grid = self.reorient.per_pixel(size).moving(2 * size.area());
            self.reorient
                .launch(grid, &[source, target, &size, &walk])?;
        }
        Ok(target.each_ref())
    }

    pub(super) fn describe(&self, p: &Planes, [left, right]: Pair<'_>) -> Result<(), DeviceError> {
        let traffic = 2 * p.shape.upright.area()
            + p.each_point(p.descriptor_bytes() + 10)
            + p.right_bytes.bytes();
        self.describe.launch(
            by_lanes(&self.describe, p).moving(traffic),
            &[
                left,
                right,
                &p.left,
                &p.right,
                &p.right_bytes,
                &p.guide,
                &p.winners,
                &p.right_view,
                &p.geometry,
            ],
        )
    }

    pub(super) fn join_views(
        &self,
        p: &Planes,
        own: &Buffer<u32>,
        mirrored: &Buffer<u32>,
    ) -> Result<(), DeviceError> {
        let grid = self
            .join_views
            .per_pixel(p.shape.grid())
            .moving(p.each_point(16));
        self.join_views.launch(
            grid,
            &[own, mirrored, &p.winners, &p.right_view, &p.geometry],
        )
    }

    pub(super) fn check(
        &self,
        p: &Planes,
        tuning: &Tuning,
        masks: Masks<'_>,
    ) -> Result<(), DeviceError> {
        let width = p.shape.upright.width as i32;
        let steps = if p.shape.vertical {
            [width, 1]
        } else {
            [1, width]
        };
        let (floor, shift) = p.shape.margin_scale();
        let limits = [tuning.view_tolerance, tuning.min_margin, floor, shift];
        let [left_outside, right_outside] = masks.outside;
        self.check.launch(
            self.check
                .by_columns(p.shape.grid())
                .moving(p.each_point(p.descriptor_bytes() + 12)),
            &[
                &p.winners,
                &p.right_view,
                &p.left,
                &p.right,
                &masks.own,
                &left_outside,
                &right_outside,
                &p.checked,
                &p.evidence,
                &p.geometry,
                &steps,
                &limits,
            ],
        )
    }

    pub(super) fn despeckle(&self, p: &Planes, tuning: &Tuning) -> Result<(), DeviceError> {
        let grid = by_lanes(&self.despeckle, p).moving(p.each_point(4));
        let limits = [tuning.speckle_support, tuning.speckle_range];
        self.despeckle
            .launch(grid, &[&p.checked, &p.kept, &p.geometry, &limits])
    }

    pub(super) fn fill(&self, p: &Planes, tuning: &Tuning) -> Result<(), DeviceError> {
        let bits = p.row_bits.bytes() + p.column_bits.bytes();
        let words = p.row_bits.len().max(p.column_bits.len());
        self.index_matches.launch(
            self.index_matches
                .cover([words, 1], [64, 1])
                .moving(p.each_point(4) + bits),
            &[&p.kept, &p.row_bits, &p.column_bits, &p.geometry],
        )?;
        self.fill.launch(
            self.fill
                .by_columns(p.shape.grid())
                .moving(p.each_point(12) + bits),
            &[
                &p.kept,
                &p.guide,
                &p.winners,
                &p.right_view,
                &p.row_bits,
                &p.column_bits,
                &p.dense[0],
                &p.reasons,
                &p.geometry,
                &(tuning.fill as i32),
                &tuning.fill_radius,
            ],
        )
    }

    pub(super) fn smooth(&self, p: &Planes, tuning: &Tuning) -> Result<(), DeviceError> {
        for (pass, maps) in tuning.medians.iter().zip(p.dense.windows(2)) {
            let grid = by_lanes(&self.median, p).moving(p.each_point(10));
            self.median.launch(
                grid,
                &[
                    &maps[0],
                    &p.guide,
                    &p.kept,
                    &p.evidence,
                    &maps[1],
                    &p.geometry,
                    &pass.spacing,
                    &pass.reach,
                ],
            )?;
        }
        Ok(())
    }

    pub(super) fn judge_regions(&self, p: &Planes, tuning: &Tuning) -> Result<(), DeviceError> {
        let regions = p.shape.regions();
        let group = if p.lanes > 1 {
            1
        } else {
            self.probe_regions.max_group().min(128)
        };
        let traffic =
            regions.area() * (16 * SAMPLES as usize + 8) + p.each_point(4 * p.shape.stride());
        self.probe_regions.launch(
            Grid::of_groups([regions.width, regions.height], [group, 1]).moving(traffic),
            &[
                &p.left,
                &p.right,
                &p.guide,
                &p.kept,
                &p.dense[tuning.medians.len()],
                &p.symptoms,
                &p.geometry,
            ],
        )?;
        let mut weights = [0; 8];
        weights[..6].copy_from_slice(&tuning.model.regional);
        self.judge_regions.launch(
            self.judge_regions
                .cover([regions.width, regions.height], [16, 2])
                .moving(12 * regions.area()),
            &[&p.symptoms, &p.verdicts, &regions, &weights],
        )
    }

    pub(super) fn estimate(&self, p: &Planes, tuning: &Tuning) -> Result<(), DeviceError> {
        self.estimate.launch(
            by_lanes(&self.estimate, p).moving(p.each_point(14)),
            &[
                &p.dense[tuning.medians.len()],
                &p.kept,
                &p.evidence,
                &p.guide,
                &p.reasons,
                &p.verdicts,
                &p.estimates,
                &p.geometry,
                &tuning.model.local,
            ],
        )
    }
}

/// One work-item for every `lanes` grid points of a row.
fn by_lanes(kernel: &Kernel, p: &Planes) -> Grid {
    let grid = p.shape.grid();
    kernel.cover(
        [grid.width.div_ceil(p.lanes), grid.height],
        [if p.lanes > 1 { 8 } else { 64 }, 4],
    )
}

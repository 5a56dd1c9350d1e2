//! Launches what follows ZNCC's filled map: the medians, the subpixel step and the confidence.

use super::planes::{Planes, filled, window_defines};
use super::region_features;
use super::write_outputs::Targets;
use crate::gpu::{Buffer, Frame, Gpu, Grid, Program, Result, Source, args, source};
use crate::image::Size;
use crate::stereo::confidence::{LOCAL_WEIGHTS, REGION_WEIGHTS};
use crate::stereo::constants::{OUTPUT_ROWS, VOID};
use crate::stereo::plan::{Median, Plan};

const SOURCE: Source = source!(
    "lanes.cl",
    "stereo/common.cl",
    "stereo/window.cl",
    "stereo/filters/weighted_median.cl",
    "stereo/mean_features.cl",
    "stereo/filters/score_regions.cl",
    "stereo/filters/subpixel_confidence.cl",
    "stereo/write_outputs.cl"
);

pub(super) struct Filters {
    program: Program,
    /// The result of each median.
    smooth: [Buffer<i16>; 2],
    estimates: Buffer<u32>,
}

impl Filters {
    pub(super) fn new(gpu: &Gpu, p: &Planes) -> Result<Self> {
        let plane = || filled(gpu, p.filled.len(), VOID as i16);
        Ok(Self {
            program: gpu.program(SOURCE, &window_defines(gpu, &p.shape))?,
            smooth: [plane()?, plane()?],
            estimates: filled(gpu, p.filled.len(), 0)?,
        })
    }

    /// From the filled map to the outputs.
    pub(super) fn launch(
        &self,
        frame: &mut Frame,
        p: &Planes,
        plan: &Plan,
        targets: Targets<'_>,
    ) -> Result<()> {
        let (by_lanes, mut dense) = (p.by_lanes(frame.gpu()), &p.filled);
        for (Median { spacing, reach }, smooth) in plan.medians.iter().zip(&self.smooth) {
            let args =
                args! { dense, p.guide, p.kept, p.evidence, smooth, p.geometry, spacing, reach };
            frame.launch(
                &self.program,
                "weighted_median",
                by_lanes.moving(p.each_point(10)),
                &args,
            );
            dense = smooth;
        }
        region_features::launch(frame, p, dense)?;

        let size = p.shape.regions();
        let grid = Grid::cover([size.width, size.height], [16, 2]).moving(16 * size.area());
        let args =
            args! { p.region_features, p.region_scores, p.region_causes, size, REGION_WEIGHTS };
        frame.launch(&self.program, "score_regions", grid, &args);

        let args = args! {
            dense, p.kept, p.evidence, p.guide, p.reasons, p.region_scores,
            self.estimates, p.geometry, LOCAL_WEIGHTS
        };
        frame.launch(
            &self.program,
            "subpixel_confidence",
            by_lanes.moving(p.each_point(14)),
            &args,
        );

        let size = p.shape.upright;
        let items = Size::new(size.width, size.height.div_ceil(OUTPUT_ROWS));
        let grid = Grid::by_columns(frame.gpu().profile(), items)
            .moving(p.each_point(4) + targets.traffic);
        let args = args! { self.estimates, size, p.in_upright_order(), targets.args };
        frame.launch(&self.program, "write_outputs", grid, &args);
        Ok(())
    }
}

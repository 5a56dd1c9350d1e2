//! Launches `kernels/depth/floor`.

use super::constants::{self, COLUMNS, HYPOTHESES, MAX_BEARINGS, ROWS, WALKERS};
use super::layout::{Gates, Level, Survey, Walk};
use super::plan::{MAX_SAMPLES, Plan};
use crate::depth::DepthView;
use crate::gpu::{
    Cached, Footprint, Frame, Grid, OnDevice, Profile, Program, Result, Slot, Uploaded, args,
    source,
};
use crate::image::Size;

const POINTS: usize = COLUMNS * ROWS;
const LEVEL_WORDS: usize = size_of::<[Level; 2]>() / 4;

#[derive(Default)]
pub(super) struct DeviceFloor {
    program: Cached<[bool; 2], Program>,
    bearings: Uploaded<[f32; 2]>,
    grid: Slot<f32>,
    votes: Slot<u32>,
    lines: Slot<f32>,
    points: Slot<u32>,
    errors: Slot<u8>,
    survey: Slot<u32>,
}

impl DeviceFloor {
    /// At most, since the bearings depend on the lens.
    pub(super) fn footprint(size: Size) -> Footprint {
        let samples = (size.width.max(size.height) / 2).min(MAX_SAMPLES);
        Footprint::device(16 * POINTS + 8 * HYPOTHESES + MAX_BEARINGS * (5 * (samples + 1) + 28))
            + Footprint::output(4 * LEVEL_WORDS + MAX_BEARINGS * size_of::<Walk>())
    }

    pub(super) fn launch<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        (plan, gates): (&Plan, Gates),
        result: &'a mut Option<Survey>,
    ) -> Result<()> {
        let gpu = frame.gpu().clone();
        let (parts, most_lanes) = match gpu.profile() {
            Profile::Cpu => (1, 1),
            _ => (32, 256),
        };
        let kind = [view.rays.is_some(), view.deviation.is_some()];
        let program = self.program.get(kind, || {
            let source = source!(
                "depth/floor/geometry.cl",
                "depth/floor/plane.cl",
                "depth/floor/profile.cl",
                "depth/floor/walk.cl"
            );
            let defines = constants::defines().unfused().with("PARTS", parts);
            gpu.program(
                source,
                &defines
                    .flag("HAS_LENS", kind[0])
                    .flag("HAS_DEVIATION", kind[1]),
            )
        })?;
        let groups = |count: usize, name| -> Result<Grid> {
            Ok(Grid::of_groups(
                [count, 1],
                [program.max_group(name)?.min(most_lanes), 1],
            ))
        };
        let (count, samples) = (plan.limits.count as usize, plan.limits.samples as usize);
        let bearings = self.bearings.of(&gpu, Some(&plan.bearings))?;
        let grid = self.grid.buffer(&gpu, 4 * POINTS + 2)?;
        let votes = self.votes.buffer(&gpu, 2 * HYPOTHESES)?;
        let lines = self.lines.buffer(&gpu, 5 * count)?;
        // The walk loads one row more than it uses.
        let points = self.points.buffer(&gpu, count * (samples + 1))?;
        let errors = self.errors.buffer(&gpu, count * (samples + 1))?;
        let words = LEVEL_WORDS + count * size_of::<Walk>() / 4;
        let survey = self.survey.output_buffer(&gpu, words)?;
        let seen = args! { view.depth, view.deviation, view.rays, plan.camera };

        let work = groups(1, "sample_floor")?.moving(21 * POINTS);
        frame.launch(
            program,
            "sample_floor",
            work,
            &args! { seen, plan.fit_depth, grid, votes },
        );
        let work = Grid::cover([parts, 2 * HYPOTHESES], [parts, 8]).moving(16 * POINTS);
        let work = work.computing(40 * HYPOTHESES * POINTS);
        frame.launch(program, "score_floors", work, &args! { grid, gates, votes });
        let work = groups(2, "fit_floor")?.moving(16 * POINTS + 28 * count);
        let args = args! { grid, votes, gates, plan.camera, bearings, count, survey, lines };
        frame.launch(program, "fit_floor", work, &args);

        let work = Grid::by_columns(gpu.profile(), Size::new(count, samples));
        let args = args! { seen, view.saturated, survey, lines, plan.limits, points, errors };
        frame.launch(
            program,
            "sample_profiles",
            work.moving(10 * count * samples),
            &args,
        );
        let work = Grid::of_groups([count.div_ceil(WALKERS), 1], [WALKERS, 1]);
        let args = args! { points, errors, plan.limits, survey };
        frame.launch(
            program,
            "walk_profiles",
            work.moving(5 * count * samples),
            &args,
        );

        frame.download(&survey, |words| {
            let (levels, walks) = words.split_at(LEVEL_WORDS);
            *result = Some(Survey {
                levels: bytemuck::pod_read_unaligned(bytemuck::cast_slice(levels)),
                walks: bytemuck::cast_slice(walks).to_vec(),
            });
        });
        Ok(())
    }
}

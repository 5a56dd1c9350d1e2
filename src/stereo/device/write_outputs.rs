//! Gives the last stage its outputs, and brings what is wanted to the host.

use std::sync::Arc;

use super::count_status::{self, Counts};
use super::planes::{Masks, Planes};
use crate::gpu::{Arg, Buffer, Footprint, Frame, Gpu, Result, Slot, args};
use crate::image::{Rgb, Size};
use crate::stereo::Outputs;
use crate::stereo::maps::{Demand, Maps};
use crate::stereo::plan::{Plan, Shape};
use crate::stereo::tables::{DisparityEntry, ScoreEntry};

pub(super) struct OutputBuffers {
    /// That of the last frame, whose tables and memories are on the device.
    plan: Option<Arc<Plan>>,
    by_disparity: Buffer<DisparityEntry>,
    by_score: Buffer<ScoreEntry>,
    slots: Slots,
}

/// The depth, and its deviation codes.
pub(super) type Depth = (Buffer<f32>, Buffer<u8>);

/// The kernels' `OUTPUT_PARAMETERS`, and the bytes that they move.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub(super) args: &'a [&'a dyn Arg],
    pub(super) traffic: usize,
}

#[derive(Default)]
struct Slots {
    estimates: Slot<u32>,
    memories: Slot<u32>,
    disparity: Slot<f32>,
    depth: Slot<f32>,
    depth_error: Slot<f32>,
    confidence: Slot<f32>,
    status: Slot<u8>,
    deviation: Slot<u8>,
    color: Slot<Rgb>,
    counts: Slot<Counts>,
}

impl OutputBuffers {
    pub(super) fn footprint(size: Size, demand: Demand, temporal_filter: bool) -> Footprint {
        let (outputs, depth_view) = (demand.outputs, demand.depth_view);
        let bytes = [
            (depth_view || outputs.contains(Outputs::DEPTH), 4),
            (depth_view, 1),
            (outputs.contains(Outputs::DISPARITY), 4),
            (outputs.contains(Outputs::DEPTH_ERROR), 4),
            (outputs.contains(Outputs::CONFIDENCE), 4),
            (outputs.intersects(Outputs::STATUS | Outputs::COUNTS), 1),
            (outputs.contains(Outputs::DISPARITY_COLOR), 3),
        ];
        let each = bytes.map(|(wanted, bytes)| usize::from(wanted) * bytes * size.area());
        let words = usize::from(temporal_filter) + usize::from(demand.steps);
        let kept = Footprint::device(words * 4 * size.area());
        each.into_iter()
            .fold(kept, |sum, bytes| sum + Footprint::output(bytes))
    }

    pub(super) fn new(gpu: &Gpu, shape: &Shape) -> Result<Self> {
        Ok(Self {
            plan: None,
            by_disparity: gpu.buffer(16 * shape.span)?,
            by_score: gpu.buffer(256)?,
            slots: Slots::default(),
        })
    }

    /// `write` launches the stages that end in the outputs. Returns the depth if a depth view is
    /// demanded.
    pub(super) fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        p: &Planes,
        (plan, demand): (&Arc<Plan>, Demand),
        (grey, masks): (&Buffer<u8>, Masks<'_>),
        maps: &'a mut Maps,
        write: impl FnOnce(&mut Frame<'a>, Targets<'_>) -> Result<()>,
    ) -> Result<Option<Depth>> {
        let is_continued = matches!(&self.plan, Some(last) if Arc::ptr_eq(last, plan));
        frame.carry(&mut self.plan, plan.clone());
        if !is_continued {
            self.slots.memories = Slot::default();
            self.by_disparity.overwrite(&plan.by_disparity)?;
            self.by_score.overwrite(&plan.by_score)?;
        }

        let (s, size) = (&mut self.slots, p.shape.upright);
        let wants = |output| demand.outputs.contains(output);
        macro_rules! output {
            ($name:ident, $flag:ident) => {
                s.$name
                    .output(frame, wants(Outputs::$flag), size, &mut maps.$name)?
            };
        }
        let disparity = output!(disparity, DISPARITY);
        let error = output!(depth_error, DEPTH_ERROR);
        let confidence = output!(confidence, CONFIDENCE);
        let color = output!(color, DISPARITY_COLOR);
        let (mut depth, mut status) = (output!(depth, DEPTH), output!(status, STATUS));
        // Later kernels may need what the host does not.
        let (gpu, area) = (frame.gpu(), size.area());
        let (mut deviation, mut memories) = (None, None);
        if demand.depth_view {
            depth = Some(s.depth.output_buffer(gpu, area)?);
            deviation = Some(s.deviation.buffer(gpu, area)?);
        }
        if wants(Outputs::COUNTS) {
            status = Some(s.status.output_buffer(gpu, area)?);
        }
        if plan.temporal_filter {
            memories = Some(s.memories.buffer(gpu, area)?);
        }
        let estimates = (demand.steps.then(|| s.estimates.buffer(gpu, area))).transpose()?;

        let written = Self::footprint(size, demand, plan.temporal_filter);
        let traffic = 2 * written.device + written.transferred;
        let is_filtered = memories.is_some() || masks.own.is_some() || masks.outside[0].is_some();
        let has_extras = demand.steps || error.is_some() || confidence.is_some() || color.is_some();
        let args = &args! {
            grey, masks.own, masks.outside[0], self.by_disparity, self.by_score, memories, estimates,
            disparity, depth, error, confidence, status, deviation, color, plan.gates, is_continued,
            is_filtered, has_extras
        };
        write(frame, Targets { args, traffic })?;
        if let Some(status) = status.filter(|_| wants(Outputs::COUNTS)) {
            count_status::launch(frame, p, &status, &mut s.counts, &mut maps.counts)?;
        }
        frame.download(&p.region_causes, |causes| {
            maps.region_causes = causes.to_vec()
        });
        if let Some(estimates) = &estimates {
            let steps = maps.steps.insert(Default::default());
            p.download_steps(frame, estimates, steps);
        }
        Ok(depth.zip(deviation))
    }
}

//! Launches the last stage, and brings what is wanted to the host.

use std::sync::Arc;

use super::count_status::{self, Counts};
use super::planes::{Masks, Planes};
use crate::gpu::{Buffer, DeviceError, Footprint, Frame, Gpu, Slot};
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

/// The depth, and 1 where it is measured.
pub(super) type Depth = (Buffer<f32>, Buffer<u8>);

#[derive(Default)]
struct Slots {
    memories: Slot<u32>,
    disparity: Slot<f32>,
    depth: Slot<f32>,
    error: Slot<f32>,
    confidence: Slot<f32>,
    status: Slot<u8>,
    measured: Slot<u8>,
    color: Slot<Rgb>,
    counts: Slot<Counts>,
}

impl OutputBuffers {
    pub(super) fn footprint(
        size: Size,
        Demand {
            outputs,
            depth_view,
            ..
        }: Demand,
        temporal_filter: bool,
    ) -> Footprint {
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
        let memories = Footprint::device(usize::from(temporal_filter) * 4 * size.area());
        each.into_iter()
            .fold(memories, |sum, bytes| sum + Footprint::output(bytes))
    }

    pub(super) fn new(gpu: &Gpu, shape: &Shape) -> Result<Self, DeviceError> {
        Ok(Self {
            plan: None,
            by_disparity: gpu.buffer(16 * shape.range)?,
            by_score: gpu.buffer(256)?,
            slots: Slots::default(),
        })
    }

    /// Returns the depth if a depth view is demanded.
    pub(super) fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        p: &Planes,
        (plan, demand): (&Arc<Plan>, Demand),
        (grey, masks): (&Buffer<u8>, Masks<'_>),
        maps: &'a mut Maps,
    ) -> Result<Option<Depth>, DeviceError> {
        let is_continued = self
            .plan
            .as_ref()
            .is_some_and(|last| Arc::ptr_eq(last, plan));
        frame.carry(&mut self.plan, plan.clone());
        if !is_continued {
            self.slots.memories = Slot::default();
            self.by_disparity.overwrite(&plan.by_disparity)?;
            self.by_score.overwrite(&plan.by_score)?;
        }

        let (s, size, wants) = (&mut self.slots, p.shape.upright, |output| {
            demand.outputs.contains(output)
        });
        let disparity =
            s.disparity
                .output(frame, wants(Outputs::DISPARITY), size, &mut maps.disparity)?;
        let error = s.error.output(
            frame,
            wants(Outputs::DEPTH_ERROR),
            size,
            &mut maps.depth_error,
        )?;
        let confidence = s.confidence.output(
            frame,
            wants(Outputs::CONFIDENCE),
            size,
            &mut maps.confidence,
        )?;
        let color = s.color.output(
            frame,
            wants(Outputs::DISPARITY_COLOR),
            size,
            &mut maps.color,
        )?;
        let depth = s
            .depth
            .output(frame, wants(Outputs::DEPTH), size, &mut maps.depth)?;
        let status = s
            .status
            .output(frame, wants(Outputs::STATUS), size, &mut maps.status)?;
        // Later kernels may need what the host does not.
        let (gpu, area) = (frame.gpu(), size.area());
        let depth = depth.or(demand
            .depth_view
            .then(|| s.depth.host_buffer(gpu, area))
            .transpose()?);
        let status = status.or(wants(Outputs::COUNTS)
            .then(|| s.status.host_buffer(gpu, area))
            .transpose()?);
        let measured = demand
            .depth_view
            .then(|| s.measured.buffer(gpu, area))
            .transpose()?;
        let memories = plan
            .temporal_filter
            .then(|| s.memories.buffer(gpu, area))
            .transpose()?;

        let written = Self::footprint(size, demand, plan.temporal_filter);
        let greys = (p.shape.stride() - 1) * area;
        let traffic = p.each_point(4) + greys + 2 * written.device + written.transferred;
        let kernel = &p.kernels["write_outputs"];
        frame.launch(
            kernel,
            kernel
                .by_columns(size.blocks(p.shape.stride()))
                .moving(traffic),
            &[
                &p.disparities,
                &p.confidences,
                &p.statuses,
                grey,
                &masks.own,
                &masks.outside[0],
                &self.by_disparity,
                &self.by_score,
                &memories,
                &disparity,
                &depth,
                &error,
                &confidence,
                &status,
                &measured,
                &color,
                &size,
                &p.upright(),
                &plan.gates,
                &i32::from(is_continued),
            ],
        );
        if let Some(status) = status.filter(|_| wants(Outputs::COUNTS)) {
            count_status::launch(frame, p, &status, &mut s.counts, &mut maps.counts)?;
        }
        frame.download(&p.region_scores, |scores| maps.regions = scores.to_vec());
        if demand.steps {
            p.download_steps(
                frame,
                plan.medians.len(),
                maps.steps.insert(Default::default()),
            );
        }
        Ok(depth.zip(measured))
    }
}

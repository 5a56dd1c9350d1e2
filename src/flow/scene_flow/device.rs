//! Launches `kernels/flow/scene`, and keeps the buffers.

use super::model::{self, Interval, SceneFrame, at_one_metre, nodes};
use crate::camera::Rig;
use crate::depth::{DepthView, InversePinhole};
use crate::flow::device::{CPU_LANES, DeviceFlow, launch};
use crate::gpu::{Arg, Buffer, DeviceError, Frame, Gpu, KernelSet, OnDevice, Slot, source};
use crate::image::Size;

pub(in crate::flow) struct DeviceSceneFlow {
    kernels: KernelSet,
    size: Size,
    /// The earlier frame's, and the later one's.
    disparities: [Buffer<f32>; 2],
    track: Buffer<f32>,
    node_flow: Buffer<f32>,
    node_track: Buffer<f32>,
    node_weight: Buffer<f32>,
    fit: Buffer<f32>,
    velocity: Slot<[f32; 3]>,
    contact: Slot<f32>,
}

impl DeviceSceneFlow {
    pub(in crate::flow) fn new(gpu: &Gpu, size: Size) -> Result<Self, DeviceError> {
        let source = source!(
            "common.cl",
            "lanes.cl",
            "depth/pinhole.cl",
            "flow/planes.cl",
            "flow/scene/track.cl",
            "flow/scene/growth.cl",
            "flow/scene/velocity.cl"
        );
        let program = gpu.program(
            source,
            &model::defines().with("LANES", gpu.lanes(CPU_LANES)),
        )?;
        let node_pair = || gpu.buffer(2 * nodes(size).area());
        Ok(Self {
            kernels: program.kernels(&[
                "scene_disparity",
                "scene_track",
                "scene_sample",
                "scene_fit",
                "scene_velocity",
            ])?,
            size,
            disparities: [gpu.buffer(size.area())?, gpu.buffer(size.area())?],
            track: gpu.buffer(2 * size.area())?,
            node_flow: node_pair()?,
            node_track: node_pair()?,
            node_weight: gpu.buffer(nodes(size).area())?,
            fit: node_pair()?,
            velocity: Slot::default(),
            contact: Slot::default(),
        })
    }

    /// Makes `view` the later frame, and the later the earlier.
    pub(in crate::flow) fn push_depth(
        &mut self,
        frame: &mut Frame,
        view: &DepthView<OnDevice>,
        rig: &Rig,
    ) {
        self.disparities.swap(0, 1);
        let (kernel, area) = (&self.kernels["scene_disparity"], self.size.area());
        let grid = kernel.cover([area, 1], [256, 1]).moving(9 * area);
        let (count, scale) = (area as i32, at_one_metre(rig));
        frame.launch(
            kernel,
            grid,
            &[
                &view.depth,
                &view.measured,
                &count,
                &scale,
                &self.disparities[1],
            ],
        );
    }

    pub(in crate::flow) fn launch<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        pair: &DeviceFlow,
        interval: Interval,
        result: &'a mut SceneFrame,
    ) -> Result<(), DeviceError> {
        let (size, nodes, flow) = (self.size, nodes(self.size), pair.flow());
        let velocity =
            self.velocity
                .output(frame, interval.wants_velocity, size, &mut result.velocity)?;
        let contact =
            self.contact
                .output(frame, interval.wants_contact, size, &mut result.contact)?;
        let ([first, second], [before, after]) = (pair.greys(), &self.disparities);
        let Self {
            kernels,
            track,
            node_flow,
            node_track,
            node_weight,
            fit,
            ..
        } = &*self;

        let arguments: [&dyn Arg; 7] = [first, second, flow, before, after, &size, track];
        launch(frame, &kernels["scene_track"], size, 8, &arguments);
        let (kernel, node_planes) = (
            &kernels["scene_sample"],
            [node_flow as &dyn Arg, node_track, node_weight, &nodes],
        );
        let grid = kernel.per_pixel(nodes).moving(32 * nodes.area());
        frame.launch(
            kernel,
            grid,
            &[&[flow as &dyn Arg, track, &size], &node_planes[..]].concat(),
        );
        launch(
            frame,
            &kernels["scene_fit"],
            nodes,
            7,
            &[&node_planes[..], &[fit]].concat(),
        );

        let (kernel, pinhole) = (
            &kernels["scene_velocity"],
            InversePinhole::from(interval.rig.left),
        );
        frame.launch(
            kernel,
            kernel.per_pixel(size).moving(33 * size.area()),
            &[
                flow,
                track,
                &size,
                node_track,
                fit,
                &nodes,
                &pinhole,
                &at_one_metre(&interval.rig),
                &interval.seconds,
                &interval.certainty,
                &velocity,
                &contact,
            ],
        );
        Ok(())
    }
}

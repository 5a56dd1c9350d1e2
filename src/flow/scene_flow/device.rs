//! Launches `kernels/flow/scene`, and keeps the buffers.

use super::model::{self, Interval, SceneFrame, at_one_metre, nodes};
use crate::camera::Rig;
use crate::depth::{DepthView, InversePinhole};
use crate::flow::device::{CPU_LANES, DeviceFlow, by_lanes};
use crate::gpu::{Buffer, Frame, Gpu, Grid, OnDevice, Program, Result, Slot, args, source};
use crate::image::Size;

pub(in crate::flow) struct DeviceSceneFlow {
    program: Program,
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
    pub(in crate::flow) fn new(gpu: &Gpu, size: Size) -> Result<Self> {
        let source = source!(
            "lanes.cl",
            "depth/pinhole.cl",
            "flow/planes.cl",
            "flow/scene/track.cl",
            "flow/scene/growth.cl",
            "flow/scene/velocity.cl"
        );
        let defines = model::defines().with("LANES", gpu.lanes(CPU_LANES));
        let node_pair = || gpu.buffer(2 * nodes(size).area());
        Ok(Self {
            program: gpu.program(source, &defines)?,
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
        let (area, later) = (self.size.area(), &self.disparities[1]);
        let grid = Grid::linear(area).moving(9 * area);
        let args = args! { view.depth, view.deviation, area, at_one_metre(rig), later };
        frame.launch(&self.program, "scene_disparity", grid, &args);
    }

    pub(in crate::flow) fn launch<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        pair: &DeviceFlow,
        interval: Interval,
        result: &'a mut SceneFrame,
    ) -> Result<()> {
        let (size, nodes, flow) = (self.size, nodes(self.size), pair.flow());
        let (program, track, rig) = (&self.program, &self.track, &interval.rig);
        let (is_wanted, image) = (interval.wants_velocity, &mut result.velocity);
        let velocity = self.velocity.output(frame, is_wanted, size, image)?;
        let (is_wanted, image) = (interval.wants_contact, &mut result.contact);
        let contact = self.contact.output(frame, is_wanted, size, image)?;

        let grid = by_lanes(frame.gpu(), size, 8);
        let args = args! { pair.greys(), flow, self.disparities, size, track };
        frame.launch(program, "scene_track", grid, &args);

        let at_nodes = args! { self.node_flow, self.node_track, self.node_weight, nodes };
        let grid = Grid::per_pixel(nodes).moving(32 * nodes.area());
        let args = args! { flow, track, size, at_nodes };
        frame.launch(program, "scene_sample", grid, &args);

        let grid = by_lanes(frame.gpu(), nodes, 7).computing(8000 * nodes.area());
        frame.launch(program, "scene_fit", grid, &args![at_nodes, self.fit]);

        let grid = Grid::per_pixel(size).moving(33 * size.area());
        let args = args! {
            flow, track, size, self.node_track, self.fit, nodes, InversePinhole::from(rig.left),
            at_one_metre(rig), interval.seconds, interval.certainty, velocity, contact
        };
        frame.launch(program, "scene_velocity", grid, &args);
        Ok(())
    }
}

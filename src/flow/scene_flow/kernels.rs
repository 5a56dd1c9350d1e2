//! Launches `kernels/flow/scene`, and keeps the buffers.

use super::{DepthInput, Job, SceneFrame, at_one_metre, constants, nodes, pinhole};
use crate::flow::kernels::{self as flow, LaneKernel};
use crate::gpu::{Buffer, DeviceError, Gpu, Kernel, Output, source};
use crate::image::Size;

pub(super) struct Kernels {
    gpu: Gpu,
    to_disparity: Kernel,
    follow: LaneKernel,
    sample: Kernel,
    fit_growth: LaneKernel,
    to_velocity: Kernel,
    size: Size,
    /// The earlier frame's, and the later one's.
    disparities: [Buffer<f32>; 2],
    track: Buffer<f32>,
    node_flow: Buffer<f32>,
    node_track: Buffer<f32>,
    node_weight: Buffer<f32>,
    fit: Buffer<f32>,
    velocity: Output<[f32; 3]>,
    contact: Output<f32>,
}

impl Kernels {
    pub(super) fn new(gpu: &Gpu, size: Size) -> Result<Self, DeviceError> {
        let defines = constants().with("LANES", flow::lanes(gpu));
        let program = gpu.program(
            source!(
                "common.cl",
                "flow/lanes.cl",
                "flow/scene/track.cl",
                "flow/scene/growth.cl",
                "flow/scene/velocity.cl"
            ),
            &defines,
        )?;
        let node_pair = || gpu.buffer(2 * nodes(size).area());
        Ok(Self {
            gpu: gpu.clone(),
            to_disparity: program.kernel("scene_disparity")?,
            follow: LaneKernel::new(gpu, &program, "scene_track")?,
            sample: program.kernel("scene_sample")?,
            fit_growth: LaneKernel::new(gpu, &program, "scene_fit")?,
            to_velocity: program.kernel("scene_velocity")?,
            size,
            disparities: [gpu.buffer(size.area())?, gpu.buffer(size.area())?],
            track: gpu.buffer(2 * size.area())?,
            node_flow: node_pair()?,
            node_track: node_pair()?,
            node_weight: gpu.buffer(nodes(size).area())?,
            fit: node_pair()?,
            velocity: Output::default(),
            contact: Output::default(),
        })
    }

    pub(super) fn push_depth(&mut self, input: DepthInput<'_>) -> Result<(), DeviceError> {
        self.disparities.swap(0, 1);
        let (kernel, area) = (&self.to_disparity, self.size.area());
        kernel.launch(
            kernel.cover([area, 1], [256, 1]).moving(9 * area),
            &[
                input.depth.on_device(),
                &input.measured.map(|plane| plane.on_device()),
                &(area as i32),
                &at_one_metre(&input.rig),
                &self.disparities[1],
            ],
        )
    }

    pub(super) fn submit(&mut self, pair: &flow::Kernels, job: Job) -> Result<(), DeviceError> {
        self.velocity
            .provide(&self.gpu, self.size, job.wanted.velocity)?;
        self.contact
            .provide(&self.gpu, self.size, job.wanted.contact)?;
        let (size, nodes, flow) = (self.size, nodes(self.size), pair.flow());
        let ([first, second], [before, after]) = (pair.greys(), &self.disparities);
        let (track, node_flow, node_track) = (&self.track, &self.node_flow, &self.node_track);
        self.follow
            .launch(size, 8, &[first, second, flow, before, after, &size, track])?;
        self.sample.launch(
            self.sample.per_pixel(nodes).moving(32 * nodes.area()),
            &[
                flow,
                track,
                &size,
                node_flow,
                node_track,
                &self.node_weight,
                &nodes,
            ],
        )?;
        self.fit_growth.launch(
            nodes,
            7,
            &[node_flow, node_track, &self.node_weight, &nodes, &self.fit],
        )?;

        self.to_velocity.launch(
            self.to_velocity.per_pixel(size).moving(33 * size.area()),
            &[
                flow,
                track,
                &size,
                node_track,
                &self.fit,
                &nodes,
                &pinhole(&job.rig),
                &at_one_metre(&job.rig),
                &job.seconds,
                &job.certainty,
                &self.velocity,
                &self.contact,
            ],
        )?;
        self.velocity.request()?;
        self.contact.request()
    }

    pub(super) fn collect(&mut self) -> Result<SceneFrame, DeviceError> {
        Ok(SceneFrame {
            velocity: self.velocity.collect()?,
            contact: self.contact.collect()?,
        })
    }
}

//! Flow, scene flow and time to contact of a stereo camera, within that camera's own frames.

use super::estimator::{Estimator, FlowInput};
use super::scene_flow::{self, DeviceSceneFlow, Interval, SceneFrame};
use super::{FlowFrame, FlowOutputs, FlowSettings, Step};
use crate::camera::Rig;
use crate::cloud::CloudSettings;
use crate::depth::{DepthConsumer, DepthView};
use crate::gpu::{Cached, Footprint, Frame, Location, OnDevice, OnHost, Result};
use crate::image::{Image, Size};
use crate::params::{Rules, parameters};
use crate::prepare::Grey;

parameters! {
    /// The motion parameters of a node with depth.
    pub(crate) struct MotionSettings {
        /// `time_to_contact` is infinite unless a point approaches by this many standard deviations
        /// of the measurement. Lower it to see slower approaches, and more false ones.
        contact_certainty: f64 = 3.0, 0.0..=100.0;
    }
    nested {
        flow: FlowSettings = "flow_";
    }
}

impl Rules for MotionSettings {}

/// Which of a [`MotionFrame`]'s images to make.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MotionOutputs {
    pub(crate) flow: FlowOutputs,
    pub(crate) velocity: bool,
    pub(crate) contact: bool,
}

#[derive(Default)]
pub(crate) struct MotionFrame {
    /// `None` if the frame had no depth.
    pub(crate) step: Option<Step>,
    pub(crate) flow: FlowFrame,
    pub(crate) scene: SceneFrame,
}

/// Takes no memory before its first frame.
#[derive(Default)]
pub(crate) struct Motion {
    request: Request,
    estimator: Estimator,
    /// That of the last frame, if scene flow has kept its depth.
    last_rig: Option<Rig>,
    on_device: Cached<Size, DeviceSceneFlow>,
    /// The last two disparity images.
    on_host: [Image<f32>; 2],
    result: MotionFrame,
}

#[derive(Default)]
struct Request {
    settings: MotionSettings,
    /// In nanoseconds.
    stamp: i64,
    wanted: MotionOutputs,
}

impl Request {
    fn input<'a, L: Location>(&'a self, grey: &'a Grey<L>) -> FlowInput<'a, L> {
        (&self.settings.flow, grey, self.stamp, self.wanted.flow)
    }

    fn wants_scene_flow(&self) -> bool {
        self.wanted.velocity || self.wanted.contact
    }

    fn interval(&self, step: Step, last_rig: Option<Rig>, rig: Rig) -> Option<Interval> {
        let Step::Pair(seconds) = step else {
            return None;
        };
        (last_rig == Some(rig)).then_some(Interval {
            rig,
            seconds: seconds as f32,
            certainty: self.settings.contact_certainty as f32,
            wants_velocity: self.wanted.velocity,
            wants_contact: self.wanted.contact,
        })
    }
}

impl Motion {
    /// Forgets the previous frame.
    pub(crate) fn reset(&mut self) {
        self.estimator.reset();
    }

    /// Says what to make of the next view. `settings` must be valid.
    pub(crate) fn request(&mut self, settings: &MotionSettings, stamp: i64, wanted: MotionOutputs) {
        self.request = Request {
            settings: settings.clone(),
            stamp,
            wanted,
        };
        if !self.request.wants_scene_flow() {
            (self.last_rig, self.on_device, self.on_host) = Default::default();
        }
    }

    pub(crate) fn take(&mut self) -> MotionFrame {
        std::mem::take(&mut self.result)
    }
}

impl DepthConsumer for Motion {
    fn footprint(&self, size: Size, _: &CloudSettings) -> Footprint {
        const BYTES_PER_PIXEL: usize = 120;
        Footprint::device(BYTES_PER_PIXEL * size.area())
    }

    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        _: &CloudSettings,
    ) -> Result<()> {
        let (Some((rig, grey)), request, result) = (&view.stereo, &self.request, &mut self.result)
        else {
            return Ok(());
        };
        let (input, estimator) = (request.input(grey), &mut self.estimator);
        let (step, flow) = estimator.launch(frame, input, &mut result.flow)?;
        result.step = Some(step);
        if !request.wants_scene_flow() {
            return Ok(());
        }
        let interval = request.interval(step, self.last_rig, *rig);
        frame.carry(&mut self.last_rig, *rig);
        let build = || DeviceSceneFlow::new(frame.gpu(), view.size);
        let scene_flow = self.on_device.get(view.size, build)?;
        scene_flow.push_depth(frame, view, rig);
        interval.map_or(Ok(()), |interval| {
            scene_flow.launch(frame, flow, interval, &mut result.scene)
        })
    }

    fn reference(&mut self, view: &DepthView<OnHost>, _: &CloudSettings) {
        let (Some((rig, grey)), request, result) = (&view.stereo, &self.request, &mut self.result)
        else {
            return;
        };
        let (input, estimator) = (request.input(grey), &mut self.estimator);
        let (step, flow) = estimator.reference(input, &mut result.flow);
        result.step = Some(step);
        if request.wants_scene_flow() {
            self.on_host.swap(0, 1);
            self.on_host[1] = scene_flow::reference::disparity(view, rig);
            if let Some(interval) = request.interval(step, self.last_rig.replace(*rig), *rig) {
                result.scene = scene_flow::reference::scene_flow(flow, &self.on_host, interval);
            }
        }
    }
}

//! The motion topics, for a processor that has a grey image, and perhaps depth, on the device.

use super::{Diagnosis, Failure, Outbox, Topic};
use crate::flow::{
    DepthInput, Estimator, FlowOutputs, FlowSettings, SceneFlow, SceneOutputs, Step,
};
use crate::gpu::Device;
use crate::messages::Header;
use crate::params::{Rules, Table, parameters};
use crate::prepare::Grey;

/// Pixels from the previous frame to this one, at the previous frame's pixels like all four.
pub(crate) const FLOW: Topic = Topic::image("flow");
pub(crate) const FLOW_COLOR: Topic = Topic::image("flow_color");
/// Metres a second.
pub(crate) const SCENE_FLOW: Topic = Topic::image("scene_flow");
/// Seconds.
pub(crate) const TIME_TO_CONTACT: Topic = Topic::image("time_to_contact");
pub(crate) const MOTION_TOPICS: [Topic; 4] = [FLOW, FLOW_COLOR, SCENE_FLOW, TIME_TO_CONTACT];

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

impl From<FlowSettings> for MotionSettings {
    fn from(flow: FlowSettings) -> Self {
        Self {
            flow,
            ..Self::default()
        }
    }
}

/// Costs time and memory only while one of its topics is wanted.
pub(crate) struct Motion {
    flow: Estimator,
    scene_flow: SceneFlow,
    certainty: f32,
    /// What the node puts before the names of the flow's parameters.
    prefix: &'static str,
    /// How the frame in flight follows the one before.
    step: Option<Step>,
}

impl Motion {
    /// About what flow and scene flow take of the device's memory.
    pub(crate) const BYTES_PER_PIXEL: usize = 120;

    pub(crate) fn new(device: &Device, settings: &MotionSettings) -> Result<Self, Failure> {
        settings.validate()?;
        Ok(Self {
            flow: Estimator::new(device, settings.flow.clone())?,
            scene_flow: SceneFlow::new(device),
            certainty: settings.contact_certainty as f32,
            prefix: "flow_",
            step: None,
        })
    }

    /// For a node that does nothing else, and so builds the kernels at once.
    pub(crate) fn for_one_camera(
        device: &Device,
        settings: &FlowSettings,
    ) -> Result<Self, Failure> {
        let motion = Self::new(device, &settings.clone().into())?;
        motion.flow.build()?;
        Ok(Self {
            prefix: "",
            ..motion
        })
    }

    /// A refusal leaves the old settings in force.
    pub(crate) fn configure(&mut self, settings: &MotionSettings) -> Result<(), Failure> {
        settings.validate()?;
        self.flow.configure(settings.flow.clone())?;
        self.certainty = settings.contact_certainty as f32;
        Ok(())
    }

    /// Forgets the previous frame.
    pub(crate) fn reset(&mut self) {
        self.flow.reset();
        self.scene_flow.reset();
    }

    /// Resets, and frees the buffers.
    pub(crate) fn release(&mut self) {
        self.flow.release();
        self.scene_flow.release();
    }

    /// Queues what `outbox` wants. Without `depth` there is only the flow. Call it for every frame,
    /// so that a frame from before a pause is not taken for the previous one.
    pub(crate) fn submit(
        &mut self,
        header: &Header,
        grey: Grey<'_>,
        depth: Option<DepthInput<'_>>,
        outbox: &Outbox,
    ) -> Result<(), Failure> {
        self.step = None;
        if !MOTION_TOPICS.into_iter().any(|topic| outbox.wants(topic)) {
            self.release();
            return Ok(());
        }
        let mut wanted = FlowOutputs::empty();
        wanted.set(FlowOutputs::FLOW, outbox.wants(FLOW));
        wanted.set(FlowOutputs::COLOR, outbox.wants(FLOW_COLOR));
        let in_space = SceneOutputs {
            velocity: outbox.wants(SCENE_FLOW),
            contact: outbox.wants(TIME_TO_CONTACT),
        };
        self.step = Some(self.flow.submit(header.stamp.nanos(), grey, wanted)?);
        match depth.filter(|_| in_space != SceneOutputs::default()) {
            Some(depth) => self
                .scene_flow
                .submit(&self.flow, depth, self.certainty, in_space)?,
            None => self.scene_flow.release(),
        }
        Ok(())
    }

    /// Once the device has finished: puts the outputs into `outbox`, or says why there are none.
    pub(crate) fn collect(
        &mut self,
        header: &Header,
        outbox: &mut Outbox,
    ) -> Result<Option<Diagnosis>, Failure> {
        let Some(step) = self.step.take() else {
            return Ok(None);
        };
        if let Some(frame) = self.flow.collect()? {
            outbox.put_image(FLOW, header, frame.flow);
            outbox.put_image(FLOW_COLOR, header, frame.color);
        }
        let frame = self.scene_flow.collect()?;
        outbox.put_image(SCENE_FLOW, header, frame.velocity);
        outbox.put_image(TIME_TO_CONTACT, header, frame.contact);
        Ok(self.explain(step))
    }

    fn explain(&self, step: Step) -> Option<Diagnosis> {
        let (prefix, limit) = (self.prefix, self.flow.settings().max_gap);
        let cause = match step {
            Step::Pair(_) | Step::First => return None,
            Step::Gap(seconds) => format!(
                "it comes {seconds:.2} s after the last one computed, and `{prefix}max_gap` is \
                 {limit} s; raise that, or the frame rate"
            ),
            Step::NotLater => "its stamp is not later than the last one's; have the camera driver \
                               stamp each image with its time of capture"
                .to_owned(),
        };
        let message = format_args!("no motion outputs for a frame: {cause}");
        Some(Diagnosis::warning("motion_restarted", message))
    }
}

#[cfg(test)]
mod tests;

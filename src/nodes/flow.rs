//! The processor behind `flow_node`.

use super::motion::{self, FLOW, FLOW_COLOR};
use crate::check::Pipeline;
use crate::flow::{Flow, FlowError, FlowSettings};
use crate::gpu::{Device, DeviceSettings};
use crate::params::{Rules, parameters};
use crate::stream::{
    Failure, Input, Job, Outbox, Processor, Report, Role, STATS, Topic, Transport,
};

parameters! {
    /// The parameters of `flow_node`.
    pub(crate) struct FlowNodeSettings {
        /// `raw`, or `compressed` to subscribe to `image/compressed`.
        image_transport: Transport = Transport::Raw, start_only;
        /// Averages blocks of this many pixels a side first. The outputs are at that size, and in
        /// its pixels.
        downsample: usize = 1, 1..=16;
    }
    nested {
        device: DeviceSettings = "";
        flow: FlowSettings = "";
    }
}

impl Rules for FlowNodeSettings {}

/// One camera's images in; `flow` and `flow_color` out.
pub(crate) struct FlowProcessor {
    flow: Flow,
    settings: FlowNodeSettings,
}

impl Processor for FlowProcessor {
    type Settings = FlowNodeSettings;

    const NAME: &'static str = "flow";
    const PIPELINE: Pipeline = Pipeline::Flow;

    fn inputs(settings: &Self::Settings) -> Vec<Input> {
        vec![Input::image("image", Role::Frame, settings.image_transport)]
    }

    fn outputs(_: &Self::Settings) -> Vec<Topic> {
        vec![FLOW, FLOW_COLOR, STATS]
    }

    fn device(settings: &Self::Settings) -> &DeviceSettings {
        &settings.device
    }

    fn new(device: &Device, settings: &Self::Settings) -> Result<Self, Failure> {
        Ok(Self {
            flow: Flow::new(device, settings.flow.clone())?,
            settings: settings.clone(),
        })
    }

    fn configure(&mut self, settings: &Self::Settings) -> Result<(), Failure> {
        self.flow.configure(settings.flow.clone())?;
        self.settings = settings.clone();
        Ok(())
    }

    fn reset(&mut self) {
        self.flow.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let (message, pixels) = (job.first(), job.first().pixels()?);
        let (factor, wanted) = (self.settings.downsample, motion::wanted(outbox).flow);
        let size = Flow::output_size(pixels.raw(), factor);
        let mut report = Report {
            size: size.map_err(|error| message.refusal("bad_image", error))?,
            density: 1.0,
            ..Report::default()
        };
        if wanted.is_empty() {
            self.flow.release();
            return Ok(report);
        }
        let (image, stamp) = (pixels.raw(), message.stamp());
        let (step, mut frame) = self.flow.advance(image, factor, stamp, wanted)?;
        report.timings = std::mem::take(&mut frame.timings);
        report.warnings = Vec::from_iter(motion::warning(step, &self.settings.flow, ""));
        motion::publish_flow(frame, outbox, &message.header);
        Ok(report)
    }
}

impl From<FlowError> for Failure {
    fn from(error: FlowError) -> Self {
        match error {
            FlowError::Settings(error) => error.into(),
            FlowError::Device(error) => error.into(),
            FlowError::Input(error) => Self::refused("bad_image", error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::{Image, Size};
    use crate::messages::{ImageMessage, Message};
    use crate::stream::testing::{MS, Node, header};

    fn show(node: &mut Node<FlowProcessor>, stamp: i64, shift: f32) {
        let grey = |x: f32, y: f32| 128.0 + 50.0 * ((x / 3.0).sin() + (y / 4.0 + x / 9.0).cos());
        let image = Image::from_fn(Size::new(96, 64), |x, y| {
            grey(x as f32 - shift, y as f32) as u8
        });
        node.wait(30);
        node.send("image", &ImageMessage::new(header(stamp * MS), &image));
    }

    #[test]
    fn the_second_image_gives_flow_in_downsampled_pixels_under_its_own_header() {
        let mut node = Node::new("downsample:=2");
        show(&mut node, 1000, 0.0);
        assert_eq!(Vec::from_iter(node.outputs().into_keys()), ["stats"]);
        show(&mut node, 1030, 3.0);
        let outputs = node.outputs();
        let [flow, color] =
            ["flow", "flow_color"].map(|name| ImageMessage::from_cdr(&outputs[name]).unwrap());
        assert_eq!(
            (flow.width, flow.height, flow.header),
            (48, 32, header(1030 * MS))
        );
        assert_eq!([flow.encoding, color.encoding], ["32FC2", "rgb8"]);
        let [u, v] = bytemuck::pod_collect_to_vec::<_, [f32; 2]>(flow.data)[16 * 48 + 24];
        assert!((u - 1.5).abs() < 0.1 && v.abs() < 0.1, "{u}, {v}");
    }

    #[test]
    fn frames_too_far_apart_are_diagnosed_with_the_setting_that_helps() {
        let mut node = Node::new("max_gap:=0.1");
        for stamp in [1000, 1250] {
            show(&mut node, stamp, 0.0);
            assert!(!node.outputs().contains_key("flow"));
        }
        let message = node.diagnosis("motion_restarted");
        assert!(
            message.contains("0.25 s") && message.contains("`max_gap`"),
            "{message}"
        );
        show(&mut node, 1280, 0.0);
        assert!(node.outputs().contains_key("flow"));
    }

    #[test]
    fn an_unwanted_frame_is_not_paired_with_a_later_one() {
        let mut node = Node::new("");
        let all = node.wanted.clone();
        for (stamp, wanted) in [(1000, all.clone()), (1030, [STATS].into()), (1060, all)] {
            node.wanted = wanted;
            show(&mut node, stamp, 0.0);
            assert!(!node.outputs().contains_key("flow"), "at {stamp} ms");
        }
    }
}

//! The processor behind `flow_node`.

use super::motion::{FLOW, FLOW_COLOR, Motion};
use super::{Failure, Input, Job, Outbox, Processor, Report, Role, STATS, Topic, Transport};
use crate::flow::FlowSettings;
use crate::gpu::{Device, DeviceSettings};
use crate::params::{Rules, parameters};
use crate::prepare::{MonoPreparer, PrepareError};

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
    device: Device,
    downsample: usize,
    preparer: MonoPreparer,
    motion: Motion,
}

impl Processor for FlowProcessor {
    type Settings = FlowNodeSettings;

    const NAME: &'static str = "flow";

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
            device: device.clone(),
            downsample: settings.downsample,
            preparer: MonoPreparer::new(device),
            motion: Motion::for_one_camera(device, &settings.flow)?,
        })
    }

    fn configure(&mut self, settings: &Self::Settings) -> Result<(), Failure> {
        self.motion.configure(&settings.flow.clone().into())?;
        self.downsample = settings.downsample;
        Ok(())
    }

    fn reset(&mut self) {
        self.preparer.reset();
        self.motion.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let image = job.first();
        let prepared = self.preparer.submit(image.pixels()?.raw(), self.downsample);
        let grey = prepared.map_err(|error| match error {
            PrepareError::Device(error) => error.into(),
            error => image.refusal("bad_image", error),
        })?;
        self.motion.submit(&image.header, grey, None, outbox)?;
        let timings = self.device.finish()?;
        let doubts = self
            .motion
            .collect(&image.header, outbox)?
            .into_iter()
            .collect();
        Ok(Report {
            size: grey.size,
            density: 1.0,
            timings,
            doubts,
            ..Report::default()
        })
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

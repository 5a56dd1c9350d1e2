//! The processor behind `filter_node`.

use crate::check::Pipeline;
use crate::filter::{
    CameraFrame, Filter, FilterError, FilterFrame, FilterPixel, FilterSettings, Layers,
};
use crate::gpu::{Device, DeviceSettings};
use crate::image::{Image, Pool, Size};
use crate::messages::{Header, ImageMessage, Message, Pixel};
use crate::params::{ParameterError, Rules, parameters};
use crate::stream::{
    Failure, Input, Job, Outbox, Processor, Report, Role, STATS, Topic, Transport,
};

const FILTERED: Topic = Topic::image("image_filtered");

parameters! {
    /// The parameters of `filter_node`.
    pub(crate) struct FilterNodeSettings {
        /// `raw`, or `compressed` to subscribe to `image/compressed`.
        image_transport: Transport = Transport::Raw, start_only;
    }
    nested {
        device: DeviceSettings = "";
        filter: FilterSettings = "";
    }
}

impl Rules for FilterNodeSettings {}

/// `image` in; `image_filtered` out, grey for grey and RGB for any colour encoding.
pub(crate) struct FilterProcessor {
    filter: Filter,
    frame: CameraFrame,
    pool: Pool<u8>,
}

impl Processor for FilterProcessor {
    type Settings = FilterNodeSettings;

    const NAME: &'static str = "filter";
    const PIPELINE: Pipeline = Pipeline::Filter;

    fn inputs(settings: &Self::Settings) -> Vec<Input> {
        vec![Input::image("image", Role::Frame, settings.image_transport)]
    }

    fn outputs(_: &Self::Settings) -> Vec<Topic> {
        vec![FILTERED, STATS]
    }

    fn device(settings: &Self::Settings) -> &DeviceSettings {
        &settings.device
    }

    fn new(device: &Device, settings: &Self::Settings) -> Result<Self, Failure> {
        Ok(Self {
            filter: Filter::new(device, settings.filter.clone())?,
            frame: CameraFrame::default(),
            pool: Pool::default(),
        })
    }

    fn configure(&mut self, settings: &Self::Settings) -> Result<(), Failure> {
        Ok(self.filter.configure(settings.filter.clone())?)
    }

    fn reset(&mut self) {
        self.filter.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let (header, pixels) = (&job.first().header, job.first().pixels()?);
        self.filter.process_into(&pixels.raw(), &mut self.frame)?;
        Ok(match &self.frame {
            CameraFrame::Grey(frame) => self.publish(frame, header, outbox),
            CameraFrame::Color(frame) => self.publish(frame, header, outbox),
        })
    }
}

impl FilterProcessor {
    fn publish<T: FilterPixel<Bytes: Pixel, Floats: Pixel>>(
        &self,
        frame: &FilterFrame<T>,
        header: &Header,
        outbox: &mut Outbox,
    ) -> Report {
        let size = match &frame.layers {
            Layers::Bytes(layers) => self.put_stacked(layers, header, outbox),
            Layers::Floats(layers) => self.put_stacked(layers, header, outbox),
        };
        Report {
            size,
            density: 1.0,
            timings: frame.timings.clone(),
            ..Report::default()
        }
    }

    /// Publishes the layers as one image, each below the one before.
    fn put_stacked<P: Pixel>(
        &self,
        layers: &[Image<P>],
        header: &Header,
        outbox: &mut Outbox,
    ) -> Size {
        let Size { width, height } = layers[0].size();
        let size = Size::new(width, height * layers.len());
        let (header, mut data) = (header.clone(), self.pool.take());
        for layer in layers {
            data.extend_from_slice(bytemuck::cast_slice(layer.pixels()));
        }
        outbox.put_with(FILTERED, move |cdr| {
            ImageMessage::of_bytes::<P>(header, size, &data).write_cdr(cdr)
        });
        size
    }
}

impl From<FilterError> for Failure {
    fn from(error: FilterError) -> Self {
        match error {
            FilterError::Settings(error) => error.into(),
            FilterError::Device(error) => error.into(),
            FilterError::KernelFile { .. } => {
                ParameterError::invalid("kernel_file", error.to_string()).into()
            }
            FilterError::Image(error) => Self::refused("bad_image", error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::testing::{MS, Node, header};

    /// The encoding, height and first samples of what `image` becomes.
    fn filtered<T: Pixel>(assignments: &str, pixel: T) -> (String, u32, Vec<u8>) {
        let mut node = Node::<FilterProcessor>::new(assignments);
        let image = Image::filled(Size::new(20, 16), pixel);
        node.send("image", &ImageMessage::new(header(5 * MS), &image));
        let outputs = node.outputs();
        let out = ImageMessage::from_cdr(&outputs["image_filtered"]).unwrap();
        assert_eq!(out.header, header(5 * MS));
        (out.encoding.to_string(), out.height, out.data[..4].to_vec())
    }

    #[test]
    fn the_output_keeps_the_colours_and_stacks_the_layers() {
        assert_eq!(
            filtered("", [10, 20, 30]),
            ("rgb8".into(), 16, vec![10, 20, 30, 10])
        );
        assert_eq!(
            filtered("mode:=dog_stack", 9_u8),
            ("mono8".into(), 48, vec![128; 4])
        );
        assert_eq!(
            filtered("mode:=convolve kernel:=sharpen output:=float", 9_u8),
            ("32FC1".into(), 16, 9_f32.to_ne_bytes().to_vec())
        );
    }
}

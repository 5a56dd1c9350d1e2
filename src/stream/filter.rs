//! The processor behind `filter_node`.

use std::convert::identity;

use bytemuck::Pod;

use super::{Failure, Input, Job, Outbox, Processor, Report, Role, STATS, Topic, Transport};
use crate::filter::{Filter, FilterError, FilterFrame, FilterPixel, FilterSettings, Layers};
use crate::gpu::{Device, DeviceSettings};
use crate::image::{Image, Size};
use crate::messages::{Header, Pixel};
use crate::params::{ParameterError, Rules, parameters};
use crate::prepare::{Bgr0, MonoPreparer, PrepareError, rgb};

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
    preparer: MonoPreparer,
    filter: Filter,
    grey: FilterFrame<u8>,
    color: FilterFrame<Bgr0>,
}

impl Processor for FilterProcessor {
    type Settings = FilterNodeSettings;

    const NAME: &'static str = "filter";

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
            preparer: MonoPreparer::new(device),
            filter: Filter::new(device, settings.filter.clone())?,
            grey: FilterFrame::default(),
            color: FilterFrame::default(),
        })
    }

    fn configure(&mut self, settings: &Self::Settings) -> Result<(), Failure> {
        Ok(self.filter.configure(settings.filter.clone())?)
    }

    fn reset(&mut self) {
        self.preparer.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let (message, pixels) = (job.first(), job.first().pixels()?);
        let (header, image) = (&message.header, pixels.raw());
        let refusal = |error| match error {
            PrepareError::Device(error) => error.into(),
            error => message.refusal("bad_image", error),
        };
        if image.encoding().is_color() {
            let color = self.preparer.submit_color(image).map_err(refusal)?;
            self.filter
                .process_plane(color, image.size(), &mut self.color)?;
            Ok(publish(&self.color, rgb, rgb, header, outbox))
        } else {
            let grey = self.preparer.submit(image, 1).map_err(refusal)?;
            self.filter
                .process_plane(grey.plane, grey.size, &mut self.grey)?;
            Ok(publish(&self.grey, identity, identity, header, outbox))
        }
    }
}

fn publish<T: FilterPixel, B: Pixel, F: Pixel>(
    frame: &FilterFrame<T>,
    from_bytes: impl Fn(T::Bytes) -> B,
    from_floats: impl Fn(T::Floats) -> F,
    header: &Header,
    outbox: &mut Outbox,
) -> Report {
    let size = match &frame.layers {
        Layers::Bytes(layers) => put_stacked(layers, from_bytes, header, outbox),
        Layers::Floats(layers) => put_stacked(layers, from_floats, header, outbox),
    };
    Report {
        size,
        density: 1.0,
        timings: frame.timings.clone(),
        ..Report::default()
    }
}

/// Publishes the layers as one image, each below the one before.
fn put_stacked<T: Pod, P: Pixel>(
    layers: &[Image<T>],
    convert: impl Fn(T) -> P,
    header: &Header,
    outbox: &mut Outbox,
) -> Size {
    let Size { width, height } = layers[0].size();
    let size = Size::new(width, height * layers.len());
    let mut pixels = Vec::with_capacity(size.area());
    for layer in layers {
        pixels.extend(layer.pixels().iter().copied().map(&convert));
    }
    outbox.put_image(FILTERED, header, Image::from_pixels(size, pixels));
    size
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
    use crate::messages::{ImageMessage, Message};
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

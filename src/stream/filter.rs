//! The processor behind `filter_node`.

use bytemuck::Pod;

use super::{Failure, Input, Job, Outbox, Processor, Report, Role, STATS, Topic, Transport};
use crate::filter::{Filter, FilterError, FilterFrame, FilterPixel, FilterSettings, Layers};
use crate::gpu::{Device, DeviceSettings};
use crate::image::{Image, Size};
use crate::messages::{Header, Pixel};
use crate::params::{ParameterError, Rules, parameters};
use crate::prepare::{MonoPreparer, PrepareError};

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
        Ok(if image.encoding().is_color() {
            let color = self.preparer.submit_color(image).map_err(refusal)?;
            let frame = self.filter.process_plane(color, image.size())?;
            publish(frame, rgb, rgb, header, outbox)
        } else {
            let (size, grey) = self.preparer.submit(image, 1).map_err(refusal)?;
            publish(
                self.filter.process_plane(grey, size)?,
                |v| v,
                |v| v,
                header,
                outbox,
            )
        })
    }
}

fn rgb<T>([blue, green, red, _]: [T; 4]) -> [T; 3] {
    [red, green, blue]
}

fn publish<T: FilterPixel, B: Pixel, F: Pixel>(
    frame: FilterFrame<T>,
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
        timings: frame.timings,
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

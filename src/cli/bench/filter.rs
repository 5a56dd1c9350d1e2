//! `parallax bench filter`, with the speed-up over the reference.

use super::workload::Workload;
use crate::check::Pipeline;
use crate::cli::parameters::ParameterArgs;
use crate::filter::{Filter, FilterFrame, FilterOutput, FilterPixel, FilterSettings};
use crate::gpu::{Device, DeviceSettings};
use crate::image::{Image, Size};
use crate::nodes::filter::FilterProcessor;
use crate::params::{Rules, choice, parameters};

choice! {
    enum Pixels {
        Mono8 = "mono8",
        Rgb8 = "rgb8",
        Float = "32fc1",
    }
}

parameters! {
    struct Settings {
        /// The input: `mono8`, `rgb8`, or `32FC1`, which gives floats unless `output` is set.
        encoding: Pixels = Pixels::Float;
    }
    nested {
        device: DeviceSettings = "";
        filter: FilterSettings = "";
    }
}

impl Rules for Settings {}

pub(super) fn workload(size: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
    let mut settings: Settings = parameters.resolve::<FilterProcessor, _>()?;
    if settings.encoding == Pixels::Float && settings.filter.output == FilterOutput::Auto {
        settings.filter.output = FilterOutput::Float;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let grey = Image::from_fn(size, |_, _| random.u8(..));
    match settings.encoding {
        Pixels::Mono8 => filtering(grey, &settings),
        Pixels::Rgb8 => filtering(grey.map(|value| [value; 3]), &settings),
        Pixels::Float => filtering(grey.map(f32::from), &settings),
    }
}

fn filtering<T: FilterPixel>(image: Image<T>, settings: &Settings) -> anyhow::Result<Workload> {
    let on = |device: &Device| {
        let mut filter = Filter::new(device, settings.filter.clone())?;
        let (image, mut frame) = (image.clone(), FilterFrame::default());
        anyhow::Ok(Box::new(move || {
            filter.process_into(&image, &mut frame)?;
            Ok(frame.timings.clone())
        }))
    };
    let (device, size) = (
        Device::open_for(&settings.device, Pipeline::Filter)?,
        image.size(),
    );
    Ok(Workload {
        title: format!(
            "filter, {}, {size} {}",
            settings.filter.mode, settings.encoding
        ),
        unit: ("pixel", size.area()),
        frame: on(&device)?,
        reference: Some(on(&Device::reference())?),
        device,
    })
}

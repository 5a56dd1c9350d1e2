//! `parallax flow`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use indicatif::ProgressIterator;

use super::parameters::ParameterArgs;
use crate::check::Pipeline;
use crate::files::{self, OutputFolder};
use crate::flow::{Flow, FlowFrame, FlowOutputs, FlowSettings};
use crate::gpu::{Device, DeviceSettings};
use crate::nodes::flow::FlowProcessor;
use crate::params::{Rules, parameters};

parameters! {
    pub(super) struct Settings {}
    nested {
        device: DeviceSettings = "";
        flow: FlowSettings = "";
    }
}

impl Rules for Settings {}

/// Compute the optical flow of a pair of images, or of each step of a sequence.
///
/// Writes flow.flo (Middlebury's format) and its picture flow.png. For a longer sequence they are
/// numbered after the pair's first image: flow_0000.flo, flow_0001.flo and so on.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Two or more images of one size, evenly spaced in time.
    #[arg(num_args = 2.., required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// The folder to write to.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let settings: Settings = args.parameters.resolve::<FlowProcessor, _>()?;
    let mut output = OutputFolder::create(&args.out, "flow", &args.images)?;
    let device = Device::open_for(&settings.device, Pipeline::Flow)?;
    device.time_stages(tracing::enabled!(tracing::Level::DEBUG));
    let mut flow = Flow::new(&device, settings.flow)?;
    let pairs = args.images.len() - 1;
    let digits = (pairs - 1).to_string().len().max(4);
    let mut first_size = None;
    for (index, path) in args.images.iter().enumerate().progress() {
        let image = files::read_image(path)?;
        let (size, first_size) = (image.size(), *first_size.get_or_insert(image.size()));
        ensure!(
            size == first_size,
            "{} is {size}, but {} is {first_size}; flow needs images of one size",
            path.display(),
            args.images[0].display()
        );
        // Files have no stamps. These steps are even, and shorter than any `max_gap`.
        let stamp = Duration::from_micros(index as u64);
        let frame = flow.process(&image, stamp, FlowOutputs::all())?;
        if let Some(FlowFrame {
            flow: Some(vectors),
            color: Some(color),
            timings,
        }) = frame
        {
            tracing::debug!("{}: {timings:?}", path.display());
            let name = match pairs {
                1 => "flow".to_owned(),
                _ => format!("flow_{:0digits$}", index - 1),
            };
            output.add(format!("{name}.flo"), &files::flo(&vectors))?;
            output.add(format!("{name}.png"), &files::png(&color)?)?;
        }
    }
    Ok(output.commit()?)
}

//! `parallax bench`.

mod filter;
mod flow;
mod prepare;
mod report;
mod stereo;
mod tof;
mod workload;

use std::io::Write;
use std::time::Instant;

use super::parameters::ParameterArgs;
use crate::gpu::{Device, Gpu, Timings};
use crate::image::Size;
use report::Report;

const WARM_UP_FRAMES: usize = 5;

/// Time a pipeline on textured, synthetic input.
#[derive(clap::Args)]
pub(super) struct Args {
    /// What to time.
    #[arg(value_enum, default_value = "stereo")]
    pipeline: Pipeline,
    /// The images' size.
    #[arg(long, default_value = "640x480", value_name = "WxH", value_parser = size)]
    size: Size,
    /// How many frames to time, after five that warm up.
    #[arg(long, default_value = "100", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// Print one JSON object instead of a table.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pipeline {
    Stereo,
    Prepare,
    Filter,
    Flow,
    Tof,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut workload = match args.pipeline {
        Pipeline::Tof => tof::workload(args.size, &args.parameters)?,
        Pipeline::Flow => flow::workload(args.size, &args.parameters)?,
        Pipeline::Filter => filter::workload(args.size, &args.parameters)?,
        Pipeline::Prepare => prepare::workload(args.size, &args.parameters)?,
        Pipeline::Stereo => stereo::workload(args.size, &args.parameters)?,
    };
    let timed = |frame: &mut dyn FnMut() -> anyhow::Result<Timings>| {
        let start = Instant::now();
        anyhow::Ok((frame()?, start.elapsed()))
    };
    for _ in 0..WARM_UP_FRAMES {
        (workload.frame)()?;
    }
    let allocations = |device: &Device| device.gpu().map_or(0, Gpu::allocations);
    let before = allocations(&workload.device);
    let frames = (0..args.frames)
        .map(|_| timed(&mut workload.frame))
        .collect::<Result<Vec<_>, _>>()?;
    let reference = workload.reference.as_mut().map(|frame| timed(frame));
    let reference = reference.transpose()?.map(|(_, time)| time);
    let allocations = allocations(&workload.device) - before;
    let report = Report::new(&workload, &frames, reference, allocations)?;
    let text = if args.json {
        serde_json::to_string(&report)?
    } else {
        report.to_string()
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

fn size(text: &str) -> anyhow::Result<Size> {
    let (width, height) = text
        .split_once(['x', 'X'])
        .ok_or(anyhow::anyhow!("write it as 640x480"))?;
    Ok(Size::new(width.trim().parse()?, height.trim().parse()?).check()?)
}

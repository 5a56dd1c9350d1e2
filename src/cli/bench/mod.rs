//! `parallax bench`.

mod filter;
mod flow;
mod prepare;
mod report;
mod stereo;
mod tof;
mod workload;

use std::io::Write;
use std::time::{Duration, Instant};

use super::parameters::ParameterArgs;
use crate::check;
use crate::gpu::{Device, Gpu, Timings};
use crate::image::Size;
use report::Report;
use stereo::Extra;
use workload::Workload;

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
    Aligned,
    Floor,
    Prepare,
    Filter,
    Flow,
    Tof,
}

impl Pipeline {
    fn workload(self, size: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
        match self {
            Self::Tof => tof::workload(size, parameters),
            Self::Flow => flow::workload(size, parameters),
            Self::Filter => filter::workload(size, parameters),
            Self::Prepare => prepare::workload(size, parameters),
            Self::Stereo => stereo::workload(size, parameters, Extra::None),
            Self::Aligned => stereo::workload(size, parameters, Extra::Aligned),
            Self::Floor => stereo::workload(size, parameters, Extra::Floor),
        }
    }
}

fn timed(frame: &mut dyn FnMut() -> anyhow::Result<Timings>) -> anyhow::Result<Duration> {
    let start = Instant::now();
    frame()?;
    Ok(start.elapsed())
}

/// For `devices --check`: the title of a pipeline's default benchmark, and its median time from
/// host to host over about a second.
pub(super) fn briefly(
    pipeline: check::Pipeline,
    device: usize,
) -> anyhow::Result<(String, Duration)> {
    let pipeline = match pipeline {
        check::Pipeline::Stereo => Pipeline::Stereo,
        check::Pipeline::Flow => Pipeline::Flow,
        check::Pipeline::Filter => Pipeline::Filter,
        check::Pipeline::Tof => Pipeline::Tof,
    };
    let mut workload = pipeline.workload(Size::new(640, 480), &ParameterArgs::on_device(device))?;
    (workload.frame)()?;
    let mut times = Vec::new();
    while times.len() < 25 && times.iter().sum::<Duration>() < Duration::from_secs(1) {
        times.push(timed(&mut workload.frame)?);
    }
    times.sort_unstable();
    Ok((workload.title, times[times.len() / 2]))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut workload = args.pipeline.workload(args.size, &args.parameters)?;
    for _ in 0..WARM_UP_FRAMES {
        (workload.frame)()?;
    }
    let allocations = |device: &Device| device.gpu().map_or(0, Gpu::allocations);
    let before = allocations(&workload.device);
    let host_to_host = (0..args.frames).map(|_| timed(&mut workload.frame));
    let host_to_host = host_to_host.collect::<Result<Vec<_>, _>>()?;
    let reference = workload
        .reference
        .as_mut()
        .map(|frame| timed(frame))
        .transpose()?;
    let allocations = allocations(&workload.device) - before;
    // Timing the stages slows a frame, on Mesa by much, so it has frames of its own.
    workload.device.time_stages(true);
    let count = workload.device.gpu().map_or(1, |_| args.frames);
    let stages = (0..count)
        .map(|_| (workload.frame)())
        .collect::<Result<Vec<_>, _>>()?;
    let report = Report::new(&workload, &host_to_host, &stages, reference, allocations)?;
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

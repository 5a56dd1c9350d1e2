//! `parallax replay`.

mod plan;
mod player;
mod sink;
mod source;
mod summary;

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use super::UsageError;
use super::parameters::ParameterArgs;
use super::recording::{Interrupt, OutputArgs, progress_bar};
use crate::bag::Bag;
use crate::files;
use crate::messages::{CameraInfo, Header, Message, TfMessage};
use crate::params::{Overrides, Table, Value};
use crate::stream::stereo::{StereoNodeSettings, StereoProcessor};
use crate::stream::tof::{TofNodeSettings, TofProcessor};
use crate::stream::{Input, Intake, Processor, Topic, Wanted, Worker};
use plan::Plan;
use player::Player;
use sink::{Export, Sink};
use source::{Source, TopicArgs};
use summary::Summary;

/// Of these, a replay records those that its node offers.
const DEFAULT_OUTPUTS: [&str; 4] = ["disparity", "depth/image", "depth/camera_info", "points2"];

/// Run the node's own code over every frame of a bag, and record its outputs.
///
/// Needs no ROS, drops no frame, and gives the same bits each time. It takes stereo pairs, raw or
/// compressed, and time-of-flight packets. The input's TF is copied.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A rosbag2 folder, or a bare .mcap or .db3 file.
    bag: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// The node's topics to record, separated by commas, or `all`
    /// [default: disparity,depth/image,depth/camera_info,points2].
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    outputs: Vec<String>,
    /// Save each frame's pictures and cloud in this folder too.
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    #[command(flatten)]
    topics: TopicArgs,
    /// Use this stereo calibration in place of camera_info: one file, or the left and the right.
    #[arg(long, value_name = "FILE", num_args = 1..=2)]
    calib: Vec<PathBuf>,
    /// Begin this many seconds into the bag.
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = nanoseconds)]
    start: u64,
    /// Stop this many seconds after the start.
    #[arg(long, value_name = "SECONDS", value_parser = nanoseconds)]
    duration: Option<u64>,
    /// Print the summary as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
}

fn nanoseconds(seconds: &str) -> anyhow::Result<u64> {
    let time = Duration::try_from_secs_f64(seconds.trim().parse()?)?;
    Ok(time.as_nanos().try_into()?)
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bag = Bag::open(&args.bag)?;
    for output in args.export.iter().chain([&args.output.out]) {
        keep_apart(&bag.path, output)?;
    }
    let source = args.topics.source(&bag.contents)?;
    let summary = if source.is_stereo() {
        let (overrides, calibrations) = stereo_setup(&args, &source)?;
        replay::<StereoProcessor>(&args, &mut bag, &source, &overrides, calibrations)?
    } else {
        let overrides = args.parameters.overrides::<TofNodeSettings>()?;
        replay::<TofProcessor>(&args, &mut bag, &source, &overrides, Vec::new())?
    };

    let mut out = std::io::stdout().lock();
    match args.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?,
        false => write!(out, "{summary}")?,
    }
    let (path, done) = (args.output.out.display(), summary.processed);
    ensure!(
        done > 0,
        "no frame was processed, so {path} was not written"
    );
    ensure!(
        !summary.interrupted,
        "interrupted; {path} holds {done} frames"
    );
    Ok(())
}

/// Refuses an output that is the input, lies in it, or holds it.
fn keep_apart(input: &Path, output: &Path) -> anyhow::Result<()> {
    let (input, absolute) = (input.canonicalize()?, std::path::absolute(output)?);
    let is_within = absolute
        .ancestors()
        .find_map(|path| path.canonicalize().ok());
    let is_within = is_within.is_some_and(|existing| existing.starts_with(&input));
    if is_within
        || absolute
            .canonicalize()
            .is_ok_and(|path| input.parent() == Some(&path))
    {
        let output = output.display();
        bail!(UsageError(format!(
            "{output}: writing there would change the input"
        )));
    }
    Ok(())
}

/// The user's parameters with what the bag implies, and the messages of `--calib`.
fn stereo_setup(args: &Args, source: &Source) -> anyhow::Result<(Overrides, Vec<Vec<u8>>)> {
    let mut overrides = args.parameters.overrides::<StereoNodeSettings>()?;
    let transport = if source.is_compressed {
        "compressed"
    } else {
        "raw"
    };
    overrides.insert("image_transport".to_owned(), Value::parse(transport));

    let (mut is_raw, mut calibrations) = (!source.is_rectified(), Vec::new());
    if !args.calib.is_empty() {
        let loaded = files::read_calibration(&args.calib)?;
        is_raw |= loaded.needs_rectify;
        let message = |camera| CameraInfo::new(Header::default(), camera).to_cdr();
        calibrations = vec![message(&loaded.stereo.left), message(&loaded.stereo.right)];
    }
    let given = StereoNodeSettings::resolve(&overrides)?;
    if is_raw && !given.is_uncalibrated() && !overrides.contains_key("rectify") {
        let left = &source.frames[0];
        tracing::info!("taking {left} for raw; if it is rectified, pass -p rectify:=false");
        overrides.insert("rectify".to_owned(), Value::Bool(true));
    }
    Ok((overrides, calibrations))
}

impl Args {
    /// The outputs to record.
    fn recorded(&self, offered: &[Topic]) -> anyhow::Result<Wanted> {
        let named = |name: &str| {
            offered
                .iter()
                .filter(|t| t.name == name)
                .copied()
                .collect::<Vec<_>>()
        };
        if self.outputs.is_empty() {
            return Ok(DEFAULT_OUTPUTS.into_iter().flat_map(named).collect());
        }
        let mut recorded = Wanted::new();
        for name in &self.outputs {
            match (name.trim(), named(name.trim().trim_start_matches('/'))) {
                ("all", _) => recorded.extend(offered),
                (_, topics) if !topics.is_empty() => recorded.extend(topics),
                _ => {
                    let names = Vec::from_iter(offered.iter().map(|topic| topic.name)).join(", ");
                    bail!(UsageError(format!(
                        "--outputs: `{name}` is not one of {names}"
                    )));
                }
            }
        }
        Ok(recorded)
    }

    /// The times to replay, in a bag that lasts from `first` to `last`.
    fn window(&self, (first, last): (u64, u64)) -> anyhow::Result<Range<u64>> {
        let start = first.saturating_add(self.start);
        if start > last {
            let length = (last - first) as f64 / 1e9;
            bail!(UsageError(format!(
                "--start: the bag lasts only {length:.3} s"
            )));
        }
        let end = start.saturating_add(self.duration.unwrap_or(u64::MAX));
        // Metadata that puts the first message too late must not cost a frame.
        Ok(if self.start == 0 { 0..end } else { start..end })
    }

    fn sink(&self, source: &Source, plan: &Plan, recorded: Wanted) -> anyhow::Result<Sink> {
        let export = self.export.as_ref();
        let export = export
            .map(|folder| Export::create(folder, self.output.force))
            .transpose()?;
        let (mut bag, namespace) = (self.output.create()?, source.namespace.clone());
        for topic in &recorded {
            bag.add_topic(
                &format!("{namespace}{}", topic.name),
                topic.type_name,
                false,
            )?;
        }
        for (name, latched) in &plan.copied {
            bag.add_topic(name, TfMessage::TYPE, *latched)?;
        }
        Ok(Sink {
            bag,
            namespace,
            recorded,
            export,
        })
    }
}

fn replay<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    source: &Source,
    overrides: &Overrides,
    calibrations: Vec<Vec<u8>>,
) -> anyhow::Result<Summary> {
    let settings = P::Settings::resolve(overrides)?;
    let offered = P::outputs(&settings);
    let recorded = args.recorded(&offered)?;
    let is_exported =
        |topic: &Topic| args.export.is_some() && Export::OUTPUTS.contains(&topic.name);
    let wanted = &recorded | &offered.into_iter().filter(is_exported).collect();

    let span = bag.contents.span.context("the bag holds no messages")?;
    let window = args.window(span)?;
    let is_needed = |input: &Input| P::needs(&settings, input, &wanted);
    let mut plan = Plan::new(
        P::inputs(&settings),
        is_needed,
        source,
        &bag.contents,
        &window,
    );
    let calibrations = plan.calibrations(bag, calibrations)?;
    let length = window.end.min(span.1) - window.start.max(span.0);
    let share = (length as f64 + 1.0) / ((span.1 - span.0) as f64 + 1.0);
    let frames = bag.contents.topics[&source.frames[0]].count as f64 * share;

    let interrupt = Interrupt::catch()?;
    let mut sink = args.sink(source, &plan, recorded)?;
    // Writing runs beside the device, one frame behind it.
    let (sender, batches) = mpsc::sync_channel(1);
    let mut player = Player::<P> {
        intake: Intake::recorded(plan.inputs, P::pairing(&settings), calibrations),
        worker: Worker::new(settings)?,
        topics: plan.topics,
        wanted,
        origin: span.0,
        window,
        sink: sender,
        bar: progress_bar(frames.round() as u64),
        progress: Default::default(),
    };
    let start = Instant::now();
    let mut summary = std::thread::scope(|scope| {
        let writer = scope.spawn(|| batches.into_iter().try_for_each(|batch| sink.write(batch)));
        let mut records = bag
            .read(plan.selection)
            .take_while(|_| !interrupt.has_come());
        let played = records.try_for_each(|record| player.play(record?));
        let interrupted = interrupt.has_come();
        let summary = played.and_then(move |()| player.finish(interrupted));
        // The writer's failure is the cause of the player's.
        writer
            .join()
            .expect("the writer does not panic")
            .and(summary)
    })?;
    summary.seconds = start.elapsed().as_secs_f64();
    summary.corrupt += bag.damage.corrupt;
    summary.damage = std::mem::take(&mut bag.damage.notes);
    if summary.processed > 0 {
        sink.bag.finish()?;
    }
    Ok(summary)
}

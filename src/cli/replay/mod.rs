//! `parallax replay`.

mod args;
mod export;
mod plan;
mod player;
mod schedule;
mod sink;
pub(super) mod source;
mod summary;

use std::io::Write;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Context, ensure};

pub(super) use args::{Args, DEFAULT_OUTPUTS};

use super::recording::progress_bar;
use super::signals::Interrupt;
use crate::bag::Bag;
use crate::files::CalibrationFiles;
use crate::nodes::stereo::{StereoNodeSettings, StereoProcessor};
use crate::nodes::tof::TofProcessor;
use crate::params::{Table, Value};
use crate::stream::{Input, Processor, Synchroniser, Topic, Worker};
use export::Export;
use plan::Plan;
use player::Player;
use sink::Sink;
use source::Source;
use summary::Summary;

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bag = Bag::open(&args.bag)?;
    Sink::check(&args, &bag)?;
    let found = args.topics.source(&bag.contents);
    let summary = match found {
        Ok(source) if !source.is_stereo => {
            let settings = Table::resolve(&args.overrides::<TofProcessor>(Some(&source))?)?;
            replay::<TofProcessor>(&args, &mut bag, &source, settings)?
        }
        found => {
            let (source, settings) = stereo_setup(&args, &bag, found)?;
            replay::<StereoProcessor>(&args, &mut bag, &source, settings)?
        }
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

/// The stereo camera's topics, which the parameters may name where `found` has not, and the user's
/// parameters with what the bag implies.
fn stereo_setup(
    args: &Args,
    bag: &Bag,
    found: anyhow::Result<Source>,
) -> anyhow::Result<(Source, StereoNodeSettings)> {
    let mut overrides = args.overrides::<StereoProcessor>(found.as_ref().ok())?;
    let given = StereoNodeSettings::resolve(&overrides)?;
    let source = args
        .topics
        .stereo_source(&bag.contents, given.camera(), found)?;

    let mut set =
        |name: &str, text: &str| overrides.insert(name.to_owned(), Value::Text(text.to_owned()));
    set(
        "image_transport",
        if source.is_compressed {
            "compressed"
        } else {
            "raw"
        },
    );
    if let [left, right] = &source.frames[..] {
        set("left_image", left);
        set("right_image", right);
    }
    let mut settings = StereoNodeSettings::resolve(&overrides)?;
    if !args.calib.is_empty() {
        CalibrationFiles::read(&args.calib)?;
        settings.calibration_paths.clone_from(&args.calib);
    }
    Ok((source, settings))
}

fn replay<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    source: &Source,
    settings: P::Settings,
) -> anyhow::Result<Summary> {
    let start = Instant::now();
    let offered = P::outputs(&settings);
    let recorded = args.recorded(&offered)?;
    let is_exported =
        |topic: &Topic| args.export.is_some() && Export::OUTPUTS.contains(&topic.name);
    let wanted = &recorded | &offered.into_iter().filter(is_exported).collect();

    let span = bag.contents.span.context("the bag holds no messages")?;
    let window = args.window(span)?;
    let is_needed = |input: &Input| P::needs(&settings, input, &wanted);
    let mut sink = Sink::create(args, &source.namespace, recorded)?;
    let (inputs, pairing) = (P::inputs(&settings), P::pairing(&settings));
    let plan = Plan::new(inputs, is_needed, source, bag, &window)?;
    for (name, latched) in &plan.copied {
        sink.add_tf(name, *latched)?;
    }
    let cues = plan.cues;
    let frames = cues
        .iter()
        .filter(|cue| *cue.entry.topic == source.frames[0]);

    // Writing runs beside the device, one frame behind it.
    let (sender, batches) = mpsc::sync_channel(1);
    let mut synchroniser = Synchroniser::recorded(plan.inputs, pairing, plan.calibrations);
    plan.transforms
        .iter()
        .for_each(|cdr| synchroniser.receive_transforms(cdr));
    let mut player = Player::<P> {
        synchroniser,
        worker: Worker::new(settings)?,
        topics: plan.topics,
        wanted,
        origin: span.0,
        window,
        sink: sender,
        bar: progress_bar(frames.count() as u64),
        progress: Default::default(),
    };
    let interrupt = Interrupt::catch();
    let mut summary = std::thread::scope(|scope| {
        let writer = scope.spawn(|| batches.into_iter().try_for_each(|batch| sink.write(batch)));
        let records = bag.fetch(cues.iter().map(|cue| &cue.entry)).zip(&cues);
        let mut records = records.take_while(|_| !interrupt.has_come());
        let played = records.try_for_each(|(record, cue)| player.play(record?, cue.due));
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
    summary.damage = std::mem::take(&mut bag.damage.warnings);
    if summary.processed > 0 {
        sink.finish()?;
    }
    Ok(summary)
}

//! `parallax replay`.

mod args;
mod export;
mod foreign;
mod gallery;
mod page;
mod plan;
mod player;
mod schedule;
mod sink;
pub(super) mod source;
mod summary;
mod truth;

use std::io::Write;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Context, anyhow, bail, ensure};

pub(super) use args::{Args, DEFAULT_OUTPUTS};

use super::log;
use super::provenance::Provenance;
use super::recording::progress_bar;
use super::report::ReportFile;
use super::signals::Interrupt;
use super::usage::UsageError;
use crate::bag::Bag;
use crate::files::CalibrationFiles;
use crate::nodes::depth::{DEPTH, DepthTopics};
use crate::nodes::floor::{FLOOR_CODES, FLOOR_TOPICS};
use crate::nodes::stereo::{NO_FRAME_ID, StereoNodeSettings, StereoProcessor};
use crate::nodes::tof::TofProcessor;
use crate::params::{Table, Value};
use crate::stream::{Input, Processor, Synchroniser, Wanted, Worker};
use plan::Plan;
use player::Player;
use sink::Sink;
use source::Source;
use summary::Summary;
use truth::Scorer;

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bag = Bag::open(&args.bag)?;
    Sink::check(&args, &bag)?;
    let found = args.topics.source(&bag.contents);
    let summary = match found {
        Ok(source) if !source.is_stereo => {
            let settings = Table::resolve(&args.overrides::<TofProcessor>(Some(&source))?)?;
            let made_by = Provenance::new(&settings);
            replay::<TofProcessor>(&args, &mut bag, source, (settings, made_by))?
        }
        found => {
            let (source, settings) = stereo_setup(&args, &bag, found)?;
            let mut made_by = Provenance::new(&settings);
            made_by.set_calibration(&settings.calibration_paths);
            replay::<StereoProcessor>(&args, &mut bag, source, (settings, made_by))?
        }
    };

    let mut out = std::io::stdout().lock();
    match args.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?,
        false => write!(out, "{summary}")?,
    }
    summary
        .failure
        .map_or(Ok(()), |failure| Err(anyhow!(failure)))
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
        .stereo_source(&bag.contents, given.camera(), found)
        .or_else(|error| foreign::check_types(&bag.contents).and(Err(error)))?;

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
        settings.calibration_paths.clone_from(&args.calib);
    }
    if let Some(sequence) = &bag.contents.sequence {
        settings.takes_files = true;
        if settings.calibration_paths.is_empty() && settings.is_calibrated() {
            let Some(first) = sequence.calibration.first() else {
                bail!(
                    "{}: no calibration lies with the images; pass --calib FILE, or, for disparity \
                     without depth, -p uncalibrated:=true",
                    bag.path.display()
                );
            };
            tracing::info!("taking the calibration from {}", first.display());
            settings.calibration_paths.clone_from(&sequence.calibration);
        }
    }
    if !args.calib.is_empty() || settings.takes_files && settings.is_calibrated() {
        CalibrationFiles::read(&settings.calibration_paths)?;
    }
    Ok((source, settings))
}

fn replay<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    mut source: Source,
    (settings, made_by): (P::Settings, Provenance),
) -> anyhow::Result<Summary> {
    let start = Instant::now();
    let offered = P::outputs(&settings);
    let recorded = args.recorded(&offered)?;
    if let Some(given) = &args.truth.truth {
        ensure!(
            offered.contains(&DEPTH),
            UsageError("--truth needs a depth, and so a calibration".to_owned())
        );
        source.truth = Some(source::truth(&bag.contents, given.trim(), &source)?);
    }
    let report = args.report.as_deref().map(ReportFile::create).transpose()?;
    let mut sink = Sink::create(args, &source.namespace, recorded)?;
    let asked = sink.asked(&offered);
    let mut summary = play::<P>(args, bag, &source, settings, (&mut sink, asked))?;

    summary.seconds = start.elapsed().as_secs_f64();
    summary.corrupt += bag.damage.corrupt;
    summary.damage = std::mem::take(&mut bag.damage.warnings);
    summary.add_diagnoses(log::parameter_warnings(), 0.0);
    summary.truth = sink.scorer.take().map(Scorer::finish);
    let device = std::mem::take(&mut summary.made_by.device);
    summary.made_by = Provenance { device, ..made_by };
    summary.judge(failure(args, &summary), args.strict);

    let gallery = sink.gallery.take();
    if summary.processed > 0 {
        sink.finish(summary.made_by.custom_data())?;
    }
    if let Some((report, gallery)) = report.zip(gallery) {
        report.write(
            ("replay", &args.bag.to_string_lossy()),
            page::body(&summary, &gallery),
        )?;
    }
    Ok(summary)
}

/// Why the exit status is 1, `--strict` aside.
fn failure(args: &Args, summary: &Summary) -> Option<String> {
    let (path, done) = (
        args.out.as_ref().map(|out| out.display()),
        summary.processed,
    );
    match (done, summary.interrupted, path) {
        (0, _, Some(path)) => Some(format!("no frame was processed, so {path} was not written")),
        (0, _, None) => Some("no frame was processed".to_owned()),
        (_, true, Some(path)) => Some(format!("interrupted; {path} holds {done} frames")),
        (_, true, None) => Some(format!("interrupted after {done} frames")),
        _ => args.truth.failure(summary.truth.as_ref()?),
    }
}

/// The diagnoses that only outputs which the user has not `asked` for could bring. The page adds
/// such outputs, and must not change the verdict.
fn muted(asked: &Wanted) -> Vec<&'static str> {
    let has_floor = FLOOR_TOPICS.iter().any(|topic| asked.contains(topic));
    let frameless = (!DepthTopics::use_color(asked)).then_some(NO_FRAME_ID);
    let codes = FLOOR_CODES.into_iter().chain(frameless);
    codes.filter(|_| !has_floor).collect()
}

/// Runs the processor over the bag, into `sink`.
fn play<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    source: &Source,
    settings: P::Settings,
    (sink, asked): (&mut Sink, Wanted),
) -> anyhow::Result<Summary> {
    let span = bag.contents.span.context("the bag holds no messages")?;
    let window = args.window(span)?;
    let is_needed = |input: &Input| P::needs(&settings, input, &asked);
    let (inputs, pairing) = (P::inputs(&settings), P::pairing(&settings));
    let plan = Plan::new(inputs, is_needed, source, bag, &window)?;
    foreign::check_first_image(bag, &plan, source)?;
    for (name, latched) in &plan.copied {
        sink.add_tf(name, *latched)?;
    }
    let shown = sink.gallery.iter().flat_map(|_| gallery::OUTPUTS);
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
        truth: source.truth.clone(),
        muted: muted(&asked),
        wanted: asked.into_iter().chain(shown).collect(),
        origin: span.0,
        window,
        sink: sender,
        bar: progress_bar(frames.count() as u64),
        progress: Default::default(),
    };
    let interrupt = Interrupt::catch();
    std::thread::scope(|scope| {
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
    })
}

//! Feeds a bag's messages to a processor, with the bag's own times as the clock.

use std::ops::Range;
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use anyhow::{Context, ensure};
use indicatif::ProgressBar;

use super::args::Args;
use super::plan::Plan;
use super::sink::{Batch, Frame, Sink};
use super::source::Source;
use super::summary::Summary;
use super::truth::Truths;
use super::{foreign, gallery};
use crate::bag::{Bag, Record};
use crate::cli::recording::progress_bar;
use crate::cli::signals::Interrupt;
use crate::nodes::depth::DepthTopics;
use crate::nodes::floor::{FLOOR_CODES, wants_floor};
use crate::nodes::stereo::NO_FRAME_ID;
use crate::stream::{Health, Input, Job, Outcome, Processor, Synchroniser, Wanted, Worker};

/// How often health is checked, in nanoseconds of the bag.
const CHECK_PERIOD: u64 = 500_000_000;
/// TF is passed on without waiting for a frame once this many messages have gathered.
const MAX_COPIES: usize = 1024;

/// Runs the processor over the bag, into `sink`.
pub(super) fn play<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    source: &Source,
    settings: P::Settings,
    sink: &mut Sink,
) -> anyhow::Result<Summary> {
    let span = bag.contents.span.context("the bag holds no messages")?;
    let window = args.window(span)?;
    let asked = sink.asked(&P::outputs(&settings));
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

/// The diagnoses that only outputs which the user has not `asked` for could bring. The page adds
/// such outputs, and must not change the verdict.
fn muted(asked: &Wanted) -> Vec<&'static str> {
    let has_floor = wants_floor(asked);
    let frameless = (!DepthTopics::use_color(asked)).then_some(NO_FRAME_ID);
    let codes = FLOOR_CODES.into_iter().chain(frameless);
    codes.filter(|_| !has_floor).collect()
}

struct Player<P: Processor> {
    synchroniser: Synchroniser,
    worker: Worker<P>,
    /// The bag's topic for each input that is needed.
    topics: Vec<Option<String>>,
    /// The bag's topic of true depths.
    truth: Option<String>,
    wanted: Wanted,
    /// The codes of the diagnoses that are about outputs which only the page wants.
    muted: Vec<&'static str>,
    /// When the bag begins.
    origin: u64,
    /// The times that are replayed.
    window: Range<u64>,
    sink: SyncSender<Batch>,
    bar: ProgressBar,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    health: Health,
    summary: Summary,
    copies: Vec<Record>,
    truths: Truths,
    now: u64,
    next_check: u64,
}

impl<P: Processor> Player<P> {
    /// Takes a message of an input, a true depth, or else one to copy, at the time when it is `due`.
    fn play(&mut self, record: Record, due: u64) -> anyhow::Result<()> {
        self.progress.now = due;
        let is_input = |topic: &Option<String>| topic.as_ref() == Some(&record.topic);
        let inputs: Vec<_> = (0..self.topics.len())
            .filter(|&i| is_input(&self.topics[i]))
            .collect();
        // One camera_info may serve both sides.
        if let Some((&last, others)) = inputs.split_last() {
            // Other topics may begin before the sensor does, and go on after it.
            if self.synchroniser.role(last).makes_frames() && due >= self.progress.next_check {
                self.progress.next_check = due.saturating_add(CHECK_PERIOD);
                self.check_health();
            }
            let (now, came) = (self.now(), Duration::from_nanos(record.time));
            for &input in others {
                self.synchroniser
                    .receive_recorded(input, record.cdr.clone(), now, came);
            }
            self.synchroniser
                .receive_recorded(last, record.cdr, now, came);
        } else if self.truth.as_ref() == Some(&record.topic) {
            self.progress.truths.push(record.cdr);
        } else {
            self.synchroniser.receive_transforms(&record.cdr);
            let time = record.time.max(self.window.start);
            self.progress.copies.push(Record { time, ..record });
            if self.progress.copies.len() >= MAX_COPIES {
                self.send(None)?;
            }
        }
        self.process_ready()
    }

    /// Processes the frames that still wait, unless the replay was `interrupted`.
    fn finish(mut self, interrupted: bool) -> anyhow::Result<Summary> {
        if !interrupted {
            self.synchroniser.end();
            self.process_ready()?;
            self.check_health();
        }
        self.send(None)?;
        self.bar.finish_and_clear();

        let (mut summary, losses) = (self.progress.summary, self.synchroniser.losses());
        let unprocessed = losses.uncalibrated + losses.dropped;
        summary.pairs += unprocessed + losses.skipped;
        summary.skipped = losses.skipped;
        summary.failed += unprocessed;
        summary.orphans = losses.unpaired;
        summary.corrupt = losses.unreadable;
        if let Some(skew) = self.synchroniser.skew().filter(|_| summary.processed == 0) {
            summary.skew_ms.0.push([0.0, skew.as_secs_f32() * 1e3]);
        }
        let inputs = self
            .synchroniser
            .counts()
            .zip(&self.topics)
            .filter(|(_, t)| t.is_some());
        summary.inputs = inputs
            .map(|((name, count), _)| (name.to_owned(), count))
            .collect();
        summary.made_by.device = self.worker.device_name().to_owned();
        summary.interrupted = interrupted;
        Ok(summary)
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.progress.now)
    }

    fn check_health(&mut self) {
        let now = self.now();
        for (input, topic) in self.topics.iter().enumerate() {
            self.synchroniser
                .set_subscribed(input, topic.is_some(), now);
            self.synchroniser
                .set_publishers(input, topic.iter().count());
        }
        let found = self
            .bar
            .suspend(|| self.progress.health.check(&self.synchroniser, now));
        self.progress.summary.add_diagnoses(found, self.seconds());
    }

    fn seconds(&self) -> f64 {
        self.progress.now.saturating_sub(self.origin) as f64 / 1e9
    }

    fn process_ready(&mut self) -> anyhow::Result<()> {
        let now = self.now();
        while let Some(job) = self.synchroniser.next(now) {
            let time = job.first().arrival.as_nanos() as u64;
            let outcome = self.process(&job)?;
            let (at, stamp) = (
                time.saturating_sub(self.origin) as f32 / 1e9,
                job.first().header.stamp,
            );
            (self.progress.summary).add_frame(at, outcome.sound_stats(), &outcome.figures);
            self.bar.inc(1);
            let truth = self.progress.truths.take(stamp.nanos());
            self.send(Some(Frame {
                time,
                at,
                stamp,
                outcome,
                truth,
            }))?;
        }
        Ok(())
    }

    /// A fault of the device says nothing about the frame, which is therefore tried again.
    fn process(&mut self, job: &Job) -> anyhow::Result<Outcome> {
        let (now, at) = (self.now(), self.seconds());
        loop {
            let mut outcome = self.worker.process(job, &self.wanted);
            outcome
                .diagnoses
                .retain(|diagnosis| !self.muted.contains(&diagnosis.code));
            let Progress {
                health, summary, ..
            } = &mut self.progress;
            self.bar.suspend(|| health.finish(&outcome, now));
            summary.add_diagnoses(outcome.diagnoses.clone(), at);
            ensure!(!outcome.fatal, "the device keeps failing");
            if self.worker.is_open() {
                return Ok(outcome);
            }
        }
    }

    fn send(&mut self, frame: Option<Frame>) -> anyhow::Result<()> {
        let copies = std::mem::take(&mut self.progress.copies);
        let sent = self.sink.send(Batch { copies, frame });
        sent.ok().context("the writer has stopped")
    }
}

//! Where a replay's outputs go: the bag, the folder of pictures and clouds, the score and the page.

use std::collections::BTreeSet;

use anyhow::{Context, bail};

use super::Args;
use super::export::Export;
use super::gallery::{self, Exhibit, Gallery};
use super::truth::Scorer;
use crate::bag::{Bag, BagWriter, CustomData, Record};
use crate::cli::report::Snapshot;
use crate::cli::usage::UsageError;
use crate::files;
use crate::image::Pool;
use crate::messages::{Message, TfMessage, Time};
use crate::nodes::depth::DEPTH;
use crate::nodes::floor::{CAMERA_HEIGHT, wants_floor};
use crate::stream::{Outcome, TF, TF_STATIC, Topic, Transforms, Wanted};

/// A frame, and the input's TF from before it.
pub(super) struct Batch {
    pub(super) copies: Vec<Record>,
    pub(super) frame: Option<Frame>,
}

pub(super) struct Frame {
    /// When its first image was recorded, and that as seconds into the bag.
    pub(super) time: u64,
    pub(super) at: f32,
    pub(super) stamp: Time,
    pub(super) outcome: Outcome,
    /// The message of its true depth.
    pub(super) truth: Option<Vec<u8>>,
}

pub(super) struct Sink {
    bag: Option<BagWriter>,
    namespace: String,
    /// The outputs that go into the bag.
    recorded: Wanted,
    /// The TF topics that the bag has so far.
    tf: BTreeSet<String>,
    export: Option<Export>,
    pub(super) scorer: Option<Scorer>,
    pub(super) gallery: Option<Gallery>,
    pool: Pool<u8>,
}

impl Sink {
    /// Refuses outputs that would change `input`, or that are in each other's way.
    pub(super) fn check(args: &Args, input: &Bag) -> anyhow::Result<()> {
        for output in [&args.export, &args.out, &args.report]
            .into_iter()
            .flatten()
        {
            let name = || output.display().to_string();
            if input.overlaps(output).with_context(name)? {
                let fault = format!("{}: writing there would change the input", name());
                bail!(UsageError(fault));
            }
        }
        let Some(bare) = args.destination().filter(|bag| bag.is_bare()) else {
            return Ok(());
        };
        for (flag, output) in [("--export", &args.export), ("--report", &args.report)] {
            if let Some(output) = output
                && files::resolve(output)?.starts_with(files::resolve(&bare.path)?)
            {
                bail!(UsageError(format!(
                    "{flag} cannot lie within an --out that is a bare file"
                )));
            }
        }
        Ok(())
    }

    pub(super) fn create(args: &Args, namespace: &str, recorded: Wanted) -> anyhow::Result<Self> {
        let export = |folder: &_| Export::create(folder, args.output.force);
        let export = args.export.as_deref().map(export).transpose()?;
        let mut bag = args.destination().map(BagWriter::create).transpose()?;
        if let Some(bag) = &mut bag {
            for topic in &recorded {
                bag.add_topic(
                    &format!("{namespace}{}", topic.name),
                    topic.type_name,
                    false,
                )?;
            }
        }
        Ok(Self {
            bag,
            namespace: namespace.to_owned(),
            recorded,
            tf: BTreeSet::new(),
            export,
            scorer: args.truth.truth.as_ref().map(|_| Scorer::default()),
            gallery: args.report.as_ref().map(|_| Gallery::default()),
            pool: Pool::default(),
        })
    }

    /// Of the `offered` outputs, those that the user has asked for.
    pub(super) fn asked(&self, offered: &[Topic]) -> Wanted {
        let is_scored = |topic: &Topic| self.scorer.is_some() && *topic == DEPTH;
        let is_asked = |topic: &Topic| {
            self.recorded.contains(topic) || self.exports(*topic) || is_scored(topic)
        };
        offered.iter().copied().filter(is_asked).collect()
    }

    fn exports(&self, topic: Topic) -> bool {
        self.export.is_some()
            && (self.recorded.contains(&topic) || Export::OUTPUTS.contains(&topic.name))
    }

    /// Declares a TF topic, unless that has been done.
    pub(super) fn add_tf(&mut self, name: &str, latched: bool) -> anyhow::Result<()> {
        if let Some(bag) = &mut self.bag
            && self.tf.insert(name.to_owned())
        {
            bag.add_topic(name, TfMessage::TYPE, latched)?;
        }
        Ok(())
    }

    pub(super) fn write(&mut self, batch: Batch) -> anyhow::Result<()> {
        if let Some(bag) = &mut self.bag {
            batch
                .copies
                .iter()
                .try_for_each(|record| bag.write(record))?;
        }
        let Some(mut frame) = batch.frame else {
            return Ok(());
        };
        let messages = std::mem::take(&mut frame.outcome.messages);
        let (mut snapshot, has_outputs) = (Snapshot::default(), !messages.is_empty());
        if let Some(export) = self.export.as_mut().filter(|_| has_outputs) {
            export.begin_frame(frame.stamp);
        }
        for message in messages {
            let topic = message.topic;
            message.with_cdr(&self.pool.clone(), |cdr| {
                if self.gallery.is_some() || self.scorer.is_some() && topic == DEPTH {
                    gallery::take(&mut snapshot, topic, cdr)?;
                }
                self.save(topic, frame.time, cdr)
            })?;
        }
        self.judge(frame, has_outputs.then_some(snapshot))
    }

    fn save(&mut self, output: Topic, time: u64, cdr: &[u8]) -> anyhow::Result<()> {
        let is_exported = self.exports(output);
        if let Some(export) = self.export.as_mut().filter(|_| is_exported) {
            export.save(output, cdr)?;
        }
        // The floor's frame is left out where only the page wants the floor.
        let has_floor = wants_floor(&self.recorded);
        let topic = if Transforms::is_on(output) && (output != TF || has_floor) {
            self.add_tf(output.name, output == TF_STATIC)?;
            output.name.to_owned()
        } else if self.recorded.contains(&output) {
            format!("{}{}", self.namespace, output.name)
        } else {
            return Ok(());
        };
        let record = Record { topic, time, cdr };
        Ok(self.bag.iter_mut().try_for_each(|bag| bag.write(&record))?)
    }

    /// Scores the frame, and offers it to the page.
    fn judge(&mut self, frame: Frame, snapshot: Option<Snapshot>) -> anyhow::Result<()> {
        let depth = snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.depth.as_ref());
        let score = |scorer: &mut Scorer| scorer.add(frame.at, depth, frame.truth.as_deref());
        let errors = self.scorer.as_mut().map(score).transpose()?.flatten();
        let (Some(gallery), Some(snapshot)) = (&mut self.gallery, snapshot) else {
            return Ok(());
        };
        let Outcome {
            diagnoses,
            figures,
            is_vertical,
            ..
        } = &frame.outcome;
        let density = frame
            .outcome
            .sound_stats()
            .map_or(0.0, |stats| 100.0 * stats.density);
        let grave = diagnoses.iter().filter(|diagnosis| diagnosis.is_grave());
        gallery.offer(Exhibit {
            at: frame.at,
            stamp: frame.stamp,
            merit: errors
                .as_ref()
                .map(|errors| errors.right)
                .filter(|right| right.is_finite())
                .unwrap_or(density),
            codes: grave.map(|diagnosis| diagnosis.code).collect(),
            snapshot: Snapshot {
                error: errors.map(|errors| errors.image),
                is_vertical: *is_vertical,
                has_floor: figures.iter().any(|figure| figure.name == CAMERA_HEIGHT),
                ..snapshot
            },
        });
        Ok(())
    }

    /// Moves the bag and the export into place.
    pub(super) fn finish(self, custom_data: CustomData) -> anyhow::Result<()> {
        self.bag.map(|bag| bag.finish(custom_data)).transpose()?;
        self.export.map_or(Ok(()), Export::finish)
    }
}

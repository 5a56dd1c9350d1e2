//! Where a replay's outputs go: the bag, and the folder of pictures and clouds.

use std::collections::BTreeSet;

use anyhow::{Context, bail};

use super::Args;
use super::export::Export;
use crate::bag::{Bag, BagWriter, Record};
use crate::cli::usage::UsageError;
use crate::files;
use crate::image::Pool;
use crate::messages::{Message, TfMessage, Time};
use crate::stream::{Outgoing, TF_STATIC, Transforms, Wanted};

/// One frame's outputs, and the input's TF from before it.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) copies: Vec<Record>,
    /// When the frame's first image was recorded.
    pub(super) time: u64,
    pub(super) stamp: Time,
    pub(super) outputs: Vec<Outgoing>,
}

pub(super) struct Sink {
    bag: BagWriter,
    namespace: String,
    /// The outputs that go into the bag.
    recorded: Wanted,
    /// The TF topics that the bag has so far.
    tf: BTreeSet<String>,
    export: Option<Export>,
    pool: Pool<u8>,
}

impl Sink {
    /// Refuses outputs that would change `input`, or that are in each other's way.
    pub(super) fn check(args: &Args, input: &Bag) -> anyhow::Result<()> {
        for output in args.export.iter().chain([&args.output.out]) {
            let name = || output.display().to_string();
            if input.overlaps(output).with_context(name)? {
                let fault = format!("{}: writing there would change the input", name());
                bail!(UsageError(fault));
            }
        }
        if let Some(export) = &args.export
            && args.output.destination().is_bare()
            && files::resolve(export)?.starts_with(files::resolve(&args.output.out)?)
        {
            let fault = "--export cannot lie within an --out that is a bare file";
            bail!(UsageError(fault.to_owned()));
        }
        Ok(())
    }

    pub(super) fn create(args: &Args, namespace: &str, recorded: Wanted) -> anyhow::Result<Self> {
        let export = |folder: &_| Export::create(folder, args.output.force);
        let export = args.export.as_deref().map(export).transpose()?;
        let mut bag = BagWriter::create(args.output.destination())?;
        for topic in &recorded {
            let name = format!("{namespace}{}", topic.name);
            bag.add_topic(&name, topic.type_name, false)?;
        }
        Ok(Self {
            bag,
            namespace: namespace.to_owned(),
            recorded,
            tf: BTreeSet::new(),
            export,
            pool: Pool::default(),
        })
    }

    /// Declares a TF topic, unless that has been done.
    pub(super) fn add_tf(&mut self, name: &str, latched: bool) -> anyhow::Result<()> {
        if self.tf.insert(name.to_owned()) {
            self.bag.add_topic(name, TfMessage::TYPE, latched)?;
        }
        Ok(())
    }

    pub(super) fn write(&mut self, batch: Batch) -> anyhow::Result<()> {
        for record in &batch.copies {
            self.bag.write(record)?;
        }
        if let Some(export) = self.export.as_mut().filter(|_| !batch.outputs.is_empty()) {
            export.begin_frame(batch.stamp);
        }
        for message in batch.outputs {
            let (output, time) = (message.topic, batch.time);
            let is_tf = Transforms::is_on(output);
            if is_tf {
                self.add_tf(output.name, output == TF_STATIC)?;
            }
            let topic = format!(
                "{}{}",
                if is_tf { "" } else { &self.namespace },
                output.name
            );
            message.with_cdr(&self.pool, |cdr| {
                if is_tf || self.recorded.contains(&output) {
                    self.bag.write(&Record { topic, time, cdr })?;
                }
                let export = self.export.as_mut();
                export.map_or(Ok(()), |export| export.save(output, cdr))
            })?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> anyhow::Result<()> {
        self.bag.finish()?;
        self.export.map_or(Ok(()), Export::finish)
    }
}

//! Which of a bag's messages a replay reads, and which input each is for.

use std::ops::Range;

use super::schedule::{Cue, Stamped, schedule};
use super::source::Source;
use super::truth;
use crate::bag::{Bag, BagError, Selection};
use crate::messages::{Header, Message, TfMessage};
use crate::stream::{Input, Role};

/// How far around its window a replay looks, in nanoseconds, for messages that belong to its
/// frames but were recorded early or late.
const MARGIN: u64 = 10_000_000_000;

/// How many messages of static TF are read ahead. Any further ones count from when they are played.
const MAX_STATIC: usize = 256;

pub(super) struct Plan {
    /// Each bears the name of its topic in the bag.
    pub(super) inputs: Vec<Input>,
    /// Those names, for the inputs that are read.
    pub(super) topics: Vec<Option<String>>,
    /// The TF topics, and whether each is latched.
    pub(super) copied: Vec<(String, bool)>,
    /// Each calibration input's index, and the message that stands when the replay begins.
    pub(super) calibrations: Vec<(usize, Vec<u8>)>,
    /// The static TF, which holds whenever it was recorded.
    pub(super) transforms: Vec<Vec<u8>>,
    /// The inputs' messages and the TF, in the order to play them.
    pub(super) cues: Vec<Cue>,
}

impl Plan {
    /// A frame belongs to the replay if its first image was recorded within `window`.
    pub(super) fn new(
        inputs: Vec<Input>,
        is_needed: impl Fn(&Input) -> bool,
        source: &Source,
        bag: &mut Bag,
        window: &Range<u64>,
    ) -> Result<Self, BagError> {
        let mut plan = Self::assign(inputs, is_needed, source);
        let around = window.start.saturating_sub(MARGIN)..window.end.saturating_add(MARGIN);
        let read = plan.topics.iter().flatten().chain(&source.truth);
        let mut selection: Selection = read.map(|name| (name.clone(), around.clone())).collect();
        for (name, topic) in &bag.contents.topics {
            if topic.type_name == TfMessage::TYPE && topic.count > 0 {
                let is_static = name.ends_with("tf_static");
                let start = if is_static { 0 } else { window.start };
                selection.insert(name.clone(), start..window.end);
                plan.copied.push((name.clone(), is_static));
            }
        }
        let is_copied = |topic: &str| plan.copied.iter().any(|(name, _)| name == topic);
        let entries = bag.list(&selection, |topic, cdr| {
            // A true depth is played ahead of its frame, whichever has the later stamp.
            let is_truth = source.truth.as_deref() == Some(topic);
            let lead = if is_truth { truth::TOLERANCE } else { 0 };
            Some(stamp(cdr).filter(|_| !is_copied(topic))? - lead)
        })?;
        let mut cues = schedule(entries, &source.frames[0]);

        for (index, (input, topic)) in plan.inputs.iter().zip(&plan.topics).enumerate() {
            if let Some(topic) = topic.as_ref().filter(|_| input.role.stands())
                && let Some(entry) = standing(bag, topic, &cues, window.start, &around)?
                && let Some(record) = bag.fetch(std::iter::once(&entry)).next()
            {
                plan.calibrations.push((index, record?.cdr));
            }
        }
        let is_static = |cue: &&Cue| {
            plan.copied
                .iter()
                .any(|(name, latched)| *latched && **name == *cue.entry.topic)
        };
        let statics = bag.fetch(
            cues.iter()
                .filter(is_static)
                .take(MAX_STATIC)
                .map(|cue| &cue.entry),
        );
        plan.transforms = statics
            .map(|record| Ok(record?.cdr))
            .collect::<Result<_, BagError>>()?;
        cues.retain(|cue| window.contains(&cue.due) || is_copied(&cue.entry.topic));
        Ok(Self { cues, ..plan })
    }

    /// Gives each input its topic.
    fn assign(mut inputs: Vec<Input>, is_needed: impl Fn(&Input) -> bool, source: &Source) -> Self {
        let (mut frames, mut infos) = (source.frames.iter(), source.calibrations.iter());
        let mut topics = Vec::new();
        for input in &mut inputs {
            let topic = match input.role {
                Role::Frame | Role::Paired(_) => frames.next(),
                Role::Calibration => infos.next(),
                Role::Optional => source.color.as_ref(),
                Role::Nearest => {
                    let (topic, type_name) = source
                        .third
                        .as_ref()
                        .map(|(topic, kind)| (topic, *kind))
                        .unzip();
                    input.topic.type_name = type_name.unwrap_or(input.topic.type_name);
                    topic
                }
                Role::Latest => source.third_info.as_ref(),
                // The player passes on all the TF that it copies.
                Role::Transforms => None,
            };
            let topic = topic.filter(|_| is_needed(input)).cloned();
            if let Some(topic) = &topic {
                input.resolved.clone_from(topic);
            }
            input.advice = match input.role {
                Role::Calibration if source.is_stereo => {
                    ": pass --calib FILE, or --left-info and --right-info, or, for disparity \
                     without depth, -p uncalibrated:=true"
                }
                _ => "",
            };
            topics.push(topic);
        }
        Self {
            inputs,
            topics,
            calibrations: Vec::new(),
            transforms: Vec::new(),
            copied: Vec::new(),
            cues: Vec::new(),
        }
    }
}

fn stamp(cdr: &[u8]) -> Option<i64> {
    Some(Header::from_cdr(cdr).ok()?.stamp.nanos())
}

/// The last readable message on `topic` before `start`, however long before; or else its first.
/// `cues` hold those of the times `listed`.
fn standing(
    bag: &mut Bag,
    topic: &str,
    cues: &[Cue],
    start: u64,
    listed: &Range<u64>,
) -> Result<Option<Stamped>, BagError> {
    let mut own =
        (cues.iter()).filter(|cue| &*cue.entry.topic == topic && cue.entry.label.is_some());
    if let Some(last) = own.clone().rfind(|cue| cue.due < start) {
        return Ok(Some(last.entry.clone()));
    }
    let mut list = |times: Range<u64>| {
        let selection = Selection::from([(topic.to_owned(), times)]);
        let entries = bag.list(&selection, |_, cdr| stamp(cdr))?;
        Ok(entries.into_iter().filter(|entry| entry.label.is_some()))
    };
    let earlier = list(0..listed.start)?.next_back();
    match earlier.or_else(|| Some(own.next()?.entry.clone())) {
        Some(entry) => Ok(Some(entry)),
        None => Ok(list(listed.end..u64::MAX)?.next()),
    }
}

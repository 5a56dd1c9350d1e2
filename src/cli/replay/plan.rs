//! Which of a bag's messages a replay reads, and which input each is for.

use std::ops::Range;

use crate::bag::{Bag, BagError, Contents, Selection};
use crate::messages::{Message, TfMessage};
use crate::stream::{Input, Role};

use super::source::Source;

/// How far around its window a replay reads, in nanoseconds, so that a pair across the edge is
/// found by exactly one of two neighbouring replays.
const MARGIN: u64 = 1_000_000_000;

pub(super) struct Plan {
    /// Each bears the name of its topic in the bag.
    pub(super) inputs: Vec<Input>,
    /// Those names, for the inputs that are read.
    pub(super) topics: Vec<Option<String>>,
    pub(super) selection: Selection,
    /// The TF topics, and whether each is latched.
    pub(super) copied: Vec<(String, bool)>,
}

impl Plan {
    pub(super) fn new(
        mut inputs: Vec<Input>,
        is_needed: impl Fn(&Input) -> bool,
        source: &Source,
        contents: &Contents,
        window: &Range<u64>,
    ) -> Self {
        let (mut frames, mut calibrations) = (source.frames.iter(), source.calibrations.iter());
        let around = window.start.saturating_sub(MARGIN)..window.end.saturating_add(MARGIN);
        let (first, last) = contents.span.unwrap_or_default();
        let (mut topics, mut selection) = (Vec::new(), Selection::new());
        for input in &mut inputs {
            let topic = match input.role {
                Role::Frame => frames.next(),
                Role::Calibration => calibrations.next(),
                Role::Extra => source.color.as_ref(),
            };
            let topic = topic.filter(|_| is_needed(input));
            if let Some(topic) = topic {
                // A calibration that comes seldom may have last come long before the window.
                let count = contents.topics.get(topic).map_or(0, |topic| topic.count);
                let is_rare =
                    input.role == Role::Calibration && count < 2 * (last - first) / MARGIN;
                let start = if is_rare { 0 } else { around.start };
                selection.insert(topic.clone(), start..around.end);
                input.resolved.clone_from(topic);
            }
            input.advice = match input.role {
                Role::Calibration if source.is_stereo() => {
                    ": pass --calib FILE, or --left-info and --right-info, or, for disparity \
                     without depth, -p uncalibrated:=true"
                }
                _ => "",
            };
            topics.push(topic.cloned());
        }

        let mut copied = Vec::new();
        for (name, topic) in &contents.topics {
            if topic.type_name == TfMessage::TYPE && topic.count > 0 {
                let is_static = name.ends_with("tf_static");
                let start = if is_static { 0 } else { window.start };
                selection.insert(name.clone(), start..window.end);
                copied.push((name.clone(), is_static));
            }
        }
        Self {
            inputs,
            topics,
            selection,
            copied,
        }
    }

    /// Each calibration input's index, and its first message: the next of those `given`, which
    /// then stands for the whole replay, or else the bag's.
    pub(super) fn calibrations(
        &mut self,
        bag: &mut Bag,
        given: Vec<Vec<u8>>,
    ) -> Result<Vec<(usize, Vec<u8>)>, BagError> {
        let mut given = given.into_iter();
        let mut found = Vec::new();
        for (index, input) in self.inputs.iter_mut().enumerate() {
            if input.role != Role::Calibration {
                continue;
            }
            if let Some(cdr) = given.next() {
                self.selection.remove(&input.resolved);
                self.topics[index] = None;
                input.resolved = "--calib".to_owned();
                found.push((index, cdr));
            } else if bag
                .contents
                .topics
                .get(&input.resolved)
                .is_some_and(|t| t.count > 0)
            {
                let everything = Selection::from([(input.resolved.clone(), 0..u64::MAX)]);
                let first = bag.read(everything).next().transpose()?;
                found.extend(first.map(|record| (index, record.cdr)));
            }
        }
        Ok(found)
    }
}

//! Which topics of two bags are compared.

use std::collections::BTreeSet;

use anyhow::{bail, ensure};

use super::super::replay::{DEFAULT_OUTPUTS, source};
use crate::bag::Bag;
use crate::cli::usage::UsageError;
use crate::messages::{FrameStats, Message, TfMessage};

/// The types, or their packages, that tell of a run and not of its results.
const BOOKKEEPING: [&str; 6] = [
    FrameStats::TYPE,
    "diagnostic_msgs/",
    "rcl_interfaces/",
    "rosbag2_interfaces/",
    "rosgraph_msgs/",
    "statistics_msgs/",
];

/// Whether `given` is the name `topic`, or the end of it without the namespace.
pub(super) fn names(given: &str, topic: &str) -> bool {
    let namespace = topic.strip_suffix(given);
    namespace.is_some_and(|namespace| namespace.is_empty() || namespace.ends_with('/'))
}

/// The topics to compare, and those that are left out unasked. `mentioned` names must be held.
pub(super) fn choose<'a>(
    bags: &[Bag; 2],
    chosen: &'a [String],
    mentioned: impl Iterator<Item = &'a String>,
) -> anyhow::Result<[BTreeSet<String>; 2]> {
    let held = bags.iter().flat_map(|bag| &bag.contents.topics);
    let held = Vec::from_iter(held.filter(|(_, topic)| topic.count > 0));
    ensure!(!held.is_empty(), "neither bag holds a message");
    for given in chosen.iter().chain(mentioned) {
        if !held.iter().any(|(topic, _)| names(given, topic)) {
            let held = BTreeSet::from_iter(held.iter().map(|(topic, _)| topic.as_str()));
            let held = Vec::from_iter(held).join(", ");
            bail!(UsageError(format!(
                "no topic `{given}`; the bags hold {held}"
            )));
        }
    }
    // A live recording also has the node's inputs, and whatever else the robot sent.
    let replay = match bags.each_ref().map(is_live) {
        [true, false] => Some(&bags[1]),
        [false, true] => Some(&bags[0]),
        _ => None,
    };
    let is_live_only = |name: &str| {
        replay.is_some_and(|replay| !replay.contents.topics.contains_key(name))
            && !DEFAULT_OUTPUTS
                .iter()
                .any(|output| is_output(output, name, replay))
    };
    // A replay copies its input's TF, which a recording of the outputs need not have.
    let one_is_ours = bags[0].is_ours() != bags[1].is_ours();
    let is_copy = |name: &str, type_name: &str| {
        let is_declared = |bag: &Bag| bag.contents.topics.contains_key(name);
        one_is_ours && type_name == TfMessage::TYPE && !bags.iter().all(is_declared)
    };
    let [mut compared, mut left_out] = [BTreeSet::new(), BTreeSet::new()];
    for (name, topic) in held {
        let is_bookkeeping = BOOKKEEPING.iter().any(|t| topic.type_name.starts_with(t));
        if chosen.iter().any(|given| names(given, name)) {
            compared.insert(name.clone());
        } else if chosen.is_empty() {
            match is_bookkeeping || is_live_only(name) || is_copy(name, &topic.type_name) {
                true => left_out.insert(name.clone()),
                false => compared.insert(name.clone()),
            };
        }
    }
    Ok([compared, left_out])
}

/// Whether `topic` is `output` in a namespace where the replay has outputs.
fn is_output(output: &str, topic: &str, replay: Option<&Bag>) -> bool {
    let namespace = topic.strip_suffix(output).filter(|_| names(output, topic));
    Option::zip(namespace, replay).is_some_and(|(namespace, replay)| {
        let mut siblings = DEFAULT_OUTPUTS
            .iter()
            .map(|name| format!("{namespace}{name}"));
        siblings.any(|sibling| replay.contents.topics.contains_key(&sibling))
    })
}

/// Whether it was recorded from a running system: it has a sensor's messages, or a log.
fn is_live(bag: &Bag) -> bool {
    let contents = &bag.contents;
    !bag.is_ours() && (contents.topics.contains_key("/rosout") || source::has_sensor(contents))
}

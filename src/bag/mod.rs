//! Reading and writing rosbag2 recordings, with no ROS installed.
//!
//! A bag is a folder of parts with a `metadata.yaml`, or one part on its own. A part is an MCAP or
//! SQLite file. A folder of images is read as a bag too. Reading takes all that is whole from a
//! damaged bag, and never writes beside it.

mod destination;
mod mcap;
mod metadata;
mod part;
mod reader;
mod sequence;
mod sqlite;
mod writer;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use destination::Destination;
pub(crate) use reader::Bag;
pub(crate) use writer::BagWriter;

use crate::files::{FileError, Sequence};

/// What a bag says of itself: rosbag2's `custom_data`, and a metadata record in its MCAP file.
pub(crate) type CustomData = BTreeMap<String, String>;

/// The largest message, or compressed group of messages, in bytes.
const MAX_MESSAGE: usize = 1 << 30;

/// A bag that cannot be read or written at all.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub(crate) struct BagError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Mcap(#[from] ::mcap::McapError),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Yaml(#[from] yaml_serde::Error),
    /// Of one file in a folder of images.
    #[error("{}", .0.fault)]
    File(FileError),
    #[error("{0}")]
    Content(&'static str),
}

impl Fault {
    fn at(self, path: &Path) -> BagError {
        let path = match &self {
            Self::File(error) => error.path.clone(),
            _ => path.to_owned(),
        };
        BagError { path, fault: self }
    }
}

/// One message.
pub(crate) struct Record<Bytes = Vec<u8>> {
    pub(crate) topic: String,
    /// When it was recorded, in nanoseconds since the epoch.
    pub(crate) time: u64,
    pub(crate) cdr: Bytes,
}

/// A message that can be fetched.
#[derive(Clone)]
pub(crate) struct Entry<T> {
    pub(crate) topic: Arc<str>,
    /// As [`Record::time`].
    pub(crate) time: u64,
    pub(crate) label: T,
    part: usize,
    place: Place,
}

/// Where a part holds a message. Places rise in the order of writing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    /// An MCAP block's number; 0 in SQLite.
    block: usize,
    /// The message's number in its block, or its row's id.
    row: i64,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub(crate) struct TopicInfo {
    /// As in `sensor_msgs/msg/Image`.
    #[serde(rename = "type")]
    pub(crate) type_name: String,
    pub(crate) count: u64,
}

/// What a bag, or a part of one, holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub(crate) topics: BTreeMap<String, TopicInfo>,
    /// The times of the first and the last message, if there is one.
    pub(crate) span: Option<(u64, u64)>,
    /// The folder of images that it is made of, if it is.
    pub(crate) sequence: Option<Arc<Sequence>>,
}

impl Contents {
    fn add_topic(&mut self, name: &str, type_name: &str, serialization: &str, count: u64) {
        let type_name = match type_name.split_once('/') {
            _ if !serialization.eq_ignore_ascii_case("cdr") => {
                format!("{type_name} as {serialization}")
            }
            // The first bags left out the `msg`.
            Some((package, name)) if !name.contains('/') => format!("{package}/msg/{name}"),
            _ => type_name.to_owned(),
        };
        self.add(name, TopicInfo { type_name, count });
    }

    fn add(&mut self, name: &str, topic: TopicInfo) {
        let known = self.topics.entry(name.to_owned());
        known
            .and_modify(|known| known.count = known.count.saturating_add(topic.count))
            .or_insert(topic);
    }

    /// Whether any selected message may be among these.
    fn has_any(&self, selection: &Selection) -> bool {
        selection.iter().any(|(name, times)| {
            self.topics.get(name).is_some_and(|topic| topic.count > 0)
                && self.span.is_some_and(|span| overlap(times, span))
        })
    }

    fn cover(&mut self, (first, last): (u64, u64)) {
        // A corrupt summary may have them either way round.
        let (first, last) = (first.min(last), first.max(last));
        let span = self.span.get_or_insert((first, last));
        *span = (span.0.min(first), span.1.max(last));
    }
}

/// The topics to read, each with the times wanted of it.
pub(crate) type Selection = BTreeMap<String, Range<u64>>;

fn overlap(times: &Range<u64>, (first, last): (u64, u64)) -> bool {
    times.start <= last && first < times.end
}

/// What reading had to leave out.
#[derive(Debug, Default)]
pub(crate) struct Damage {
    /// Messages that were skipped; a damaged stretch of unknown length counts as one.
    pub(crate) corrupt: u64,
    /// The first few faults, in words. Each has been logged.
    pub(crate) warnings: Vec<String>,
    /// All faults, so that one that is met again counts once.
    seen: HashSet<String>,
}

impl Damage {
    /// Whether the fault is new.
    fn record(&mut self, path: &Path, fault: impl std::fmt::Display) -> bool {
        const MAX_WARNINGS: usize = 10;
        let warning = format!("{}: {fault}", path.display());
        let is_new = self.seen.insert(warning.clone());
        if is_new && self.warnings.len() < MAX_WARNINGS {
            tracing::warn!("{warning}");
            self.warnings.push(warning);
        }
        is_new
    }

    fn cut_off(&mut self, path: &Path) {
        let fault = "the recording is cut off, as after a crash; reading its whole messages";
        self.record(path, fault);
    }

    fn skip(&mut self, path: &Path, messages: usize, cause: impl std::fmt::Display) {
        if self.record(path, format_args!("skipping corrupt data: {cause}")) {
            self.corrupt += messages.max(1) as u64;
        }
    }
}

#[cfg(test)]
mod tests;

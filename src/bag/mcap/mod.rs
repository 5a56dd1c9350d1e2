//! MCAP parts.
//!
//! The file is taken as blocks that decode on their own: its chunks, or runs of loose records.
//! They come from the file's summary, or from a scan if a crash left none. A bad block then costs
//! only itself. Where blocks overlap by more than the cache holds, they are decoded again.

mod cache;
mod records;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcap::McapError;
use mcap::records::{Channel, MessageHeader, Record};

use super::{Contents, Damage, Fault, Place, Selection, overlap};
use cache::Cache;
use records::decode;
pub(super) use records::{LIBRARY, METADATA, custom_data, is_ours};

struct Block {
    bytes: Range<u64>,
    /// The times of its first and last message.
    span: (u64, u64),
    /// Empty if they are not known.
    channels: BTreeSet<u16>,
    /// The file ends within it.
    cut_off: bool,
}

impl Block {
    /// Visits each message. The block's checksum is judged last.
    fn messages(
        &self,
        file: &File,
        number: usize,
        mut visit: impl FnMut(Place, &MessageHeader, &[u8]),
    ) -> Result<(), McapError> {
        let mut place = Place {
            block: number,
            row: 0,
        };
        let outcome = decode(file, self.bytes.clone(), |record| {
            if let Record::Message { header, data } = record {
                visit(place, &header, &data);
                place.row += 1;
            }
        });
        match outcome {
            Err(McapError::UnexpectedEof) if self.cut_off => Ok(()),
            other => other,
        }
    }
}

/// What a file says of its topics, in its summary or among its messages.
#[derive(Default)]
struct Catalogue {
    type_names: HashMap<u16, String>,
    channels: BTreeMap<u16, Channel>,
    counts: BTreeMap<u16, u64>,
}

impl Catalogue {
    fn add(&mut self, record: Record<'_>) {
        match record {
            Record::Schema { header, .. } => drop(self.type_names.insert(header.id, header.name)),
            Record::Channel(channel) => drop(self.channels.insert(channel.id, channel)),
            _ => {}
        }
    }

    /// Writers may leave out any section of a summary.
    fn is_complete(&self) -> bool {
        let is_typed = |c: &Channel| c.schema_id == 0 || self.type_names.contains_key(&c.schema_id);
        !self.counts.is_empty() && !self.channels.is_empty() && self.channels.values().all(is_typed)
    }
}

pub(super) struct McapPart {
    file: File,
    /// The name that users know it by.
    path: PathBuf,
    pub(super) contents: Contents,
    topics: HashMap<u16, Arc<str>>,
    /// In the order of the file.
    blocks: Vec<Block>,
    cache: Cache,
}

impl McapPart {
    pub(super) fn open(file: File, path: &Path, damage: &mut Damage) -> Result<Self, Fault> {
        let mut part = Self {
            file,
            path: path.to_owned(),
            contents: Contents::default(),
            topics: HashMap::new(),
            blocks: Vec::new(),
            cache: Cache::default(),
        };
        let catalogue = match part.index() {
            Some(catalogue) => catalogue,
            None => part.scan(damage)?,
        };
        for (id, channel) in catalogue.channels {
            let type_name = catalogue.type_names.get(&channel.schema_id);
            let (type_name, encoding) =
                (type_name.map_or("", |name| name), &channel.message_encoding);
            let count = catalogue.counts.get(&id).map_or(0, |count| *count);
            part.contents
                .add_topic(&channel.topic, type_name, encoding, count);
            part.topics.insert(id, channel.topic.into());
        }
        part.blocks.sort_by_key(|block| block.bytes.start);
        Ok(part)
    }

    /// What `visit` makes of each selected message of the blocks that are whole.
    pub(super) fn list<T>(
        &self,
        selection: &Selection,
        damage: &mut Damage,
        mut visit: impl FnMut(&Arc<str>, u64, Place, &[u8]) -> T,
    ) -> Vec<T> {
        let selected = |channel: &u16| selection.get(&**self.topics.get(channel)?);
        let mut listed = Vec::new();
        for (number, block) in self.blocks.iter().enumerate() {
            let overlaps = |times: &Range<u64>| overlap(times, block.span);
            let is_wanted = match block.channels.is_empty() {
                true => selection.values().any(overlaps),
                false => block.channels.iter().filter_map(selected).any(overlaps),
            };
            if !is_wanted {
                continue;
            }
            let before = listed.len();
            let outcome = block.messages(&self.file, number, |place, header, cdr| {
                let (channel, time) = (&header.channel_id, header.log_time);
                if selected(channel).is_some_and(|times| times.contains(&time)) {
                    listed.push(visit(&self.topics[channel], time, place, cdr));
                }
            });
            if let Err(error) = outcome {
                let cause = format_args!("at byte {}: {error}", block.bytes.start);
                damage.skip(&self.path, listed.drain(before..).count(), cause);
            }
        }
        listed
    }

    /// The first message of `queue`.
    pub(super) fn fetch(&mut self, queue: &VecDeque<Place>) -> Result<Vec<u8>, Fault> {
        const CHANGED: Fault = Fault::Content("the file changed while it was read");
        if let Some(cdr) = self.cache.take(queue) {
            return Ok(cdr);
        }
        let number = queue[0].block;
        let offer = |place, _: &MessageHeader, cdr: &[u8]| self.cache.offer(place, cdr);
        (self.blocks.get(number).ok_or(CHANGED)?).messages(&self.file, number, offer)?;
        self.cache.take(queue).ok_or(CHANGED)
    }

    /// Takes the blocks from the summary, if that is whole.
    fn index(&mut self) -> Option<Catalogue> {
        let (mut catalogue, mut blocks, mut span) = (Catalogue::default(), Vec::new(), None);
        let read = decode(
            &self.file,
            records::summary(&self.file)?,
            |record| match record {
                Record::Statistics(stats) => {
                    let times = (stats.message_start_time, stats.message_end_time);
                    span = (stats.message_count > 0).then_some(times);
                    catalogue.counts = stats.channel_message_counts;
                }
                Record::ChunkIndex(chunk) => blocks.push(Block {
                    bytes: chunk.chunk_start_offset
                        ..chunk.chunk_start_offset.saturating_add(chunk.chunk_length),
                    span: (chunk.message_start_time, chunk.message_end_time),
                    channels: chunk.message_index_offsets.into_keys().collect(),
                    cut_off: false,
                }),
                other => catalogue.add(other),
            },
        );
        if read.is_err() || blocks.is_empty() || !catalogue.is_complete() {
            return None;
        }
        span.into_iter().for_each(|span| self.contents.cover(span));
        self.blocks = blocks;
        Some(catalogue)
    }

    /// Reads the whole file once, for what its summary would have said.
    fn scan(&mut self, damage: &mut Damage) -> Result<Catalogue, Fault> {
        let mut catalogue = Catalogue::default();
        let (ranges, is_whole) = records::split(&self.file)?;
        let length = self.file.metadata()?.len();
        if !is_whole {
            damage.cut_off(&self.path);
        }
        for bytes in ranges {
            let mut held = Contents::default();
            let mut held_channels = BTreeSet::new();
            let outcome = decode(&self.file, bytes.clone(), |record| match record {
                Record::Message { header, .. } => {
                    *catalogue.counts.entry(header.channel_id).or_default() += 1;
                    held.cover((header.log_time, header.log_time));
                    held_channels.insert(header.channel_id);
                }
                other => catalogue.add(other),
            });
            let cut_off = bytes.end > length;
            match (held.span, outcome) {
                (Some(span), _) => {
                    self.contents.cover(span);
                    self.blocks.push(Block {
                        bytes,
                        span,
                        channels: held_channels,
                        cut_off,
                    });
                }
                (None, Err(error)) if !cut_off => {
                    damage.skip(
                        &self.path,
                        1,
                        format_args!("at byte {}: {error}", bytes.start),
                    );
                }
                (None, _) => {}
            }
        }
        Ok(catalogue)
    }
}

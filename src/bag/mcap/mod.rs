//! MCAP parts.
//!
//! The file is taken as blocks that decode on their own: its chunks, or runs of loose records.
//! They come from the file's summary, or from a scan if a crash left none. A bad block then costs
//! only itself, and merging blocks gives time order without holding the file in memory.

mod records;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mcap::McapError;
use mcap::records::{Channel, Record as McapRecord};

use super::{Contents, Damage, Fault, Record, Selection};
use records::decode;

struct Block {
    bytes: Range<u64>,
    /// The times of its first and last message.
    span: (u64, u64),
    /// Empty if they are not known.
    channels: Vec<u16>,
    /// The file ends within it.
    cut_off: bool,
}

/// What a file says of its topics, in its summary or among its messages.
#[derive(Default)]
struct Catalogue {
    type_names: HashMap<u16, String>,
    channels: BTreeMap<u16, Channel>,
    counts: BTreeMap<u16, u64>,
}

impl Catalogue {
    fn note(&mut self, record: McapRecord<'_>) {
        match record {
            McapRecord::Schema { header, .. } => {
                drop(self.type_names.insert(header.id, header.name))
            }
            McapRecord::Channel(channel) => drop(self.channels.insert(channel.id, channel)),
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
    topics: HashMap<u16, String>,
    /// Not yet read; the earliest last.
    blocks: Vec<Block>,
    /// Read and not yet given out, by time, then block, then place in the block.
    pending: BTreeMap<(u64, u64, usize), Record>,
}

impl McapPart {
    pub(super) fn open(file: File, path: &Path, damage: &mut Damage) -> Result<Self, Fault> {
        let mut part = Self {
            file,
            path: path.to_owned(),
            contents: Contents::default(),
            topics: HashMap::new(),
            blocks: Vec::new(),
            pending: BTreeMap::new(),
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
            part.topics.insert(id, channel.topic);
        }
        let order = |block: &Block| std::cmp::Reverse((block.span.0, block.bytes.start));
        part.blocks.sort_by_key(order);
        Ok(part)
    }

    /// The next message in time.
    pub(super) fn next(&mut self, selection: &Selection, damage: &mut Damage) -> Option<Record> {
        loop {
            let earliest = self.pending.keys().next();
            let is_due = |block: &mut Block| {
                earliest.is_none_or(|key| (block.span.0, block.bytes.start) < (key.0, key.1))
            };
            match self.blocks.pop_if(is_due) {
                Some(block) => self.load(&block, selection, damage),
                None => return self.pending.pop_first().map(|(_, record)| record),
            }
        }
    }

    fn load(&mut self, block: &Block, selection: &Selection, damage: &mut Damage) {
        let times = |channel: &u16| selection.get(self.topics.get(channel)?);
        let overlaps = |times: &Range<u64>| times.start <= block.span.1 && block.span.0 < times.end;
        let is_wanted = match block.channels.is_empty() {
            true => selection.values().any(overlaps),
            false => block.channels.iter().filter_map(times).any(overlaps),
        };
        if !is_wanted {
            return;
        }
        let mut records = Vec::new();
        let outcome = decode(&self.file, block.bytes.clone(), |record| {
            if let McapRecord::Message { header, data } = record
                && times(&header.channel_id).is_some_and(|t| t.contains(&header.log_time))
            {
                records.push(Record {
                    topic: self.topics[&header.channel_id].clone(),
                    time: header.log_time,
                    cdr: data.into_owned(),
                });
            }
        });
        match outcome {
            Ok(()) => {}
            Err(McapError::UnexpectedEof) if block.cut_off => {}
            Err(error) => {
                let cause = format_args!("at byte {}: {error}", block.bytes.start);
                return damage.skip(&self.path, records.len(), cause);
            }
        }
        for (place, record) in records.into_iter().enumerate() {
            let key = (record.time, block.bytes.start, place);
            self.pending.insert(key, record);
        }
    }

    /// Takes the blocks from the summary, if that is whole.
    fn index(&mut self) -> Option<Catalogue> {
        let (mut catalogue, mut blocks, mut span) = (Catalogue::default(), Vec::new(), None);
        let read = decode(
            &self.file,
            records::summary(&self.file)?,
            |record| match record {
                McapRecord::Statistics(stats) => {
                    let times = (stats.message_start_time, stats.message_end_time);
                    span = (stats.message_count > 0).then_some(times);
                    catalogue.counts = stats.channel_message_counts;
                }
                McapRecord::ChunkIndex(chunk) => blocks.push(Block {
                    bytes: chunk.chunk_start_offset
                        ..chunk.chunk_start_offset.saturating_add(chunk.chunk_length),
                    span: (chunk.message_start_time, chunk.message_end_time),
                    channels: chunk.message_index_offsets.into_keys().collect(),
                    cut_off: false,
                }),
                other => catalogue.note(other),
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
            let mut held_channels = Vec::new();
            let outcome = decode(&self.file, bytes.clone(), |record| match record {
                McapRecord::Message { header, .. } => {
                    *catalogue.counts.entry(header.channel_id).or_default() += 1;
                    held.cover((header.log_time, header.log_time));
                    if !held_channels.contains(&header.channel_id) {
                        held_channels.push(header.channel_id);
                    }
                }
                other => catalogue.note(other),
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
                (None, Err(error)) if !cut_off => damage.skip(&self.path, 1, error),
                (None, _) => {}
            }
        }
        Ok(catalogue)
    }
}

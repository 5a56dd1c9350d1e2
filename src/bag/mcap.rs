//! MCAP parts.
//!
//! The file is taken as blocks that decode on their own: its chunks, or runs of loose records.
//! They come from the file's summary, or from a scan if a crash left none. A bad block then costs
//! only itself, and merging blocks gives time order without holding the file in memory.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use mcap::records::{Record as McapRecord, op};
use mcap::sans_io::{
    LinearReadEvent, LinearReader, LinearReaderOptions, SummaryReadEvent, SummaryReader,
    SummaryReaderOptions,
};
use mcap::{McapError, Summary};

use super::{Contents, Damage, Fault, MAX_MESSAGE, Record, Selection};

/// A record starts with an opcode, and the length of the rest as a `u64`.
const PREFIX: u64 = 9;
/// Loose records are gathered into blocks of about this many bytes.
const BLOCK: u64 = 1 << 20;

struct Block {
    bytes: Range<u64>,
    /// The times of its first and last message.
    span: (u64, u64),
    /// Empty if they are not known.
    channels: Vec<u16>,
    /// The file ends within it.
    cut_off: bool,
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
        match read_summary(&part.file) {
            Ok(Some(summary)) if is_complete(&summary) => part.index(&summary),
            _ => part.scan(damage)?,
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

    fn index(&mut self, summary: &Summary) {
        for (id, channel) in &summary.channels {
            let counts = summary.stats.as_ref().map(|s| &s.channel_message_counts);
            let count = counts.and_then(|counts| counts.get(id)).map_or(0, |n| *n);
            let type_name = channel.schema.as_ref().map_or("", |schema| &schema.name);
            let (topic, encoding) = (&channel.topic, &channel.message_encoding);
            self.contents.add_topic(topic, type_name, encoding, count);
            self.topics.insert(*id, topic.clone());
        }
        if let Some(stats) = summary.stats.as_ref().filter(|s| s.message_count > 0) {
            let span = (stats.message_start_time, stats.message_end_time);
            self.contents.cover(span);
        }
        self.blocks
            .extend(summary.chunk_indexes.iter().map(|chunk| {
                let start = chunk.chunk_start_offset;
                Block {
                    bytes: start..start.saturating_add(chunk.chunk_length),
                    span: (chunk.message_start_time, chunk.message_end_time),
                    channels: chunk.message_index_offsets.keys().copied().collect(),
                    cut_off: false,
                }
            }));
    }

    /// Reads the whole file once, for what its summary would have said.
    fn scan(&mut self, damage: &mut Damage) -> Result<(), Fault> {
        let mut type_names = HashMap::new();
        let mut channels = HashMap::new();
        let mut counts = HashMap::<u16, u64>::new();
        let (ranges, is_whole) = split(&self.file)?;
        let length = self.file.metadata()?.len();
        if !is_whole {
            damage.cut_off(&self.path);
        }
        for bytes in ranges {
            let mut held = Contents::default();
            let mut held_channels = Vec::new();
            let outcome = decode(&self.file, bytes.clone(), |record| match record {
                McapRecord::Schema { header, .. } => {
                    type_names.insert(header.id, header.name);
                }
                McapRecord::Channel(channel) => {
                    channels.insert(channel.id, channel);
                }
                McapRecord::Message { header, .. } => {
                    *counts.entry(header.channel_id).or_default() += 1;
                    held.cover((header.log_time, header.log_time));
                    if !held_channels.contains(&header.channel_id) {
                        held_channels.push(header.channel_id);
                    }
                }
                _ => {}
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
        for (id, channel) in channels {
            let type_name = type_names.get(&channel.schema_id).map_or("", |name| name);
            let (encoding, count) = (&channel.message_encoding, counts.remove(&id));
            self.contents
                .add_topic(&channel.topic, type_name, encoding, count.unwrap_or(0));
            self.topics.insert(id, channel.topic);
        }
        Ok(())
    }
}

fn read_summary(mut file: &File) -> Result<Option<Summary>, Fault> {
    let length = file.metadata()?.len();
    let options = SummaryReaderOptions::default()
        .with_file_size(length)
        .with_record_length_limit(MAX_MESSAGE.min(length as usize));
    let mut reader = SummaryReader::new_with_options(options);
    while let Some(event) = reader.next_event() {
        match event? {
            SummaryReadEvent::ReadRequest(need) => {
                let read = file.read(reader.insert(need))?;
                reader.notify_read(read);
            }
            SummaryReadEvent::SeekRequest(to) => reader.notify_seeked(file.seek(to)?),
        }
    }
    Ok(reader.finish())
}

/// Writers may leave out any section of a summary.
fn is_complete(summary: &Summary) -> bool {
    let is_counted = |stats: &mcap::records::Statistics| !stats.channel_message_counts.is_empty();
    summary.stats.as_ref().is_some_and(is_counted)
        && !summary.channels.is_empty()
        && !summary.chunk_indexes.is_empty()
}

/// Walks the records of the data section, and says whether that came to its proper end. If not,
/// the last range may reach past the end of the file.
fn split(file: &File) -> Result<(Vec<Range<u64>>, bool), Fault> {
    let length = file.metadata()?.len();
    let mut ranges = Vec::<Range<u64>>::new();
    let mut is_open = false;
    let mut start = mcap::MAGIC.len() as u64;
    while start.saturating_add(PREFIX) <= length {
        let mut prefix = [0; PREFIX as usize];
        file.read_exact_at(&mut prefix, start)?;
        let [opcode, body @ ..] = prefix;
        let end = (start + PREFIX).saturating_add(u64::from_le_bytes(body));
        match (opcode, ranges.last_mut()) {
            (op::DATA_END | op::FOOTER, _) => return Ok((ranges, true)),
            // A crash can leave the file longer than what was written, with zeros in the rest.
            (0, _) => break,
            (op::SCHEMA | op::CHANNEL | op::MESSAGE, Some(last))
                if is_open && last.end - last.start < BLOCK =>
            {
                last.end = end;
            }
            (op::SCHEMA | op::CHANNEL | op::MESSAGE | op::CHUNK, _) => {
                ranges.push(start..end);
                is_open = opcode != op::CHUNK;
            }
            _ => is_open = false,
        }
        start = end;
    }
    Ok((ranges, false))
}

/// Visits each record in `bytes`, those in chunks included. A chunk's checksum is judged last.
fn decode(
    file: &File,
    mut bytes: Range<u64>,
    mut visit: impl FnMut(McapRecord<'_>),
) -> Result<(), McapError> {
    let options = LinearReaderOptions::default()
        .with_skip_start_magic(true)
        .with_skip_end_magic(true)
        .with_validate_chunk_crcs(true)
        .with_record_length_limit(MAX_MESSAGE);
    let mut reader = LinearReader::new_with_options(options);
    while let Some(event) = reader.next_event() {
        match event? {
            // Taking no more than a block at a time keeps a false length from being allocated.
            LinearReadEvent::ReadRequest(_) => {
                let space = reader.insert(BLOCK.min(bytes.end - bytes.start) as usize);
                let read = file.read_at(space, bytes.start)?;
                bytes.start += read as u64;
                reader.notify_read(read);
            }
            LinearReadEvent::Record { opcode, data } => visit(mcap::parse_record(opcode, data)?),
        }
    }
    Ok(())
}

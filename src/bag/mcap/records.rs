//! An MCAP file's records, read so that no false length is believed.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use mcap::McapError;
use mcap::records::{Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};

use crate::bag::{CustomData, Fault, MAX_MESSAGE};

/// A record starts with an opcode, and the length of the rest as a `u64`.
const PREFIX: u64 = 9;
/// Loose records are gathered into blocks of about this many bytes.
const BLOCK: u64 = 1 << 20;

/// The writer that the header of our own files names.
pub(in crate::bag) const LIBRARY: &str = concat!("parallax ", env!("CARGO_PKG_VERSION"));

/// Whether any release of parallax wrote the file.
pub(in crate::bag) fn is_ours(path: &Path) -> bool {
    let mut start = [0; 64];
    let read = File::open(path).and_then(|file| file.read_exact_at(&mut start, 0));
    let library = || {
        let header = start.strip_prefix(mcap::MAGIC)?;
        let (_profile, rest) = field(header, PREFIX as usize)?;
        rest.get(size_of::<u32>()..)
    };
    read.is_ok() && library().is_some_and(|name| name.starts_with(b"parallax "))
}

/// The name of the metadata record in our own files.
pub(in crate::bag) const METADATA: &str = "parallax";

/// That record's entries, if the file has it and is whole.
pub(in crate::bag) fn custom_data(path: &Path) -> Option<CustomData> {
    let (file, mut place, mut entries) = (File::open(path).ok()?, None, None);
    let find = |record: Record<'_>| match record {
        Record::MetadataIndex(index) if index.name == METADATA => place = Some(index),
        _ => {}
    };
    decode(&file, summary(&file)?, find).ok()?;
    let bytes = place.map(|index| index.offset..index.offset.saturating_add(index.length))?;
    let take = |record: Record<'_>| {
        if let Record::Metadata(own) = record {
            entries = Some(own.metadata);
        }
    };
    decode(&file, bytes, take).ok()?;
    entries
}

/// Where the summary lies, if the file ends properly and has one.
pub(super) fn summary(file: &File) -> Option<Range<u64>> {
    const FOOTER: usize = PREFIX as usize + 20;
    let mut tail = [0; FOOTER + mcap::MAGIC.len()];
    let end = file.metadata().ok()?.len().checked_sub(tail.len() as u64)?;
    file.read_exact_at(&mut tail, end).ok()?;
    let start = u64::from_le_bytes(*tail[PREFIX as usize..].first_chunk()?);
    let is_footer = tail[0] == op::FOOTER && tail.ends_with(mcap::MAGIC);
    (is_footer && (1..end).contains(&start)).then_some(start..end)
}

/// Walks the records of the data section, and says whether that came to its proper end. If not,
/// the last range may reach past the end of the file.
pub(super) fn split(file: &File) -> Result<(Vec<Range<u64>>, bool), Fault> {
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

/// Visits each record in `bytes` that a bag is read by, those in chunks included. A chunk's checksum
/// is judged last.
pub(super) fn decode(
    file: &File,
    mut bytes: Range<u64>,
    mut visit: impl FnMut(Record<'_>),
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
            LinearReadEvent::Record {
                opcode:
                    opcode @ (op::SCHEMA
                    | op::CHANNEL
                    | op::MESSAGE
                    | op::CHUNK_INDEX
                    | op::STATISTICS
                    | op::METADATA
                    | op::METADATA_INDEX),
                data,
            } => {
                check_strings(opcode, data).ok_or(McapError::UnexpectedEoc)?;
                visit(mcap::parse_record(opcode, data)?);
            }
            LinearReadEvent::Record { .. } => {}
        }
    }
    Ok(())
}

/// `None` if a string reaches past its record. The parser would reserve the room before it looked.
fn check_strings(opcode: u8, body: &[u8]) -> Option<()> {
    let gaps: &[usize] = match opcode {
        op::SCHEMA => &[2, 0],
        op::CHANNEL => &[4, 0, 0],
        op::CHUNK_INDEX => &[32, 8],
        op::METADATA => &[0, 0],
        op::METADATA_INDEX => &[16],
        _ => &[],
    };
    let (mut last, _) = (gaps.iter()).try_fold((body, body), |(_, rest), &gap| field(rest, gap))?;
    // These end in a map of strings.
    while matches!(opcode, op::CHANNEL | op::METADATA) && !last.is_empty() {
        (_, last) = field(last, 0)?;
    }
    Some(())
}

/// The field with a length in front that comes `gap` bytes on, and what follows it.
fn field(bytes: &[u8], gap: usize) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.get(gap..)?.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

//! One file of a bag, whatever its storage and compression. Its content decides, not its name.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mcap::McapPart;
use super::sequence::SequencePart;
use super::sqlite::SqlitePart;
use super::{Contents, Damage, Fault, MAX_MESSAGE, Place, Selection};
use crate::files::Scratch;

/// What a compressed file is unpacked to, in a scratch folder.
const UNPACKED: &str = "part";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

enum Storage {
    Mcap(McapPart),
    Sqlite(SqlitePart),
    Sequence(SequencePart),
}

pub(super) struct Part {
    storage: Storage,
    path: PathBuf,
    _unpacked: Option<Scratch>,
}

impl Part {
    /// Whether a file in a folder without metadata looks like a part, by its name.
    pub(super) fn is_named_like_one(path: &Path) -> bool {
        let name = path.to_string_lossy().to_lowercase();
        let name = name.trim_end_matches(".zstd");
        name.ends_with(".mcap") || name.ends_with(".db3")
    }

    pub(super) fn open(path: &Path, damage: &mut Damage) -> Result<Self, Fault> {
        if path.is_dir() {
            return Ok(Self {
                storage: Storage::Sequence(SequencePart::open(path)?),
                path: path.to_owned(),
                _unpacked: None,
            });
        }
        let is_packed = magic(path)?.starts_with(ZSTD_MAGIC);
        let unpacked = is_packed.then(|| unpack(path, damage)).transpose()?;
        let location = &(unpacked.as_ref()).map_or(path.to_owned(), |s| s.path().join(UNPACKED));
        let storage = match &magic(location)?[..] {
            mcap::MAGIC => Storage::Mcap(McapPart::open(File::open(location)?, path, damage)?),
            b"SQLite f" => Storage::Sqlite(SqlitePart::open(location, path, damage)?),
            b"#ROSBAG " => {
                let fault = "it is a ROS 1 bag; convert it first, as with `rosbags-convert`";
                return Err(Fault::Content(fault));
            }
            // MP4, Matroska, AVI, and a bare stream of H.264 or H.265.
            [_, _, _, _, b'f', b't', b'y', b'p']
            | [0x1a, 0x45, 0xdf, 0xa3, ..]
            | [b'R', b'I', b'F', b'F', ..]
            | [0, 0, 0, 1, ..] => {
                return Err(Fault::Content(
                    "it is a video; decode each camera's into a folder of images, as with `ffmpeg \
                     -i VIDEO left/%06d.png`, and replay the folder that holds left/ and right/",
                ));
            }
            b"" => return Err(Fault::Content("the file is empty")),
            _ => return Err(Fault::Content("it is neither an MCAP nor an SQLite file")),
        };
        Ok(Self {
            storage,
            path: path.to_owned(),
            _unpacked: unpacked,
        })
    }

    pub(super) fn contents(&self) -> Contents {
        match &self.storage {
            Storage::Mcap(part) => part.contents.clone(),
            Storage::Sqlite(part) => part.contents(),
            Storage::Sequence(part) => part.contents(),
        }
    }

    /// What `entry` makes of each selected message that is whole, from its topic, time, place and
    /// bytes.
    pub(super) fn list<T>(
        &self,
        selection: &Selection,
        damage: &mut Damage,
        mut entry: impl FnMut(&Arc<str>, u64, Place, &[u8]) -> T,
    ) -> Vec<T> {
        let visit = |topic: &Arc<str>, time, place, stored: &[u8]| match decompress(stored.into()) {
            Ok(cdr) => Ok(entry(topic, time, place, &cdr)),
            Err(error) => Err(format!("{topic} at {time}: {error}")),
        };
        let listed = match &self.storage {
            Storage::Mcap(part) => part.list(selection, damage, visit),
            Storage::Sqlite(part) => part.list(selection, damage, visit),
            Storage::Sequence(part) => part.list(selection, damage, visit),
        };
        let whole =
            |entry: Result<T, String>| entry.map_err(|e| damage.skip(&self.path, 1, e)).ok();
        listed.into_iter().filter_map(whole).collect()
    }

    /// The first message of `queue`, which says what will be fetched after it.
    pub(super) fn fetch(&mut self, queue: &VecDeque<Place>) -> Result<Vec<u8>, Fault> {
        let stored = match &mut self.storage {
            Storage::Mcap(part) => part.fetch(queue)?,
            Storage::Sqlite(part) => part.fetch(queue[0].row)?,
            Storage::Sequence(part) => part.fetch(queue[0])?,
        };
        Ok(decompress(stored.into())?.into_owned())
    }
}

fn magic(path: &Path) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    File::open(path)?.take(8).read_to_end(&mut magic)?;
    Ok(magic)
}

fn decompress(message: Cow<'_, [u8]>) -> io::Result<Cow<'_, [u8]>> {
    // CDR starts with a zero, so a compressed message cannot be mistaken.
    if !message.starts_with(ZSTD_MAGIC) {
        return Ok(message);
    }
    let mut cdr = Vec::new();
    let mut decoder = zstd::Decoder::with_buffer(&message[..])?.take(MAX_MESSAGE as u64);
    decoder.read_to_end(&mut cdr)?;
    Ok(cdr.into())
}

/// Decompresses as much of a file as is whole into the folder for temporary files.
fn unpack(path: &Path, damage: &mut Damage) -> io::Result<Scratch> {
    let explain = |error: io::Error| {
        let folder = std::env::temp_dir();
        let folder = folder.display();
        io::Error::other(format!("unpacking it in {folder} (TMPDIR): {error}"))
    };
    let mut decoder = zstd::Decoder::new(File::open(path)?)?;
    let folder = Scratch::new().map_err(explain)?;
    let mut unpacked = File::create(folder.path().join(UNPACKED)).map_err(explain)?;
    let mut buffer = vec![0; 1 << 17];
    loop {
        match decoder.read(&mut buffer) {
            Ok(0) => return Ok(folder),
            Ok(read) => unpacked.write_all(&buffer[..read]).map_err(explain)?,
            Err(error) => {
                damage.record(path, format_args!("it unpacks only in part: {error}"));
                return Ok(folder);
            }
        }
    }
}

//! SQLite parts.
//!
//! Rows are listed by id. The index on time is missing from old bags, and is the
//! first thing lost in a damaged one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, OpenFlags};

use super::{Contents, Damage, Fault, Place, Selection};
use crate::files::Scratch;

/// Files beside a database in which a crash leaves its last transactions.
const JOURNALS: [&str; 2] = ["-wal", "-journal"];
const LIST: &str = "SELECT timestamp, id, topic_id FROM messages WHERE id >= ? ORDER BY id";

struct Topic {
    name: Arc<str>,
    type_name: String,
    serialization: String,
}

struct Row {
    time: u64,
    id: i64,
    topic: i64,
}

pub(super) struct SqlitePart {
    connection: Connection,
    /// The name that users know it by.
    path: PathBuf,
    topics: HashMap<i64, Topic>,
    is_cut_off: bool,
    _copy: Option<Scratch>,
}

impl SqlitePart {
    /// Opens the database at `location`, which users know as `path`.
    pub(super) fn open(location: &Path, path: &Path, damage: &mut Damage) -> Result<Self, Fault> {
        let file = File::open(location)?;
        let length = file.metadata()?.len();
        let (page, stated_length) = read_header(&file)?;
        let has_journal = JOURNALS.iter().any(|suffix| {
            fs::metadata(beside(location, suffix)).is_ok_and(|journal| journal.len() > 0)
        });
        let is_cut_off = has_journal || length < stated_length;
        if is_cut_off {
            damage.cut_off(path);
        }

        // SQLite writes in order to apply a journal, and would pad half a page with zeros.
        let (connection, copy) = if has_journal || length % page != 0 {
            let folder = Scratch::new()?;
            let copy = folder.path().join("part.db3");
            copy_writable(location, &copy)?.set_len(length - length % page)?;
            for suffix in JOURNALS {
                if beside(location, suffix).exists() {
                    copy_writable(&beside(location, suffix), &beside(&copy, suffix))?;
                }
            }
            (Connection::open(copy)?, Some(folder))
        } else {
            (open_immutable(location)?, None)
        };
        // Without this, SQLite refuses a file that is shorter than its header says.
        connection.pragma_update(None, "writable_schema", true)?;
        // One lock serves all queries, of which stepping over a bad page takes thousands.
        connection.execute_batch("BEGIN")?;
        connection.prepare_cached(LIST)?;

        let topics = connection
            .prepare("SELECT id, name, type, coalesce(serialization_format, 'cdr') FROM topics")?
            .query_map([], |row| {
                let topic = Topic {
                    name: row.get::<_, String>(1)?.into(),
                    type_name: row.get(2)?,
                    serialization: row.get(3)?,
                };
                Ok((row.get(0)?, topic))
            })?
            .collect::<Result<_, _>>()?;
        Ok(Self {
            connection,
            path: path.to_owned(),
            topics,
            is_cut_off,
            _copy: copy,
        })
    }

    pub(super) fn contents(&self) -> Contents {
        let mut contents = Contents::default();
        let mut counts = HashMap::<i64, u64>::new();
        self.rows(|row| {
            contents.cover((row.time, row.time));
            *counts.entry(row.topic).or_default() += 1;
        });
        for (id, topic) in &self.topics {
            let count = counts.remove(id).unwrap_or(0);
            contents.add_topic(&topic.name, &topic.type_name, &topic.serialization, count);
        }
        contents
    }

    /// What `visit` makes of each selected message that can be read.
    pub(super) fn list<T>(
        &self,
        selection: &Selection,
        damage: &mut Damage,
        mut visit: impl FnMut(&Arc<str>, u64, Place, &[u8]) -> T,
    ) -> Vec<T> {
        let mut listed = Vec::new();
        let error = self.rows(|Row { time, id, topic }| {
            let is_selected = |topic: &&Topic| {
                let times = selection.get(&*topic.name);
                times.is_some_and(|times| times.contains(&time))
            };
            let Some(topic) = self.topics.get(&topic).filter(is_selected) else {
                return;
            };
            match self.fetch(id) {
                Ok(cdr) => listed.push(visit(&topic.name, time, Place { block: 0, row: id }, &cdr)),
                Err(_) if self.is_cut_off => {}
                Err(error) => damage.skip(&self.path, 1, format_args!("row {id}: {error}")),
            }
        });
        if let Some(error) = error.filter(|_| !self.is_cut_off) {
            damage.skip(&self.path, 1, error);
        }
        listed
    }

    pub(super) fn fetch(&self, id: i64) -> rusqlite::Result<Vec<u8>> {
        let mut query =
            (self.connection).prepare_cached("SELECT data FROM messages WHERE id = ?")?;
        query.query_row([id], |row| row.get(0))
    }

    /// Visits each row that can be reached, stepping over bad pages. Returns the first error.
    fn rows(&self, mut visit: impl FnMut(Row)) -> Option<rusqlite::Error> {
        /// More rows than a page holds.
        const MAX_GAP: i64 = 1 << 12;
        let mut first_error = None;
        let (mut last, mut gap) = (-1_i64, 0);
        while gap < MAX_GAP {
            let listed = self.rows_from(last.saturating_add(1 + gap), |row| {
                if row.id > last {
                    (last, gap) = (row.id, 0);
                    visit(row);
                }
            });
            let Err(error) = listed else { break };
            first_error.get_or_insert(error);
            gap += 1;
        }
        first_error
    }

    fn rows_from(&self, id: i64, mut visit: impl FnMut(Row)) -> rusqlite::Result<()> {
        let mut query = self.connection.prepare_cached(LIST)?;
        let mut rows = query.query([id])?;
        while let Some(row) = rows.next()? {
            visit(Row {
                time: row.get::<_, i64>(0)?.max(0) as u64,
                id: row.get(1)?,
                topic: row.get(2)?,
            });
        }
        Ok(())
    }
}

/// The size of a page, and that of the file as it was last written.
fn read_header(file: &File) -> Result<(u64, u64), Fault> {
    let mut header = [0; 32];
    file.read_exact_at(&mut header, 0)?;
    let page = match u16::from_be_bytes([header[16], header[17]]) {
        0 | 1 => 1 << 16,
        size => u64::from(size),
    };
    let [.., a, b, c, d] = header;
    Ok((page, page * u64::from(u32::from_be_bytes([a, b, c, d]))))
}

/// Even a read-only connection makes side files for a database in WAL mode.
fn open_immutable(path: &Path) -> rusqlite::Result<Connection> {
    let bytes = path.as_os_str().as_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)
}

/// Unlike `fs::copy`, leaves the permissions behind.
fn copy_writable(from: &Path, to: &Path) -> std::io::Result<File> {
    let mut copy = File::create(to)?;
    std::io::copy(&mut File::open(from)?, &mut copy)?;
    Ok(copy)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

//! A bag to read.
//!
//! Reading takes two steps. [`Bag::list`] says which messages there are, and [`Bag::fetch`] gives
//! any of them in any order, so a reader need not hold messages in order to sort them.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::metadata::{self, Metadata};
use super::part::Part;
use super::{BagError, Contents, CustomData, Damage, Entry, Fault, Place, Record, Selection, mcap};
use crate::files::{self, FileId};

pub(crate) struct Bag {
    /// The folder, or the bare file.
    pub(crate) path: PathBuf,
    pub(crate) contents: Contents,
    /// What reading has had to leave out so far.
    pub(crate) damage: Damage,
    /// In order of time.
    parts: Vec<Slot>,
}

/// A part, which is open only while it is read, since it may have to be unpacked for that.
struct Slot {
    path: PathBuf,
    contents: Contents,
    open: Option<Part>,
}

impl Slot {
    fn open(&mut self, damage: &mut Damage) -> Result<&mut Part, BagError> {
        let open = || Part::open(&self.path, damage).map_err(|fault| fault.at(&self.path));
        let part = self.open.take().map_or_else(open, Ok)?;
        Ok(self.open.insert(part))
    }
}

impl Bag {
    /// Opens a folder, its `metadata.yaml`, a bare file, or a folder of images.
    pub(crate) fn open(path: &Path) -> Result<Self, BagError> {
        let path = match path.parent() {
            Some(folder) if path.ends_with(metadata::FILE_NAME) => &folder.join("."),
            _ => path,
        };
        let mut bag = Self {
            path: path.to_owned(),
            contents: Contents::default(),
            damage: Damage::default(),
            parts: Vec::new(),
        };
        let parts = match path.is_dir() {
            false => vec![path.to_owned()],
            true => bag.named_parts().or_else(|fault| {
                let parts = find_parts(path).map_err(|fault| fault.at(path))?;
                if parts.is_empty() {
                    return Ok(vec![path.to_owned()]);
                }
                let warning = format_args!("{fault}, as after a crash; reading the folder's files");
                bag.damage.record(path, warning);
                Ok(parts)
            })?,
        };
        bag.survey(parts)?;
        Ok(bag)
    }

    /// The parts.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|slot| slot.path.as_path())
    }

    /// Whether parallax wrote it.
    pub(crate) fn is_ours(&self) -> bool {
        self.files().all(mcap::is_ours)
    }

    /// What parallax has noted in it.
    pub(crate) fn custom_data(&self) -> CustomData {
        self.files().find_map(mcap::custom_data).unwrap_or_default()
    }

    /// Whether writing to `output` would replace a file of this bag, or add one beside them.
    pub(crate) fn overlaps(&self, output: &Path) -> std::io::Result<bool> {
        let (own, output) = (files::resolve(&self.path)?, files::resolve(output)?);
        let parts = self.files().map(files::resolve);
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let folders = parts.iter().filter_map(|part| part.parent());
        let taken: HashSet<_> = (folders.chain(self.files()).filter_map(FileId::of)).collect();
        Ok(output.starts_with(own) || FileId::of(&output).is_some_and(|id| taken.contains(&id)))
    }

    /// The selected messages that are whole, in order of time. Each is read once, and labelled
    /// with what `label` makes of its topic and its bytes.
    pub(crate) fn list<T>(
        &mut self,
        selection: &Selection,
        mut label: impl FnMut(&str, &[u8]) -> T,
    ) -> Result<Vec<Entry<T>>, BagError> {
        let mut entries = Vec::new();
        for part in 0..self.parts.len() {
            if !self.parts[part].contents.has_any(selection) {
                continue;
            }
            let entry = |topic: &Arc<str>, time, place, cdr: &[u8]| Entry {
                label: label(topic, cdr),
                topic: topic.clone(),
                time,
                part,
                place,
            };
            let open = self.parts[part].open(&mut self.damage)?;
            entries.extend(open.list(selection, &mut self.damage, entry));
            self.close(part);
        }
        entries.sort_by_key(|entry| (entry.time, entry.part, entry.place));
        Ok(entries)
    }

    /// The messages of `entries`, in that order.
    pub(crate) fn fetch<'a, T: 'a>(
        &'a mut self,
        entries: impl Iterator<Item = &'a Entry<T>> + Clone + 'a,
    ) -> impl Iterator<Item = Result<Record, BagError>> {
        let mut queues = vec![VecDeque::<Place>::new(); self.parts.len()];
        for entry in entries.clone() {
            queues[entry.part].push_back(entry.place);
        }
        entries.map(move |entry| {
            let (slot, queue) = (&mut self.parts[entry.part], &mut queues[entry.part]);
            let cdr = slot.open(&mut self.damage)?.fetch(queue);
            let cdr = cdr.map_err(|fault| fault.at(&slot.path))?;
            queue.pop_front();
            if queue.is_empty() {
                self.close(entry.part);
            }
            Ok(Record {
                topic: entry.topic.to_string(),
                time: entry.time,
                cdr,
            })
        })
    }

    /// An only part stays open, so that it is unpacked once.
    fn close(&mut self, part: usize) {
        if self.parts.len() > 1 {
            self.parts[part].open = None;
        }
    }

    /// The parts that the metadata names.
    fn named_parts(&mut self) -> Result<Vec<PathBuf>, String> {
        let named = Metadata::parts(&self.path)?.into_iter();
        let (parts, missing): (Vec<_>, Vec<_>) = named.partition(|path| path.exists());
        if parts.is_empty() {
            let name = metadata::FILE_NAME;
            return Err(format!("{name} names no file that is there"));
        }
        for path in missing {
            let fault = "this part is missing; reading the others";
            self.damage.record(&path, fault);
        }
        Ok(parts)
    }

    /// Learns from the parts themselves what they hold, and their order. The metadata is no guide:
    /// Galactic and early Humble give a split bag the times of its last part.
    fn survey(&mut self, paths: Vec<PathBuf>) -> Result<(), BagError> {
        let (mut faults, is_single) = (Vec::new(), paths.len() == 1);
        for path in paths {
            match Part::open(&path, &mut self.damage) {
                Ok(part) => self.parts.push(Slot {
                    path,
                    contents: part.contents(),
                    open: is_single.then_some(part),
                }),
                // Such a fault may pass, and a replay must not differ from run to run.
                Err(Fault::Io(error)) if error.kind() != std::io::ErrorKind::UnexpectedEof => {
                    return Err(Fault::Io(error).at(&path));
                }
                Err(fault) => faults.push(fault.at(&path)),
            }
        }
        if self.parts.is_empty() {
            return Err(faults.swap_remove(0));
        }
        for BagError { path, fault } in faults {
            let cause = format_args!("{fault}; reading the other parts");
            self.damage.skip(&path, 1, cause);
        }
        self.parts.sort_by_key(|slot| slot.contents.span);
        for Contents {
            topics,
            span,
            sequence,
        } in self.parts.iter().map(|slot| &slot.contents)
        {
            for (name, topic) in topics {
                self.contents.add(name, topic.clone());
            }
            self.contents.sequence.clone_from(sequence);
            span.iter().for_each(|span| self.contents.cover(*span));
        }
        Ok(())
    }
}

fn find_parts(folder: &Path) -> Result<Vec<PathBuf>, Fault> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    // A crash while a part is compressed leaves it twice, and the plain one is whole.
    let is_copy = |path: &Path| {
        let plain = path.with_extension("");
        Part::is_named_like_one(&plain) && plain.exists()
    };
    paths.retain(|path| Part::is_named_like_one(path) && !is_copy(path));
    paths.sort();
    Ok(paths)
}

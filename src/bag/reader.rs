//! A bag to read.

use std::fs;
use std::path::{Path, PathBuf};

use super::metadata::{self, Metadata};
use super::part::Part;
use super::{BagError, Contents, Damage, Fault, Record, Selection};
use crate::files;

pub(crate) struct Bag {
    /// The folder, or the bare file.
    pub(crate) path: PathBuf,
    pub(crate) contents: Contents,
    /// What opening and the latest [`read`](Self::read) had to leave out.
    pub(crate) damage: Damage,
    parts: Vec<PathBuf>,
}

impl Bag {
    /// Opens a folder, its `metadata.yaml`, or a bare file.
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
        if !path.is_dir() {
            bag.survey(vec![path.to_owned()])?;
        } else if let Err(fault) = bag.read_metadata() {
            let parts = find_parts(path).map_err(|fault| fault.at(path))?;
            let note = format_args!("{fault}, as after a crash; reading the folder's files");
            bag.damage.note(path, note);
            bag.survey(parts)?;
        }
        Ok(bag)
    }

    /// The selected messages, part by part, each in order of time.
    pub(crate) fn read(
        &mut self,
        selection: Selection,
    ) -> impl Iterator<Item = Result<Record, BagError>> {
        let (mut paths, damage) = (self.parts.iter(), &mut self.damage);
        let mut part: Option<Part> = None;
        let mut opened = 0;
        damage.corrupt = 0;
        std::iter::from_fn(move || {
            loop {
                if let Some(record) = part.as_mut().and_then(|p| p.next(&selection, damage)) {
                    return Some(Ok(record));
                }
                // One unpacked part at a time is all that the disk need hold.
                part = None;
                let path = paths.next()?;
                match Part::open(path, damage) {
                    Ok(next) => (part, opened) = (Some(next), opened + 1),
                    // Such a fault may pass, and a replay must not differ from run to run.
                    Err(fault @ Fault::Io(_)) => return Some(Err(fault.at(path))),
                    Err(fault) if opened + paths.len() == 0 => return Some(Err(fault.at(path))),
                    Err(fault) => damage.skip(path, 1, fault),
                }
            }
        })
    }

    fn read_metadata(&mut self) -> Result<(), String> {
        let name = metadata::FILE_NAME;
        let text = files::read_text(&self.path.join(name))
            .map_err(|error| format!("{name} cannot be read ({})", error.fault))?;
        let metadata =
            Metadata::parse(&text).map_err(|fault| format!("{name} is broken ({fault})"))?;
        // Old versions put the folder's name first, and folders get renamed.
        let names = metadata.relative_file_paths.iter();
        let names = names.filter_map(|path| Path::new(path).file_name());
        let (parts, missing): (Vec<_>, Vec<_>) = names
            .map(|name| self.path.join(name))
            .partition(|path| path.exists());
        if parts.is_empty() {
            return Err(format!("{name} names no file that is there"));
        }
        for path in missing {
            let fault = "this part is missing; reading the others";
            self.damage.note(&path, fault);
        }
        (self.parts, self.contents) = (parts, metadata.contents());
        Ok(())
    }

    /// Learns from the parts themselves what they hold, and their order.
    fn survey(&mut self, paths: Vec<PathBuf>) -> Result<(), BagError> {
        let mut parts = Vec::new();
        let mut faults = Vec::new();
        for path in paths {
            match Part::open(&path, &mut self.damage) {
                Ok(part) => {
                    let Contents { topics, span } = part.contents();
                    for (name, topic) in topics {
                        self.contents.add(&name, topic);
                    }
                    span.into_iter().for_each(|span| self.contents.cover(span));
                    parts.push((span, path));
                }
                Err(fault) => faults.push(fault.at(&path)),
            }
        }
        if parts.is_empty() {
            return Err(faults.swap_remove(0));
        }
        for BagError { path, fault } in faults {
            let note = format_args!("{fault}; reading the other parts");
            self.damage.note(&path, note);
        }
        parts.sort();
        self.parts = parts.into_iter().map(|(_, path)| path).collect();
        Ok(())
    }
}

/// At least one.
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
    match paths.is_empty() {
        true => Err(Fault::Content(
            "it is not a bag: the folder holds no .mcap or .db3 file",
        )),
        false => Ok(paths),
    }
}

//! How parallax knows the files that it wrote.
//!
//! Each bears a mark in an extended attribute, so that a folder of results holds nothing else. On a
//! file system without those, such as FAT, the marks are listed in a hidden file of the folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, lgetxattr, setxattr};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ATTRIBUTE: &str = "user.parallax";
pub(super) const LIST: &str = ".parallax.json";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mark {
    /// The file's path within the folder. One that was renamed or copied is the user's.
    name: String,
    /// A later run of the same command takes the file's place.
    command: String,
    sha256: String,
}

impl Mark {
    pub(super) fn new(name: &Path, command: &str, bytes: &[u8]) -> Self {
        Self {
            name: key(name),
            command: command.to_owned(),
            sha256: hex(&Sha256::digest(bytes)),
        }
    }

    /// Whether the file could take it.
    pub(super) fn attach(&self, file: &Path) -> bool {
        let text = serde_json::to_vec(self).expect("it is all text");
        setxattr(file, ATTRIBUTE, &text, XattrFlags::empty()).is_ok()
    }

    fn attached(file: &Path) -> Option<Self> {
        let mut text = [0; 4096];
        let length = lgetxattr(file, ATTRIBUTE, &mut text).ok()?;
        serde_json::from_slice(&text[..length]).ok()
    }
}

/// The marks of one folder.
pub(super) struct Marks {
    folder: PathBuf,
    listed: BTreeMap<String, Mark>,
}

impl Marks {
    pub(super) fn read(folder: &Path) -> Self {
        let file = File::open(folder.join(LIST)).ok();
        let marks = file.and_then(|file| serde_json::from_reader(BufReader::new(file)).ok());
        let marks: Vec<Mark> = marks.unwrap_or_default();
        Self {
            folder: folder.to_owned(),
            listed: (marks.into_iter().map(|m| (m.name.clone(), m))).collect(),
        }
    }

    fn get(&self, name: &Path) -> Option<Mark> {
        let attached = Mark::attached(&self.folder.join(name));
        let mark = attached.or_else(|| self.listed.get(&key(name)).cloned());
        mark.filter(|mark| mark.name == key(name))
    }

    /// Whether parallax wrote the file `name`, and nobody has changed it since.
    pub(super) fn covers(&self, name: &Path) -> bool {
        let path = self.folder.join(name);
        self.get(name).is_some_and(|mark| {
            !path.is_symlink() && digest(&path).is_ok_and(|digest| digest == mark.sha256)
        })
    }

    /// The files that `command` marked: in the folder, and if `nested` in its subfolders.
    pub(super) fn written_by(&self, command: &str, nested: bool) -> BTreeSet<PathBuf> {
        let names = |folder: PathBuf| {
            let entries = fs::read_dir(self.folder.join(&folder))
                .into_iter()
                .flatten();
            entries
                .flatten()
                .map(move |entry| folder.join(entry.file_name()))
        };
        let top = Vec::from_iter(names(PathBuf::new()));
        let below = top.iter().filter(|_| nested).cloned().flat_map(names);
        let is_written = |name: &PathBuf| self.get(name).is_some_and(|m| m.command == command);
        below
            .chain(top.iter().cloned())
            .filter(is_written)
            .collect()
    }

    /// The list with `marks` in place of the earlier ones of `command`, if that changes anything.
    pub(super) fn relisted(&mut self, command: &str, marks: Vec<Mark>) -> Option<Vec<u8>> {
        if self.listed.is_empty() && marks.is_empty() {
            return None;
        }
        self.listed.retain(|_, mark| mark.command != command);
        (self.listed).extend(marks.into_iter().map(|mark| (mark.name.clone(), mark)));
        let marks = Vec::from_iter(self.listed.values());
        Some(serde_json::to_vec_pretty(&marks).expect("it is all text"))
    }
}

fn key(name: &Path) -> String {
    name.to_string_lossy().into_owned()
}

fn digest(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (File::open(path)?, Sha256::new());
    let mut buffer = vec![0; 1 << 16];
    while let read @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hex(&hasher.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

//! Temporary folders that a signal does not leave behind.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

const PREFIX: &str = ".parallax-";

static LIVE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A hidden folder that goes when it is dropped, or when a signal ends the program.
pub(crate) struct Scratch(PathBuf);

/// While this is held, no signal ends the program, and no [`Scratch`] comes or goes.
pub(crate) struct Uninterrupted(MutexGuard<'static, BTreeSet<PathBuf>>);

pub(crate) fn uninterrupted() -> Uninterrupted {
    Uninterrupted(LIVE.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Uninterrupted {
    /// For the end of the program.
    pub(crate) fn remove_scratch(&self) {
        for folder in self.0.iter() {
            // Another thread may be adding a file, which fails the first try.
            (0..3).find_map(|_| fs::remove_dir_all(folder).ok());
        }
    }
}

impl Scratch {
    /// In the folder for temporary files.
    pub(crate) fn new() -> io::Result<Self> {
        Self::near(&std::env::temp_dir())
    }

    /// In `folder`, or else in its nearest ancestor that exists, so that a file can be renamed into
    /// `folder` once that is made.
    pub(crate) fn near(folder: &Path) -> io::Result<Self> {
        let existing = folder.ancestors().find(|folder| folder.exists());
        let mut live = uninterrupted();
        let path = TempDir::with_prefix_in(PREFIX, existing.unwrap_or(folder))?.keep();
        live.0.insert(path.clone());
        Ok(Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = uninterrupted();
        fs::remove_dir_all(&self.0).ok();
        live.0.remove(&self.0);
    }
}

/// Whether `folder` holds anything but scratch folders.
pub(crate) fn is_used(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().to_string_lossy().starts_with(PREFIX))
}

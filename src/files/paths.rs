//! Where a path leads, whatever links and `..` it takes.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// The absolute path without links or `..`, of a file that need not exist yet.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(Path::new(".").join(path))?.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            name => resolved.push(name),
        }
        if resolved.is_symlink() {
            resolved = resolved.canonicalize()?;
        }
    }
    Ok(resolved)
}

/// What every name of one file has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u64, u64);

impl FileId {
    /// `None` if there is no such file.
    pub(crate) fn of(path: impl AsRef<Path>) -> Option<Self> {
        let metadata = path.as_ref().metadata().ok()?;
        Some(Self(metadata.dev(), metadata.ino()))
    }
}

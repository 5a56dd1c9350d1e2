//! Output that appears whole or not at all.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{FileError, InFile};

/// Writes one file, making its folder if need be.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let (folder, name) = Option::zip(path.parent(), path.file_name())
        .ok_or(io::Error::from(io::ErrorKind::IsADirectory))
        .in_file(path)?;
    let mut output = OutputFolder::create(folder)?;
    output.add(name, bytes)?;
    output.commit()
}

/// Files that are staged out of sight and then appear together. Dropped without a
/// [`commit`](Self::commit), it leaves no trace.
pub(crate) struct OutputFolder {
    folder: PathBuf,
    names: Vec<OsString>,
    // Dropped in this order: the staging folder lies inside the new ones.
    staging: TempDir,
    made: NewFolders,
}

/// Folders that did not exist before, innermost first; removed when dropped.
struct NewFolders(Vec<PathBuf>);

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in &self.0 {
            // This fails on a folder that something else has been put in, as it should.
            let _ = fs::remove_dir(folder);
        }
    }
}

impl OutputFolder {
    /// Makes `folder` if need be, and proves that it can be written to.
    pub(crate) fn create(folder: &Path) -> Result<Self, FileError> {
        let absent = folder.ancestors().take_while(|folder| !folder.exists());
        let made = NewFolders(absent.map(Path::to_owned).collect());
        fs::create_dir_all(folder).in_file(folder)?;
        let staging = TempDir::with_prefix_in(".parallax-", folder).in_file(folder)?;
        Ok(Self {
            folder: folder.to_owned(),
            names: Vec::new(),
            staging,
            made,
        })
    }

    /// Stages the file `name`.
    pub(crate) fn add(&mut self, name: impl AsRef<OsStr>, bytes: &[u8]) -> Result<(), FileError> {
        let name = name.as_ref();
        let target = self.folder.join(name);
        if target.is_dir() {
            return Err(io::Error::from(io::ErrorKind::IsADirectory)).in_file(&target);
        }
        let mut file = fs::File::create_new(self.staging.path().join(name)).in_file(&target)?;
        file.write_all(bytes).in_file(&target)?;
        // Some file systems report a full disk only here.
        file.sync_data().in_file(&target)?;
        self.names.push(name.to_owned());
        Ok(())
    }

    /// Moves the staged files into place, over any of the same names.
    pub(crate) fn commit(mut self) -> Result<(), FileError> {
        for name in &self.names {
            let target = self.folder.join(name);
            fs::rename(self.staging.path().join(name), &target).in_file(&target)?;
        }
        self.made.0.clear();
        Ok(())
    }
}

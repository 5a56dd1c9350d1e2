//! Output that appears whole or not at all, and takes the place of nothing but earlier output.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::marks::{self, Mark, Marks};
use super::{Fault, FileError, FileId, InFile, Scratch, resolve, uninterrupted};

/// Files that are staged out of sight and then appear together. Dropped without a
/// [`commit`](Self::commit), it leaves no trace.
pub(crate) struct OutputFolder {
    folder: PathBuf,
    command: String,
    inputs: HashSet<FileId>,
    /// What earlier runs left in the folder.
    earlier: Marks,
    /// The files' names. A staged file is named by its place here.
    staged: Vec<PathBuf>,
    /// The marks that their files could not take.
    unattached: Vec<Mark>,
    staging: Scratch,
}

impl OutputFolder {
    /// Proves that `folder` can be written to. What the same `command` wrote there before goes at
    /// the commit, unless it is among the `inputs`.
    pub(crate) fn create(
        folder: &Path,
        command: &str,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Self, FileError> {
        let resolved = resolve(folder).in_file(folder)?;
        Ok(Self {
            command: command.to_owned(),
            inputs: inputs.into_iter().filter_map(FileId::of).collect(),
            earlier: Marks::read(&resolved),
            unattached: Vec::new(),
            staged: Vec::new(),
            staging: Scratch::near(&resolved).in_file(folder)?,
            folder: resolved,
        })
    }

    /// Stages the file `name`, which may lie in a subfolder.
    pub(crate) fn add(&mut self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), FileError> {
        let name = name.as_ref();
        self.check_replaceable(name)?;
        let staged = self.stage(name, bytes)?;
        let mark = Mark::new(name, &self.command, bytes);
        if !mark.attach(&staged) {
            self.unattached.push(mark);
        }
        Ok(())
    }

    /// Moves the staged files into place, and removes the rest of the command's last run.
    pub(crate) fn commit(mut self) -> Result<(), FileError> {
        let folder = self.folder.clone();
        fs::create_dir_all(&folder).in_file(&folder)?;
        // Commands that run side by side may share a list of marks. Some network file systems lock
        // no folder; the worst outcome there is a file that is taken for the user's.
        let lock = File::open(&folder).in_file(&folder)?;
        lock.lock().ok();
        self.earlier = Marks::read(&folder);
        (self.staged.iter()).try_for_each(|name| self.check_replaceable(name))?;
        let stale = self.stale();
        let unattached = std::mem::take(&mut self.unattached);
        if let Some(list) = self.earlier.relisted(&self.command, unattached) {
            self.stage(Path::new(marks::LIST), &list)?;
        }

        let _uninterrupted = uninterrupted();
        for (place, name) in self.staged.iter().enumerate() {
            let target = folder.join(name);
            fs::create_dir_all(target.parent().unwrap_or(&folder)).in_file(&target)?;
            fs::rename(self.staged_at(place), &target).in_file(&target)?;
        }
        for path in stale {
            fs::remove_file(&path).in_file(&path)?;
            if let Some(subfolder) = path.parent().filter(|parent| *parent != folder) {
                // This fails on one that holds other files, as it should.
                fs::remove_dir(subfolder).ok();
            }
        }
        Ok(())
    }

    fn stage(&mut self, name: &Path, bytes: &[u8]) -> Result<PathBuf, FileError> {
        let staged = self.staged_at(self.staged.len());
        write_through(&staged, bytes).in_file(&self.folder.join(name))?;
        self.staged.push(name.to_owned());
        Ok(staged)
    }

    fn staged_at(&self, place: usize) -> PathBuf {
        self.staging.path().join(place.to_string())
    }

    /// What is left over from the command's last run.
    fn stale(&self) -> Vec<PathBuf> {
        let nested = self.staged.iter().any(|name| name.iter().count() > 1);
        let mut names = self.earlier.written_by(&self.command, nested);
        for renewed in &self.staged {
            names.remove(renewed);
        }
        let unchanged = names.iter().filter(|name| self.earlier.covers(name));
        let paths = unchanged.map(|name| self.folder.join(name));
        paths.filter(|path| !self.is_input(path)).collect()
    }

    fn is_input(&self, path: &Path) -> bool {
        FileId::of(path).is_some_and(|id| self.inputs.contains(&id))
    }

    /// Whether `name` is free, or holds nothing but earlier output.
    pub(crate) fn check_replaceable(&self, name: &Path) -> Result<(), FileError> {
        let target = self.folder.join(name);
        let Ok(occupant) = target.symlink_metadata() else {
            return Ok(());
        };
        // Such as `mktemp` makes, to be written to.
        let is_empty = occupant.is_file() && occupant.len() == 0;
        let fault: Fault = if occupant.is_dir() {
            io::Error::from(io::ErrorKind::IsADirectory).into()
        } else if self.is_input(&target) {
            Fault::IsInput
        } else if is_empty || self.earlier.covers(name) {
            return Ok(());
        } else {
            Fault::Foreign
        };
        Err(fault).in_file(&target)
    }
}

fn write_through(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    // Some file systems report a full disk only here.
    file.sync_data()
}

//! Where a bag is written, and which files it may take the place of.

use std::path::PathBuf;

use super::metadata::{self, Metadata};
use super::{Fault, mcap};
use crate::files;

/// Where and how to write a bag.
pub(crate) struct Destination {
    /// A folder; or a bare file, if it ends in `.mcap`.
    pub(crate) path: PathBuf,
    /// Whether a bag that parallax wrote there may be replaced. Nothing else ever is.
    pub(crate) replace: bool,
    pub(crate) compress: bool,
}

const FOREIGN: Fault = Fault::Content(
    "it holds something that is not a bag written by parallax, so not even --force replaces it",
);

impl Destination {
    pub(crate) fn is_bare(&self) -> bool {
        let extension = self.path.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("mcap")
    }

    /// The name of the MCAP file in the folder.
    pub(super) fn part_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        format!("{}_0.mcap", name.to_string_lossy())
    }

    /// Refuses a place that is neither free nor holds a bag to replace.
    pub(super) fn check(&self) -> Result<(), Fault> {
        let is_taken = self.path.is_file() || files::is_used(&self.path);
        match self.occupants()?.is_empty() && is_taken {
            true => Err(FOREIGN),
            false => Ok(()),
        }
    }

    /// The files of the bag that is there already. Others in its folder are not its own.
    pub(super) fn occupants(&self) -> Result<Vec<PathBuf>, Fault> {
        let is_there = |path: &PathBuf| path.symlink_metadata().is_ok();
        let is_ours = |path: &PathBuf| !path.is_symlink() && mcap::is_ours(path);
        let metadata = self.path.join(metadata::FILE_NAME);
        let mut occupants = Vec::new();
        if self.is_bare() {
            occupants.extend(Some(self.path.clone()).filter(is_there));
        } else if is_there(&metadata) {
            occupants = Metadata::parts(&self.path).map_err(|_| FOREIGN)?;
            occupants.retain(is_there);
            if occupants.is_empty() {
                return Err(FOREIGN);
            }
        }
        let part = self.path.join(self.part_name());
        if !occupants.iter().all(is_ours) || is_there(&part) && !occupants.contains(&part) {
            return Err(FOREIGN);
        }
        occupants.extend(Some(metadata).filter(is_there));
        match occupants.is_empty() || self.replace {
            true => Ok(occupants),
            false => Err(Fault::Content("it exists; pass --force to replace it")),
        }
    }
}

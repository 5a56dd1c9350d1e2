//! Program binaries and the results of device checks, on disk. The cache only saves time: whatever
//! goes wrong here means that the work is done again.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::DeviceInfo;

/// A digest of all that a binary depends on, so a stale one is never found.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key([u8; 32]);

impl Key {
    pub(crate) fn new(device: &DeviceInfo, source: &str, options: &str) -> Self {
        let parts = [
            &device.platform,
            &device.name,
            &device.version,
            options,
            source,
        ];
        Self(Sha256::digest(parts.join("\0")).into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0[..16]
            .iter()
            .try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A folder of files that each hold a checksum and a binary. Drivers may crash on a damaged
/// binary, so none reaches them.
pub(crate) struct Cache {
    pub(super) folder: Option<PathBuf>,
}

impl Cache {
    /// `parallax/` under `$XDG_CACHE_HOME` or `~/.cache`.
    pub(crate) fn of_user() -> Self {
        Self {
            folder: dirs::cache_dir().map(|folder| folder.join("parallax")),
        }
    }

    pub(crate) fn load(&self, key: &Key) -> Option<Vec<u8>> {
        let file = std::fs::read(self.folder.as_ref()?.join(key.to_string())).ok()?;
        let (stored, binary) = file.split_first_chunk()?;
        (*stored == checksum(key, binary)).then(|| binary.to_vec())
    }

    pub(crate) fn store(&self, key: &Key, binary: impl FnOnce() -> Option<Vec<u8>>) {
        let Some(folder) = &self.folder else { return };
        if let Err(error) = write_entry(folder, key, binary) {
            tracing::debug!("cannot cache programs in {}: {error}", folder.display());
        }
    }
}

/// Renames a finished file into place, so that nodes starting together see all of it or nothing.
fn write_entry(
    folder: &Path,
    key: &Key,
    binary: impl FnOnce() -> Option<Vec<u8>>,
) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Some(binary) = binary().filter(|binary| !binary.is_empty()) {
        file.write_all(&checksum(key, &binary))?;
        file.write_all(&binary)?;
        file.persist(folder.join(key.to_string()))?;
    }
    Ok(())
}

fn checksum(key: &Key, binary: &[u8]) -> [u8; 32] {
    Sha256::new()
        .chain_update(key.0)
        .chain_update(binary)
        .finalize()
        .into()
}

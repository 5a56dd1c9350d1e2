//! Image, cloud, calibration, params and index files, and folders of images.
//!
//! Readers refuse what is past a limit before they allocate for it. Encoders make bytes, which
//! an `OutputFolder` puts on disk whole or not at all.

mod calibration;
mod flo;
mod images;
mod index;
mod marks;
mod output;
mod params;
mod paths;
mod pfm;
mod ply;
mod scratch;
mod sequence;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use calibration::read_calibration;
pub(crate) use calibration::{CalibrationFiles, Clues, FilePair};
pub(crate) use flo::flo;
pub use images::read_image;
pub(crate) use images::{ImageFormat, Stored, decode_image, encode_image, png, read_values};
pub(crate) use index::{IndexEntry, read_index};
pub(crate) use output::OutputFolder;
pub(crate) use params::{Section, read_params};
pub(crate) use paths::{FileId, resolve};
pub(crate) use pfm::{Floats, pfm};
pub(crate) use ply::ply;
pub(crate) use scratch::{Scratch, is_used, uninterrupted};
pub(crate) use sequence::Sequence;

use crate::image::ImageError;

/// The largest text file, in bytes.
const MAX_TEXT: u64 = 4 << 20;
/// The largest file of pixels, in bytes: the largest image as RGBA of 16 bits, and a header.
pub(crate) const MAX_BINARY: u64 = 8 * crate::image::MAX_PIXELS as u64 + (1 << 20);

/// A file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct FileError {
    pub(crate) path: PathBuf,
    pub(crate) fault: Fault,
}

/// What is wrong with a file, or with the bytes of one.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("it is an input, and the output would replace it; write somewhere else")]
    IsInput,
    #[error(
        "it exists, and is not an unchanged output of parallax, so it is not replaced; remove \
         it, or write somewhere else"
    )]
    Foreign,
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Codec(#[from] image::ImageError),
    #[error("{0}")]
    Content(String),
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::Content(message)
    }
}

/// Names the file behind a result.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Into<Fault>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|fault| FileError {
            path: path.to_owned(),
            fault: fault.into(),
        })
    }
}

/// Reads a file of at most `limit` bytes.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
    let file = File::open(path).in_file(path)?;
    if file.metadata().in_file(path)?.len() > limit {
        return Err(Fault::TooLarge(limit)).in_file(path);
    }
    read_stream(file, limit).in_file(path)
}

/// Reads a stream of at most `limit` bytes to its end.
pub(crate) fn read_stream(stream: impl Read, limit: u64) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(Fault::TooLarge(limit));
    }
    Ok(bytes)
}

/// Reads UTF-8 text without its byte-order mark, and with `\n` for every kind of line end.
pub(crate) fn read_text(path: &Path) -> Result<String, FileError> {
    let text = String::from_utf8(read_bytes(path, MAX_TEXT)?)
        .map_err(|_| "it is not UTF-8 text; save it as UTF-8".to_owned())
        .in_file(path)?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// OpenCV's `%YAML:1.0` is not YAML, and an echoed message ends in `---`. Blanking such lines keeps
/// the others' numbers.
fn without_yaml_markers(text: &str) -> String {
    let is_marker = |line: &str| line.trim_start().starts_with("%YAML") || line.trim() == "---";
    let lines = text
        .lines()
        .map(|line| if is_marker(line) { "" } else { line });
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests;

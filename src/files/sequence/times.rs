//! When a sequence's images were taken, in nanoseconds.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::names::is_image;
use crate::files::{FileError, InFile, read_text};

/// Each image's stamp, and its file.
pub(super) type Frames = Vec<(u64, PathBuf)>;

/// What a message's stamp can hold.
const LATEST: u64 = i32::MAX as u64 * 1_000_000_000;

/// The lines that hold data, with their numbers. A title or a header stands above them, starts with no
/// digit and names no image.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(|line| line.trim().trim_start_matches('"')));
    let is_blank = |line: &str| !line.contains(char::is_alphanumeric);
    let is_head = |line: &str| {
        !line.starts_with(|first: char| first.is_ascii_digit())
            && !is_image(line.trim_end_matches(['"', ',', ';']).as_ref())
    };
    let lines = lines.filter(move |(_, line)| !is_blank(line) && !line.starts_with('#'));
    lines.skip_while(move |(_, line)| is_head(line))
}

/// EuRoC's `data.csv`: a stamp, and the name of a file in the `data` folder beside it.
pub(super) fn read_table(path: &Path) -> Result<Frames, FileError> {
    let frame = |(line, row): (usize, &str)| {
        let (stamp, name) = row.split_once([',', ';', '\t', ' ']).unwrap_or((row, ""));
        let stamp = stamp.trim_end_matches('"');
        let nanoseconds = stamp.parse().ok().filter(|&time| time <= LATEST).ok_or(format!(
            "line {line}: `{stamp}` is not a whole number of nanoseconds; restore the file if a \
             spreadsheet has rounded it"
        ))?;
        let mut names = name
            .split([',', ';', '\t'])
            .map(|name| name.trim().trim_matches('"'));
        let name = names.find(|name| !name.is_empty());
        let name = name.map_or(format!("{stamp}.png"), str::to_owned);
        Ok((nanoseconds, path.with_file_name("data").join(name)))
    };
    let frames: Result<Frames, String> = rows(&read_text(path)?).map(frame).collect();
    frames.in_file(path)
}

/// KITTI's `timestamps.txt` or `times.txt`, which has a line for each of the `frames`. Where images
/// have been removed, their numbers are those of their lines.
pub(super) fn read_list(
    path: &Path,
    frames: impl ExactSizeIterator<Item = Option<usize>>,
) -> Result<Vec<u64>, FileError> {
    let time = |(line, row): (usize, &str)| {
        let row = row.trim_end_matches('"');
        (date(row)
            .or_else(|| since_1970(row))
            .or_else(|| seconds(row)))
        .ok_or(format!(
            "line {line}: `{row}` is neither seconds nor a date with its time"
        ))
    };
    let times: Result<Vec<u64>, String> = rows(&read_text(path)?).map(time).collect();
    let (times, count) = (times.in_file(path)?, frames.len());
    if times.len() == count {
        return Ok(times);
    }
    let chosen: Option<_> = frames.map(|number| times.get(number?).copied()).collect();
    let fault = || format!("it has {} times for {count} frames", times.len());
    chosen.ok_or_else(fault).in_file(path)
}

/// A time after the year 2001, whose unit the number of its digits tells.
pub(super) fn since_1970(text: &str) -> Option<u64> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let is_time = [10, 13, 16, 19].contains(&whole.len()) && whole.starts_with(['1', '2']);
    let digits = format!("{whole}{fraction:0<9}");
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    let time = (is_time && is_number).then(|| digits[..19].parse().ok())?;
    time.filter(|&time| time <= LATEST)
}

fn seconds(text: &str) -> Option<u64> {
    let time = Duration::try_from_secs_f64(text.replace(',', ".").parse().ok()?).ok()?;
    u64::try_from(time.as_nanos())
        .ok()
        .filter(|&time| time <= LATEST)
}

/// Taken as UTC.
fn date(text: &str) -> Option<u64> {
    let civil: DateTime = text.parse().ok().filter(|_| text.contains(':'))?;
    let time = Offset::UTC.to_timestamp(civil).ok()?.as_nanosecond();
    u64::try_from(time).ok().filter(|&time| time <= LATEST)
}

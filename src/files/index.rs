//! An index of scenes with true disparity.

use std::path::{Path, PathBuf};

use super::{FileError, InFile, read_text, read_values};
use crate::image::Image;

const COLUMNS: [&str; 7] = [
    "scene",
    "set",
    "left",
    "right",
    "truth",
    "truth_scale",
    "max_disparity",
];

/// One row.
#[derive(Debug, PartialEq)]
pub(crate) struct IndexEntry {
    pub(crate) scene: String,
    pub(crate) set: String,
    pub(crate) left: PathBuf,
    pub(crate) right: PathBuf,
    pub(crate) truth: PathBuf,
    truth_scale: f64,
    pub(crate) max_disparity: f64,
}

impl IndexEntry {
    /// In pixels, and NaN where the file has zero or infinity.
    pub(crate) fn read_truth(&self) -> Result<Image<f32>, FileError> {
        let known = |value: f32| value.is_finite() && value > 0.0;
        Ok(read_values(&self.truth)?.map(|value| {
            if known(value) {
                value / self.truth_scale as f32
            } else {
                f32::NAN
            }
        }))
    }
}

pub(crate) fn read_index(path: &Path) -> Result<Vec<IndexEntry>, FileError> {
    parse(&read_text(path)?, path.parent().unwrap_or(Path::new(""))).in_file(path)
}

/// The header is the first line that names `truth_scale`, so a title may stand above it. It also
/// shows the separator, which spreadsheets choose for themselves.
fn parse(text: &str, folder: &Path) -> Result<Vec<IndexEntry>, String> {
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let (skipped, header) = (text.lines().enumerate())
        .find(|(_, line)| {
            !is_comment(line)
                && line
                    .to_lowercase()
                    .replace(' ', "_")
                    .contains("truth_scale")
        })
        .ok_or(format!("no line names the columns {}", COLUMNS.join(", ")))?;
    let separator = (*b"\t;,")
        .into_iter()
        .find(|byte| header.as_bytes().contains(byte))
        .unwrap_or(b'\t');
    let table = text.splitn(skipped + 1, '\n').last().unwrap_or_default();
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .comment(Some(b'#'))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(table.as_bytes());

    let names = reader.headers().map_err(|error| error.to_string())?.clone();
    let position = |column: &str| {
        names
            .iter()
            .position(|name| name.replace(' ', "_").eq_ignore_ascii_case(column))
    };
    let mut entries: Vec<IndexEntry> = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let line = skipped as u64 + record.position().map_or(0, csv::Position::line);
        let cell = |column: &str| {
            let cell =
                record.get(position(column).ok_or(format!("there is no column `{column}`"))?);
            cell.filter(|cell| !cell.is_empty())
                .ok_or(format!("line {line} has no `{column}`"))
        };
        let number = |column: &str| {
            let text = cell(column)?;
            let number = text
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && *number > 0.0);
            number.ok_or(format!(
                "line {line}: `{column}` is `{text}`; write a positive number such as 64 or 0.5"
            ))
        };
        let file = |column| cell(column).map(|name| folder.join(name));
        let scene = cell("scene")?.to_owned();
        if scene.contains('/') || entries.iter().any(|entry| entry.scene == scene) {
            return Err(format!(
                "line {line}: the scene `{scene}` needs a name of its own, without a slash"
            ));
        }
        entries.push(IndexEntry {
            scene,
            set: cell("set")?.to_owned(),
            left: file("left")?,
            right: file("right")?,
            truth: file("truth")?,
            truth_scale: number("truth_scale")?,
            max_disparity: number("max_disparity")?,
        });
    }
    if entries.is_empty() {
        Err("it lists no scenes".to_owned())
    } else {
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "scene\tset\tleft\tright\ttruth\ttruth_scale\tmax_disparity\na b\ts\tl.png\tr.png\td.png\t4\t64\n";

    #[test]
    fn an_index_reads_the_same_as_a_spreadsheet_saves_it() {
        let clean = parse(CLEAN, Path::new("data")).unwrap();
        assert_eq!(
            (clean[0].left.as_path(), clean[0].truth_scale),
            (Path::new("data/l.png"), 4.0)
        );
        let saved = "Our scenes;;\n\nSet;Scene;Left;Right;Truth;Truth scale;Max_Disparity\n# indoors\n\
                     s ;\"a b\";l.png;r.png;d.png;4.0;64\n;;;;;;\n";
        assert_eq!(parse(saved, Path::new("data")).unwrap(), clean);
    }

    #[test]
    fn a_bad_cell_is_named_with_its_line() {
        let error = parse(
            &format!("title\n{}", CLEAN.replace("\t4\t", "\t0,5\t")),
            Path::new(""),
        )
        .unwrap_err();
        assert!(
            error.starts_with("line 3: `truth_scale` is `0,5`"),
            "{error}"
        );
    }
}

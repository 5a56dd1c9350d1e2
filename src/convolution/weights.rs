//! Convolution kernels: by name, or from a file as people type it.

use super::settings::MAX_SIDE;
use super::{FilterError, FilterShape, NamedKernel};
use crate::files;
use crate::image::{Image, Size};

/// A kernel with an odd number of rows and of columns.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Weights {
    Full(Image<f32>),
    /// The weight at (x, y) is `row[x] * column[y]`.
    Separable {
        row: Vec<f32>,
        column: Vec<f32>,
    },
}

impl Weights {
    pub(super) fn new(shape: &FilterShape) -> Result<Self, FilterError> {
        let path = &shape.kernel_file;
        let rows = match path.is_empty() {
            true => named(shape),
            false => read(path).map_err(|reason| FilterError::KernelFile {
                path: path.into(),
                reason,
            })?,
        };
        Ok(Self::factored(&rows))
    }

    /// Splits `rows` into a row and a column, if their product misses by no more than the rounding
    /// of typed digits: at most 1/100 of a grey level.
    fn factored(rows: &[Vec<f64>]) -> Self {
        let size = Size::new(rows[0].len(), rows.len());
        let cells = || (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y)));
        let weight = |(x, y): (usize, usize)| rows[y][x];
        let pivot = cells().max_by(|&a, &b| weight(a).abs().total_cmp(&weight(b).abs()));
        let (pivot_x, pivot_y) = pivot.expect("a kernel is not empty");
        let row = &rows[pivot_y];
        let column: Vec<_> = rows.iter().map(|r| r[pivot_x] / row[pivot_x]).collect();
        let miss: f64 = cells()
            .map(|(x, y)| (rows[y][x] - row[x] * column[y]).abs())
            .sum();
        let scale = cells().map(|cell| weight(cell).abs()).sum::<f64>().min(1.0);
        if miss <= scale * 0.01 / 255.0 {
            let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
            let (row, column) = (narrow(row), narrow(&column));
            return Self::Separable { row, column };
        }
        Self::Full(Image::from_fn(size, |x, y| rows[y][x] as f32))
    }

    pub(super) fn size(&self) -> Size {
        match self {
            Self::Full(weights) => weights.size(),
            Self::Separable { row, column } => Size::new(row.len(), column.len()),
        }
    }

    /// What becomes of an image that is 1 everywhere.
    pub(super) fn gain(&self) -> f32 {
        match self {
            Self::Full(weights) => weights.pixels().iter().sum(),
            Self::Separable { row, column } => row.iter().sum::<f32>() * column.iter().sum::<f32>(),
        }
    }
}

fn named(shape: &FilterShape) -> Vec<Vec<f64>> {
    let rows = |rows: [[i8; 3]; 3]| rows.map(|row| row.map(f64::from).to_vec()).to_vec();
    match shape.kernel {
        NamedKernel::Sobel => rows([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]),
        NamedKernel::SobelY => rows([[-1, -2, -1], [0, 0, 0], [1, 2, 1]]),
        NamedKernel::Sharpen => rows([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
        NamedKernel::Gaussian => {
            let radius = shape.radius as f64;
            let sigma = if shape.sigma > 0.0 {
                shape.sigma
            } else {
                0.3 * radius + 0.5
            };
            let gaussian = |at: usize| (-0.5 * ((at as f64 - radius) / sigma).powi(2)).exp();
            let gaussian: Vec<_> = (0..=2 * shape.radius).map(gaussian).collect();
            let total = gaussian.iter().sum::<f64>().powi(2);
            gaussian
                .iter()
                .map(|y| gaussian.iter().map(|x| x * y / total).collect())
                .collect()
        }
    }
}

fn read(path: &str) -> Result<Vec<Vec<f64>>, String> {
    parse(&files::read_text(path.as_ref()).map_err(|error| error.fault.to_string())?)
}

fn parse(text: &str) -> Result<Vec<Vec<f64>>, String> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    let mut last_line = 1;
    for (number, line) in (1..).zip(text.lines()) {
        let at_line = |reason| format!("line {number}: {reason}");
        for row in parse_line(line).map_err(at_line)? {
            let (count, expected) = (row.len(), rows.first().map_or(row.len(), Vec::len));
            if count != expected {
                return Err(at_line(format!(
                    "{count} numbers, but the first row has {expected}"
                )));
            }
            if count % 2 == 0 || count > MAX_SIDE {
                return Err(at_line(format!("{count} numbers; {}", odd_and_small())));
            }
            rows.push(row);
            last_line = number;
            if rows.len() > MAX_SIDE {
                return Err(at_line(format!("row {}; {}", rows.len(), odd_and_small())));
            }
        }
    }
    match rows.len() {
        0 => Err(
            "line 1: the file is empty of numbers; type one row of the kernel a line".to_owned(),
        ),
        count if count % 2 == 0 => Err(format!(
            "line {last_line}: the kernel ends after {count} rows; {}",
            odd_and_small()
        )),
        _ => Ok(rows),
    }
}

fn odd_and_small() -> String {
    format!("a kernel's width and height must be odd, not even, and at most {MAX_SIDE}")
}

/// The rows on one line: usually one, but `[[1, 2], [3, 4]]` and `[1 2; 3 4]` hold two.
fn parse_line(line: &str) -> Result<Vec<Vec<f64>>, String> {
    let line = line
        .split('#')
        .next()
        .unwrap_or(line)
        .replace(['[', '"'], "")
        .replace('\u{2212}', "-");
    let is_gap = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let semicolons_end_rows = line
        .split(';')
        .any(|part| part.split_whitespace().count() > 1);
    line.split(|c| c == ']' || (c == ';' && semicolons_end_rows))
        .map(|row| row.trim_matches(is_gap))
        .filter(|row| !row.is_empty())
        .map(parse_row)
        .collect()
}

fn parse_row(row: &str) -> Result<Vec<f64>, String> {
    let separator = if row.contains(';') { ';' } else { ',' };
    let cells: Vec<_> = row.split(separator).map(str::trim).collect();
    match cells[..] {
        [spaced] => spaced.split_whitespace().map(parse_number).collect(),
        _ => cells.into_iter().map(parse_number).collect(),
    }
}

/// A decimal number, or a fraction such as `1/9`.
fn parse_number(word: &str) -> Result<f64, String> {
    const LARGEST: f64 = 1e12;
    let (over, under) = word.split_once('/').unwrap_or((word, "1"));
    let value = Option::zip(over.parse::<f64>().ok(), under.parse::<f64>().ok());
    value
        .map(|(over, under)| over / under)
        .filter(|value| value.abs() <= LARGEST)
        .ok_or_else(|| {
            let word: String = word.chars().take(24).collect();
            format!("`{word}` is not a number like -2, 0.25 or 1/9; start a comment with #")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_reads_the_same_however_it_is_typed() {
        for text in [
            "1 2 3\n-4 0.5 6\n7 8 9",
            "\u{feff}# edges\r\n\r\n1,2,3\r\n-4, .5, +6  # centre\r\n7,8,9,\r\n,,\r\n",
            "1\t2\t3\r\u{2212}4\t1/2\t6\r7.\t8\t9e0\r",
            "1; 2; 3\n-4; 5E-1; 6\n\"7\";\"8\";\"9\"\n",
            "[[1, 2, 3], [-4, 0.5, 6],\n [7, 8, 9]]",
            "[1 2 3; -4 0.5 6; 7 8 9]",
        ] {
            let expected = [[1.0, 2.0, 3.0], [-4.0, 0.5, 6.0], [7.0, 8.0, 9.0]];
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, text).unwrap();
            assert_eq!(
                read(file.path().to_str().unwrap()).unwrap(),
                expected,
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_faulty_kernel_is_refused_with_its_line() {
        for (text, start) in [
            ("# nothing\n", "line 1: the file is empty"),
            ("\n1 2\n3 4\n", "line 2: 2 numbers;"),
            ("1 2 3\n\n4 5 6\n\n", "line 3: the kernel ends after 2 rows"),
            (
                "1 2 3\n4 5\n6 7 8",
                "line 2: 2 numbers, but the first row has 3",
            ),
            ("1 2 3\r\n4 x 6\r\n", "line 2: `x` is not"),
            ("1,,3", "line 1: `` is not"),
            ("0,5 1 0,5", "line 1: `5 1 0` is not"),
            ("0,5;1;0,5", "line 1: `0,5` is not"),
            ("nan", "line 1: `nan` is not"),
            ("1/0", "line 1: `1/0` is not"),
            (&"1 ".repeat(33), "line 1: 33 numbers;"),
            (&"1\n".repeat(33), "line 32: row 32;"),
        ] {
            let reason = parse(text).unwrap_err();
            assert!(reason.starts_with(start), "{text:?}: {reason}");
        }
    }

    #[test]
    fn only_a_product_of_a_row_and_a_column_takes_the_fast_path() {
        for (text, separable) in [
            ("-1 0 1\n-2 0 2\n-1 0 1", true),
            (
                "0.011344 0.083820 0.011344\n0.083820 0.619347 0.083820\n0.011344 0.083820 0.011344",
                true,
            ),
            ("1 2 1\n2 4 2\n1 2 1.001", false),
            ("1e-9 0 0\n0 1e-9 0\n0 0 1e-9", false),
            ("0", false),
        ] {
            let weights = Weights::factored(&parse(text).unwrap());
            assert_eq!(
                matches!(weights, Weights::Separable { .. }),
                separable,
                "{text}"
            );
        }
    }
}

//! `--truth`: how far the depth is from that of another topic.

use std::collections::VecDeque;

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use crate::cli::compare::grid::Grid;
use crate::cli::usage::amount;
use crate::image::Image;
use crate::messages::{Header, ImageMessage, Message};

/// How far a true depth's stamp may lie from its frame's, in nanoseconds.
pub(super) const TOLERANCE: i64 = 5_000_000;
/// A depth that is further off, in percent, is wrong.
const WRONG: f32 = 10.0;
/// The median comes from a histogram with this many bins in each percent, up to 100%.
const BINS: f32 = 1000.0;

#[derive(clap::Args)]
pub(super) struct TruthArgs {
    /// Score depth/image against this topic of true depths: 32FC1 metres or 16UC1 millimetres, in
    /// the rectified left view.
    #[arg(long, value_name = "TOPIC")]
    pub(super) truth: Option<String>,
    /// Exit with 1 if a smaller share of the true pixels has a depth.
    #[arg(long, value_name = "PERCENT", requires = "truth", value_parser = amount)]
    min_coverage: Option<f64>,
    /// Exit with 1 if a larger share of those depths is over 10% off.
    #[arg(long, value_name = "PERCENT", requires = "truth", value_parser = amount)]
    max_wrong: Option<f64>,
    /// Exit with 1 if their median error is larger.
    #[arg(long, value_name = "PERCENT", requires = "truth", value_parser = amount)]
    max_error: Option<f64>,
}

impl TruthArgs {
    /// The first limit that `score` does not keep.
    pub(super) fn failure(&self, score: &Score) -> Option<String> {
        if score.coverage_percent.is_nan() {
            let ms = TOLERANCE / 1_000_000;
            return Some(format!(
                "--truth: no frame has a true depth within {ms} ms of its stamp"
            ));
        }
        let limits = [
            (
                "--min-coverage",
                self.min_coverage,
                score.coverage_percent,
                -1.0,
            ),
            ("--max-wrong", self.max_wrong, score.wrong_percent, 1.0),
            (
                "--max-error",
                self.max_error,
                score.median_error_percent,
                1.0,
            ),
        ];
        limits.into_iter().find_map(|(flag, limit, value, sign)| {
            let limit = limit.filter(|limit| value.is_nan() || sign * value > sign * limit)?;
            Some(format!("{flag} is {limit}%, but the run has {value:.3}%"))
        })
    }
}

/// True depths that wait for their frames, with their stamps.
#[derive(Default)]
pub(super) struct Truths(VecDeque<(i64, Vec<u8>)>);

impl Truths {
    pub(super) fn push(&mut self, cdr: Vec<u8>) {
        const MOST: usize = 32;
        if let Ok(header) = Header::from_cdr(&cdr) {
            self.0.drain(..(self.0.len() + 1).saturating_sub(MOST));
            self.0.push_back((header.stamp.nanos(), cdr));
        }
    }

    /// That of the frame with this `stamp`. Earlier ones have no frame any more.
    pub(super) fn take(&mut self, stamp: i64) -> Option<Vec<u8>> {
        let gaps = self
            .0
            .iter()
            .map(|(own, _)| own.abs_diff(stamp))
            .enumerate();
        let (place, _) = gaps
            .filter(|(_, gap)| *gap <= TOLERANCE as u64)
            .min_by_key(|(_, gap)| *gap)?;
        Some(self.0.drain(..=place).next_back()?.1)
    }
}

/// Over the pixels of all frames. A figure that has no pixels to go by is NaN.
#[derive(Default, Serialize)]
pub(super) struct Score {
    pub(super) frames: u64,
    pub(super) frames_without_truth: u64,
    /// The share of the true pixels that have a depth. The other figures are of those.
    pub(super) coverage_percent: f64,
    pub(super) wrong_percent: f64,
    pub(super) median_error_percent: f64,
    pub(super) mean_error_percent: f64,
    pub(super) mean_error_metres: f64,
    pub(super) rms_error_metres: f64,
    /// Each frame's, with its time.
    #[serde(skip)]
    pub(super) coverages: Vec<[f32; 2]>,
    #[serde(skip)]
    pub(super) wrongs: Vec<[f32; 2]>,
}

impl Score {
    pub(super) fn rows(&self) -> [(&'static str, String); 4] {
        let Self {
            frames,
            frames_without_truth: others,
            ..
        } = self;
        let (median, mean, rms) = (
            self.median_error_percent,
            self.mean_error_percent,
            self.rms_error_metres,
        );
        [
            ("truth", format!("{frames} frames, and {others} without")),
            (
                "coverage",
                format!("{:.2}% of the true pixels", self.coverage_percent),
            ),
            (
                "wrong",
                format!("{:.2}% of those are over {WRONG}% off", self.wrong_percent),
            ),
            (
                "error",
                format!("{median:.2}% (median; mean {mean:.2}%, RMS {rms:.3} m)"),
            ),
        ]
    }
}

/// One frame's errors.
pub(super) struct Errors {
    /// In percent; NaN without a truth, and +inf without a depth.
    pub(super) image: Image<f32>,
    /// The percentage of the true pixels whose depth is right.
    pub(super) right: f32,
}

#[derive(Default)]
pub(super) struct Scorer {
    score: Score,
    known: u64,
    /// The errors in percent, their metres, and the squares of those.
    sums: [f64; 3],
    wrong: u64,
    histogram: Vec<u64>,
}

impl Scorer {
    /// Adds the frame `at` this time. One that has failed has no `depth`, and lowers the coverage.
    pub(super) fn add(
        &mut self,
        at: f32,
        depth: Option<&Image<f32>>,
        truth: Option<&[u8]>,
    ) -> anyhow::Result<Option<Errors>> {
        let Some(truth) = truth else {
            self.score.frames_without_truth += 1;
            return Ok(None);
        };
        let truth = metres(truth).context("--truth")?;
        let (size, true_size) = (depth.unwrap_or(&truth).size(), truth.size());
        let factor = (true_size.width / size.width).max(1);
        ensure!(
            true_size.downsampled(factor) == size,
            "--truth: its images are {true_size}, but the depth is {size}; it must be in the pixels of the \
             rectified left image"
        );
        self.histogram.resize(100 * BINS as usize + 1, 0);
        let [mut known, mut given, mut wrong] = [0; 3];
        let image = Image::from_fn(true_size, |x, y| {
            let own = depth.map(|depth| depth.clamped((x / factor, y / factor), (0, 0)));
            let Some(real) = Some(truth[(x, y)]).filter(|real| real.is_finite() && *real > 0.0)
            else {
                return f32::NAN;
            };
            known += 1;
            let Some(distance) = own
                .filter(|own| own.is_finite())
                .map(|own| (own - real).abs())
            else {
                return f32::INFINITY;
            };
            let percent = 100.0 * distance / real;
            (given, wrong) = (given + 1, wrong + u64::from(percent > WRONG));
            self.histogram[(percent.min(100.0) * BINS) as usize] += 1;
            for (sum, term) in self
                .sums
                .iter_mut()
                .zip([percent, distance, distance * distance])
            {
                *sum += f64::from(term);
            }
            percent
        });
        (self.known, self.wrong) = (self.known + known, self.wrong + wrong);
        self.score.frames += 1;
        self.score.coverages.push([at, share(given, known) as f32]);
        self.score.wrongs.push([at, share(wrong, given) as f32]);
        let right = share(given - wrong, known) as f32;
        Ok(Some(Errors { image, right }))
    }

    pub(super) fn finish(self) -> Score {
        let (given, mut below): (u64, _) = (self.histogram.iter().sum(), 0);
        let median = self.histogram.iter().position(|count| {
            below += count;
            2 * below > given
        });
        let [percent, metres, square] = self.sums.map(|sum| sum / given as f64);
        Score {
            coverage_percent: share(given, self.known),
            wrong_percent: share(self.wrong, given),
            median_error_percent: median.map_or(f64::NAN, |bin| bin as f64 / f64::from(BINS)),
            mean_error_percent: percent,
            mean_error_metres: metres,
            rms_error_metres: square.sqrt(),
            ..self.score
        }
    }
}

fn share(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn metres(cdr: &[u8]) -> anyhow::Result<Image<f32>> {
    let unit = match ImageMessage::from_cdr(cdr)?.encoding {
        "32FC1" => 1.0,
        "16UC1" | "mono16" => 1e-3,
        other => bail!("its images are {other}, not 32FC1 metres or 16UC1 millimetres"),
    };
    let values = Grid::decode(ImageMessage::TYPE, cdr)?
        .plane()
        .context("its image is malformed")?;
    Ok(values.map(|value| unit * value))
}

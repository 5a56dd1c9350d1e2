//! What a replay reports when it is over.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::truth::Score;
use crate::cli::provenance::Provenance;
use crate::cli::report::Finding;
use crate::messages::FrameStats;
use crate::stream::{Diagnosis, Figure};

/// A quantity's value in each frame, after that frame's seconds into the bag. It is reported by its
/// least, median and greatest.
#[derive(Default)]
pub(super) struct Series(pub(super) Vec<[f32; 2]>);

#[derive(Serialize)]
struct Spread {
    min: f32,
    median: f32,
    max: f32,
    sum: f64,
}

impl Series {
    fn spread(&self) -> Option<Spread> {
        let mut values = Vec::from_iter(self.0.iter().map(|[_, value]| *value));
        values.retain(|value| value.is_finite());
        values.sort_by(f32::total_cmp);
        Some(Spread {
            min: *values.first()?,
            median: values[values.len() / 2],
            max: *values.last()?,
            sum: values.iter().copied().map(f64::from).sum(),
        })
    }
}

impl Serialize for Series {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spread().serialize(serializer)
    }
}

#[derive(Default, Serialize)]
#[serde(transparent)]
struct Measured {
    series: Series,
    #[serde(skip)]
    unit: String,
}

#[derive(Default, Serialize)]
pub(super) struct Summary {
    /// Whether the exit status is 0; and if not, why.
    passed: bool,
    pub(super) failure: Option<String>,
    /// What fails a replay that is strict.
    pub(super) faults: Vec<String>,
    /// How many messages were read on each input.
    pub(super) inputs: BTreeMap<String, u64>,
    /// Whole frames: pairs of images, or packets.
    pub(super) pairs: u64,
    pub(super) processed: u64,
    pub(super) failed: u64,
    /// Frames over `max_rate`.
    pub(super) skipped: u64,
    /// Images without a partner.
    pub(super) orphans: u64,
    /// Messages that the bag holds but could not give.
    pub(super) corrupt: u64,
    pub(super) missing_packets: u64,
    pub(super) skew_ms: Series,
    pub(super) density: Series,
    pub(super) vertical_offset: Series,
    /// What the frames have measured, by name.
    #[serde(flatten)]
    figures: BTreeMap<&'static str, Measured>,
    pub(super) host_ms: Series,
    pub(super) device_ms: Series,
    #[serde(skip)]
    pub(super) failed_at: Vec<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) truth: Option<Score>,
    /// From the first message read to the last one written.
    pub(super) seconds: f64,
    pub(super) interrupted: bool,
    /// What is wrong with the bag itself.
    pub(super) damage: Vec<String>,
    pub(super) diagnoses: Vec<Finding>,
    #[serde(flatten)]
    pub(super) made_by: Provenance,
}

impl Summary {
    /// A frame that has failed has no `stats`.
    pub(super) fn add_frame(&mut self, at: f32, stats: Option<&FrameStats>, figures: &[Figure]) {
        self.pairs += 1;
        let Some(stats) = stats else {
            self.failed += 1;
            self.failed_at.push(at);
            return;
        };
        self.processed += 1;
        self.missing_packets = stats.missing_packets;
        self.skew_ms.0.push([at, stats.skew_ms.abs()]);
        self.density.0.push([at, stats.density]);
        self.vertical_offset.0.push([at, stats.vertical_offset]);
        self.host_ms.0.push([at, stats.host_ms]);
        self.device_ms.0.push([at, stats.device_ms]);
        for figure in figures {
            let measured = self.figures.entry(figure.name).or_default();
            measured.series.0.push([at, figure.value]);
            measured.unit = format!(" {}", figure.unit);
        }
    }

    /// Keeps the first of each kind.
    pub(super) fn add_diagnoses(&mut self, diagnoses: Vec<Diagnosis>, at: f64) {
        const MAX_KINDS: usize = 100;
        for diagnosis in diagnoses {
            let is_new = !self
                .diagnoses
                .iter()
                .any(|f| f.diagnosis.is_like(&diagnosis));
            if is_new && self.diagnoses.len() < MAX_KINDS {
                self.diagnoses.push(Finding {
                    diagnosis,
                    at: Some(at),
                });
            }
        }
    }

    /// Gives the verdict. `failure` fails the replay even if it is not `strict`.
    pub(super) fn judge(&mut self, failure: Option<String>, strict: bool) {
        let losses = [
            ("failed frames", self.failed),
            ("images without a partner", self.orphans),
            ("corrupt messages", self.corrupt),
            ("missing packets", self.missing_packets),
        ];
        let losses = losses.into_iter().filter(|(_, count)| *count > 0);
        let losses = losses.map(|(name, count)| format!("{name}: {count}"));
        let damage = self
            .damage
            .first()
            .map(|_| "the input is damaged".to_owned());
        self.faults = losses
            .chain(damage)
            .chain(Finding::grave(&self.diagnoses))
            .collect();
        let is_refused = strict && !self.faults.is_empty();
        self.failure =
            failure.or(is_refused.then(|| "--strict allows no warning and no loss".to_owned()));
        self.passed = self.failure.is_none();
    }

    /// The figures in words, each with its name.
    pub(super) fn rows(&self) -> Vec<(&'static str, String)> {
        let input = |(topic, count)| ("input", format!("{topic}: {count} messages"));
        let mut rows = Vec::from_iter(self.inputs.iter().map(input));
        let (pairs, processed, failed) = (self.pairs, self.processed, self.failed);
        rows.push((
            "pairs",
            format!("{pairs}: {processed} processed, {failed} failed"),
        ));
        rows.push(("orphans", self.orphans.to_string()));
        let rare = [
            ("over max_rate", self.skipped),
            ("corrupt", self.corrupt),
            ("missing packets", self.missing_packets),
        ];
        let rare = rare.into_iter().filter(|(_, count)| *count > 0);
        rows.extend(rare.map(|(name, count)| (name, count.to_string())));
        let own = [
            ("skew", &self.skew_ms, 1.0, " ms"),
            ("density", &self.density, 100.0, "%"),
            ("vertical offset", &self.vertical_offset, 1.0, " px"),
            ("host to host", &self.host_ms, 1.0, " ms"),
            ("device time", &self.device_ms, 1.0, " ms"),
        ];
        let measured = (self.figures.iter()).map(|(&name, m)| (name, &m.series, 1.0, &*m.unit));
        for (name, series, scale, unit) in measured.chain(own) {
            if let Some(spread) = series.spread() {
                let [min, median, max] = [spread.min, spread.median, spread.max].map(|v| v * scale);
                rows.push((
                    name,
                    format!("{median:.2}{unit} (median; {min:.2} to {max:.2})"),
                ));
            }
        }
        rows.extend(self.truth.iter().flat_map(Score::rows));
        rows.push((
            "in all",
            format!("{:.2} s on {}", self.seconds, self.made_by.device),
        ));
        rows.extend(
            self.damage
                .iter()
                .map(|warning| ("damage", warning.clone())),
        );
        rows
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, text) in self.rows() {
            writeln!(f, "{name:<16} {text}")?;
        }
        for Finding { diagnosis, at } in &self.diagnoses {
            let (severity, at) = (diagnosis.severity, at.unwrap_or_default());
            writeln!(f, "{severity:<16} at {at:.1} s: {}", diagnosis.message)?;
        }
        let verdict = match (self.passed, self.faults.is_empty()) {
            (false, _) => "failed",
            (true, false) => "look into this",
            (true, true) => "passed",
        };
        let reasons = self.faults.iter().map(|fault| format!("; {fault}"));
        writeln!(
            f,
            "{:<16} {verdict}{}",
            "verdict",
            String::from_iter(reasons)
        )
    }
}

//! What a replay reports when it is over.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::messages::FrameStats;
use crate::stream::{Diagnosis, Figure};

/// A quantity's value in each frame. It is reported by its least, median and greatest.
#[derive(Default)]
pub(super) struct Series(Vec<f32>);

#[derive(Serialize)]
struct Spread {
    min: f32,
    median: f32,
    max: f32,
    sum: f64,
}

impl Series {
    fn spread(&self) -> Option<Spread> {
        let mut values = self.0.clone();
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

#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    /// Seconds into the bag at which it was first given.
    at: f64,
}

#[derive(Default, Serialize)]
pub(super) struct Summary {
    pub(super) device: String,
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
    density: Series,
    vertical_offset: Series,
    /// What the frames have measured, by name.
    #[serde(flatten)]
    figures: BTreeMap<&'static str, Measured>,
    host_ms: Series,
    device_ms: Series,
    /// From the first message read to the last one written.
    pub(super) seconds: f64,
    pub(super) interrupted: bool,
    /// What is wrong with the bag itself.
    pub(super) damage: Vec<String>,
    diagnoses: Vec<Finding>,
}

impl Summary {
    pub(super) fn add_frame(&mut self, stats: Option<&FrameStats>) {
        self.pairs += 1;
        let Some(stats) = stats else {
            self.failed += 1;
            return;
        };
        self.processed += 1;
        self.missing_packets = stats.missing_packets;
        self.add_skew(stats.skew_ms.abs());
        self.density.0.push(stats.density);
        self.vertical_offset.0.push(stats.vertical_offset);
        self.host_ms.0.push(stats.host_ms);
        self.device_ms.0.push(stats.device_ms);
    }

    pub(super) fn add_figures(&mut self, figures: &[Figure]) {
        for figure in figures {
            let measured = self.figures.entry(figure.name).or_default();
            measured.series.0.push(figure.value);
            measured.unit = format!(" {}", figure.unit);
        }
    }

    pub(super) fn add_skew(&mut self, ms: f32) {
        self.skew_ms.0.push(ms);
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
                self.diagnoses.push(Finding { diagnosis, at });
            }
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (topic, count) in &self.inputs {
            writeln!(f, "input            {topic}: {count} messages")?;
        }
        let (pairs, processed, failed) = (self.pairs, self.processed, self.failed);
        writeln!(
            f,
            "pairs            {pairs}: {processed} processed, {failed} failed"
        )?;
        writeln!(f, "orphans          {}", self.orphans)?;
        for (name, count) in [
            ("over max_rate", self.skipped),
            ("corrupt", self.corrupt),
            ("missing packets", self.missing_packets),
        ] {
            if count > 0 {
                writeln!(f, "{name:<16} {count}")?;
            }
        }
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
                writeln!(
                    f,
                    "{name:<16} {median:.2}{unit} (median; {min:.2} to {max:.2})"
                )?;
            }
        }
        writeln!(
            f,
            "in all           {:.2} s on {}",
            self.seconds, self.device
        )?;
        for warning in &self.damage {
            writeln!(f, "damage           {warning}")?;
        }
        for Finding { diagnosis, at } in &self.diagnoses {
            let severity = format!("{:?}", diagnosis.severity).to_lowercase();
            writeln!(f, "{severity:<16} at {at:.1} s: {}", diagnosis.message)?;
        }
        Ok(())
    }
}

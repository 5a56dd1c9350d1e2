//! Compares one topic, frame by frame.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use super::grid::{Difference, Grid};
use crate::bag::{Bag, BagError, Record, Selection};
use crate::messages::{Header, Message, Time};

/// What one topic is allowed; see the flags of the same names.
pub(super) struct Tolerances {
    pub(super) missing: usize,
    pub(super) changed: f64,
    pub(super) difference: f32,
    pub(super) outliers: f64,
}

#[derive(Default, Serialize)]
pub(super) struct TopicReport {
    pub(super) topic: String,
    /// Frames that both bags have.
    pub(super) frames: usize,
    /// The stamps of the frames that only the other bag has.
    pub(super) missing_in_a: Vec<String>,
    pub(super) missing_in_b: Vec<String>,
    /// Frames that differ in size, encoding, frame or calibration, or are malformed.
    pub(super) incomparable: usize,
    /// Why the first of those is.
    pub(super) incomparable_cause: Option<String>,
    /// These two are of the frame where they are highest.
    pub(super) changed_percent: f64,
    pub(super) outlier_percent: f64,
    pub(super) mean_difference: f64,
    pub(super) max_difference: f32,
    pub(super) worst: Vec<WorstFrame>,
    /// The flags whose tolerance is passed.
    pub(super) failures: Vec<&'static str>,
}

#[derive(Serialize)]
pub(super) struct WorstFrame {
    pub(super) stamp: String,
    pub(super) changed_percent: f64,
    pub(super) outlier_percent: f64,
    pub(super) max_difference: f32,
    pub(super) picture: Option<PathBuf>,
    #[serde(skip)]
    pub(super) difference: Difference,
}

/// A stamp, and how often it came before: a looping source repeats its stamps.
type Key = (i64, usize);

/// The topic's messages that have a header, each with its key.
fn frames(bag: &mut Bag, topic: &str) -> impl Iterator<Item = Result<(Key, Record), BagError>> {
    let mut repeats = HashMap::<i64, usize>::new();
    let records = bag.read(Selection::from([(topic.to_owned(), 0..u64::MAX)]));
    let keyed = move |record: Record| {
        let stamp = Header::from_cdr(&record.cdr).ok()?.stamp.nanos();
        let repeat = *repeats.entry(stamp).and_modify(|n| *n += 1).or_default();
        Some(((stamp, repeat), record))
    };
    records
        .scan(keyed, |keyed, record| Some(record.map(keyed).transpose()))
        .flatten()
}

/// Keeps the `worst` frames that differ.
pub(super) fn compare(
    [a, b]: &mut [Bag; 2],
    (topic, type_name): (&str, &str),
    tolerances: &Tolerances,
    worst: usize,
) -> Result<TopicReport, BagError> {
    let mut report = TopicReport {
        topic: topic.to_owned(),
        ..TopicReport::default()
    };
    let stamp = |key: Key| Time::from_nanos(key.0).to_string();
    // Knowing what B holds lets both bags be walked once more, with one frame of each in memory.
    let places = frames(b, topic).enumerate();
    let places = places.map(|(place, frame)| Ok((frame?.0, place)));
    let places: HashMap<Key, usize> = places.collect::<Result<_, BagError>>()?;
    let mut in_b = frames(b, topic).enumerate().peekable();
    let (mut sum, mut count) = (0.0, 0_u64);

    for frame in frames(a, topic) {
        let (key, record) = frame?;
        let mut partner = None;
        while let Some((_, frame)) = in_b.next_if(|(place, _)| Some(place) <= places.get(&key)) {
            match frame? {
                (other_key, other) if other_key == key => partner = Some(other),
                (other_key, _) => report.missing_in_a.push(stamp(other_key)),
            }
        }
        let Some(partner) = partner else {
            report.missing_in_b.push(stamp(key));
            continue;
        };
        report.frames += 1;
        let grid = |record: &Record| Grid::decode(type_name, &record.cdr);
        match grid(&record).and_then(|own| own.difference(&grid(&partner)?)) {
            Ok(difference) => {
                for distance in difference.measured() {
                    (sum, count) = (sum + f64::from(distance), count + 1);
                }
                report.add(stamp(key), difference, tolerances.difference, worst);
            }
            Err(cause) => {
                report.incomparable += 1;
                let cause = format!("at {}: {cause:#}", stamp(key));
                report.incomparable_cause.get_or_insert(cause);
            }
        }
    }
    for (_, frame) in in_b {
        report.missing_in_a.push(stamp(frame?.0));
    }
    report.mean_difference = sum / count.max(1) as f64;
    report.judge(tolerances);
    Ok(report)
}

impl TopicReport {
    fn add(&mut self, stamp: String, difference: Difference, limit: f32, worst: usize) {
        let frame = WorstFrame {
            stamp,
            changed_percent: difference.changed(),
            outlier_percent: difference.outliers(limit),
            max_difference: difference.largest(),
            picture: None,
            difference,
        };
        self.changed_percent = self.changed_percent.max(frame.changed_percent);
        self.outlier_percent = self.outlier_percent.max(frame.outlier_percent);
        self.max_difference = self.max_difference.max(frame.max_difference);

        let badness = |f: &WorstFrame| (f.changed_percent + f.outlier_percent, f.max_difference);
        if badness(&frame) > (0.0, 0.0) {
            let place = self
                .worst
                .partition_point(|f| badness(f) >= badness(&frame));
            self.worst.insert(place, frame);
            self.worst.truncate(worst);
        }
    }

    fn judge(&mut self, tolerances: &Tolerances) {
        let missing = self.missing_in_a.len() + self.missing_in_b.len();
        let verdicts = [
            ("--max-missing", missing > tolerances.missing),
            ("--max-changed", self.changed_percent > tolerances.changed),
            (
                "--max-difference",
                self.outlier_percent > tolerances.outliers,
            ),
            ("incomparable frames", self.incomparable > 0),
        ];
        let failures = verdicts.into_iter().filter(|(_, failed)| *failed);
        self.failures = failures.map(|(flag, _)| flag).collect();
    }
}

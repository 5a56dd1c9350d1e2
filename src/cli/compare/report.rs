//! How one topic differs, and whether that is allowed.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::grid::{self, Difference, Grid};
use super::matching::{Key, Keyed, Matching, Moment, content};
use super::topics::names;

/// What one topic is allowed; see the flags of the same names.
#[derive(Default)]
pub(super) struct Tolerances {
    pub(super) missing: usize,
    pub(super) changed: f64,
    pub(super) difference: f32,
    pub(super) outliers: f64,
}

#[derive(Default, Serialize)]
pub(super) struct TopicReport {
    pub(super) topic: String,
    #[serde(skip)]
    pub(super) type_name: String,
    #[serde(skip)]
    tolerances: Tolerances,
    /// The sum of the differences, and their number.
    #[serde(skip)]
    total: (f64, u64),
    /// Each frame's `changed_percent` and `outlier_percent`, after its seconds since the first one.
    #[serde(skip)]
    pub(super) course: [Vec<[f32; 2]>; 2],
    #[serde(skip)]
    first_time: Option<u64>,
    /// Frames that both bags have.
    pub(super) frames: usize,
    /// The stamps of the frames that only the other bag has.
    pub(super) missing_in_a: Vec<String>,
    pub(super) missing_in_b: Vec<String>,
    /// Frames that differ in size, encoding, frame or calibration, or in bytes that have no values.
    pub(super) incomparable: usize,
    /// Why the first of those is.
    pub(super) incomparable_cause: Option<String>,
    /// These two are of the frame where they are highest.
    pub(super) changed_percent: f64,
    pub(super) outlier_percent: f64,
    pub(super) mean_difference: f64,
    pub(super) max_difference: f32,
    pub(super) worst: Vec<WorstFrame>,
    /// The flags whose tolerance is passed, and what else fails the topic.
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
    /// Its messages in A and in B.
    #[serde(skip)]
    pub(super) entries: [Keyed; 2],
}

impl TopicReport {
    /// Accounts for the messages without a partner. `types` are the topic's in each bag.
    pub(super) fn new(
        topic: &str,
        types: [Option<&str>; 2],
        tolerances: Tolerances,
        matching: &Matching,
    ) -> Self {
        let moments = |only: &Vec<&Keyed>| only.iter().map(|e| Moment(e).to_string()).collect();
        let [missing_in_b, missing_in_a] = matching.unmatched.each_ref().map(moments);
        let mut report = Self {
            topic: topic.to_owned(),
            type_name: types[0].or(types[1]).unwrap_or_default().to_owned(),
            tolerances,
            missing_in_a,
            missing_in_b,
            ..Self::default()
        };
        if let [Some(a), Some(b)] = types
            && a != b
        {
            report.refuse(format!("A has {a}, but B has {b}"));
        }
        if matching.is_reordered {
            report.refuse("the messages come in another order".to_owned());
        }
        // Without a stamp, a message that was changed looks like one missing from each bag.
        let unstamped = matching.unmatched.each_ref().map(|only| {
            only.iter()
                .find(|entry| matches!(entry.label, Key::Digest(_)))
        });
        match unstamped {
            [Some(entry), _] | [_, Some(entry)] if report.has_values() => {
                report.refuse(format!("at {}: a message is unreadable", Moment(entry)));
            }
            [Some(entry), Some(_)] => {
                report.refuse(format!("at {}: the bytes differ", Moment(entry)))
            }
            _ => {}
        }
        report
    }

    fn has_values(&self) -> bool {
        grid::TYPES.contains(&self.type_name.as_str())
    }

    fn refuse(&mut self, cause: String) {
        self.incomparable += 1;
        self.incomparable_cause.get_or_insert(cause);
    }

    /// Compares two messages by value, or else by bytes. Keeps the `worst` frames that differ.
    pub(super) fn compare(&mut self, entries: [&Keyed; 2], [a, b]: [&[u8]; 2], worst: usize) {
        self.frames += 1;
        let Tolerances {
            changed,
            difference,
            outliers,
            ..
        } = self.tolerances;
        let is_exact = changed + outliers + f64::from(difference) == 0.0;
        let by_value = || {
            let a = Grid::decode(&self.type_name, a)?;
            let b = Grid::decode(&self.type_name, b)?;
            if is_exact {
                a.check_details(&b)?;
            }
            a.difference(&b, difference)
        };
        match by_value() {
            Ok(difference) => self.add(entries, difference, worst),
            Err(_) if content(a) == content(b) => {}
            Err(cause) => self.refuse(format!("at {}: {cause:#}", Moment(entries[0]))),
        }
    }

    fn add(&mut self, entries: [&Keyed; 2], difference: Difference, worst: usize) {
        for distance in difference.measured() {
            self.total = (self.total.0 + f64::from(distance), self.total.1 + 1);
        }
        let frame = WorstFrame {
            stamp: Moment(entries[0]).to_string(),
            entries: entries.map(Keyed::clone),
            changed_percent: difference.changed(),
            outlier_percent: difference.outliers(self.tolerances.difference),
            max_difference: difference.largest(),
            picture: None,
            difference,
        };
        let at = (entries[0].time - *self.first_time.get_or_insert(entries[0].time)) as f32 / 1e9;
        self.course[0].push([at, frame.changed_percent as f32]);
        self.course[1].push([at, frame.outlier_percent as f32]);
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

    /// The unit of its values, where its name tells.
    pub(super) fn unit(&self) -> &'static str {
        let units = [
            ("depth/image", "m"),
            ("depth/error", "m"),
            ("points2", "m"),
            ("depth/image_raw", "mm"),
            ("disparity", "px"),
        ];
        let known = units.into_iter().find(|(name, _)| names(name, &self.topic));
        known.map_or("", |(_, unit)| unit)
    }

    pub(super) fn result(&self) -> String {
        match self.failures.join(", ") {
            failures if !failures.is_empty() => format!("FAILED ({failures})"),
            _ if self.changed_percent > 0.0 || self.max_difference > 0.0 => {
                "within tolerance".into()
            }
            _ => "equal".to_owned(),
        }
    }

    pub(super) fn judge(&mut self) {
        let tolerances = &self.tolerances;
        self.mean_difference = self.total.0 / self.total.1.max(1) as f64;
        let missing = self.missing_in_a.len() + self.missing_in_b.len();
        let checks = [
            ("--max-missing", missing > tolerances.missing),
            ("--max-changed", self.changed_percent > tolerances.changed),
            (
                "--max-difference",
                self.outlier_percent > tolerances.outliers,
            ),
            ("incomparable frames", self.incomparable > 0),
            ("no frame in common", self.frames == 0),
        ];
        let failures = checks.into_iter().filter(|(_, failed)| *failed);
        self.failures = failures.map(|(flag, _)| flag).collect();
    }
}

pub(super) fn print(out: &mut impl Write, report: &TopicReport) -> io::Result<()> {
    const STAMPS_SHOWN: usize = 3;
    let result = report.result();
    writeln!(out, "{}: {} frames, {result}", report.topic, report.frames)?;
    for (bag, stamps) in [("A", &report.missing_in_a), ("B", &report.missing_in_b)] {
        if !stamps.is_empty() {
            let shown = stamps[..stamps.len().min(STAMPS_SHOWN)].join(", ");
            let more = if stamps.len() > STAMPS_SHOWN {
                ", ..."
            } else {
                ""
            };
            writeln!(out, "  {} missing in {bag}: {shown}{more}", stamps.len())?;
        }
    }
    if let Some(cause) = &report.incomparable_cause {
        writeln!(out, "  {} incomparable; {cause}", report.incomparable)?;
    }
    if report.changed_percent > 0.0 || report.max_difference > 0.0 {
        writeln!(
            out,
            "  changed validity up to {:.3}% of a frame; difference mean {:.6}, largest {:.6}",
            report.changed_percent, report.mean_difference, report.max_difference
        )?;
    }
    for frame in &report.worst {
        let picture = frame.picture.as_ref();
        writeln!(
            out,
            "  {}: {:.3}% changed, {:.3}% outliers, largest {:.6}{}",
            frame.stamp,
            frame.changed_percent,
            frame.outlier_percent,
            frame.max_difference,
            picture.map_or(String::new(), |path| format!(", {}", path.display()))
        )?;
    }
    Ok(())
}

//! `parallax compare`.

pub(crate) mod grid;
mod topic;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::UsageError;
use crate::bag::Bag;
use crate::files::{self, OutputFolder};
use topic::{Tolerances, TopicReport};

/// Compare two bags of outputs frame by frame, and exit with 1 if they differ.
///
/// Images, disparities, clouds and calibrations are matched by topic and stamp. Without any
/// tolerance, they must be equal.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The bag that is taken as right.
    a: PathBuf,
    /// The bag to judge.
    b: PathBuf,
    /// Compare only this topic. May be repeated.
    #[arg(long = "topic", value_name = "TOPIC")]
    topics: Vec<String>,
    /// How many frames of a topic may be in only one bag.
    #[arg(long, value_name = "FRAMES", default_value_t = 0)]
    max_missing: usize,
    /// The percentage of a frame's pixels that may change validity, or colour in a cloud.
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = amount)]
    max_changed: f64,
    /// How far a value may move, in its topic's unit: for all topics, or for the one named. May
    /// be repeated [default: 0].
    #[arg(long, value_name = "[TOPIC=]VALUE", value_parser = topic_amount)]
    max_difference: Vec<(Option<String>, f64)>,
    /// The percentage of a frame's pixels that may move further than that.
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = amount)]
    max_outliers: f64,
    /// How many of each topic's worst frames to name.
    #[arg(long, value_name = "N", default_value_t = 3)]
    worst: usize,
    /// Save a picture of the difference in each of those frames in this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|n| *n >= 0.0)
        .ok_or("expected a number, 0 or more")
}

fn topic_amount(text: &str) -> Result<(Option<String>, f64), &'static str> {
    match text.split_once('=') {
        Some((topic, value)) => Ok((Some(topic.trim().to_owned()), amount(value)?)),
        None => Ok((None, amount(text)?)),
    }
}

/// Whether `given` is the name `topic`, or the end of it without the namespace.
fn names(given: &str, topic: &str) -> bool {
    topic == given || topic.ends_with(&format!("/{given}"))
}

impl Args {
    fn tolerances(&self, topic: &str) -> Tolerances {
        let limits = self.max_difference.iter();
        let limits = limits.filter(|(given, _)| given.as_ref().is_none_or(|g| names(g, topic)));
        let limit = limits.max_by_key(|(given, _)| given.is_some());
        Tolerances {
            missing: self.max_missing,
            changed: self.max_changed,
            difference: limit.map_or(0.0, |(_, limit)| *limit as f32),
            outliers: self.max_outliers,
        }
    }

    /// The topics to compare, with their types.
    fn topics(&self, bags: &[Bag; 2]) -> anyhow::Result<BTreeMap<String, String>> {
        let held = bags.iter().flat_map(|bag| &bag.contents.topics);
        let mut topics: BTreeMap<_, _> = held
            .filter(|(_, topic)| topic.count > 0 && grid::TYPES.contains(&&*topic.type_name))
            .map(|(name, topic)| (name.clone(), topic.type_name.clone()))
            .collect();
        ensure!(
            !topics.is_empty(),
            "neither bag holds images, disparities, clouds or calibrations"
        );
        let limited = self.max_difference.iter().flat_map(|(given, _)| given);
        for given in self.topics.iter().chain(limited) {
            if !topics.keys().any(|topic| names(given, topic)) {
                let held = Vec::from_iter(topics.into_keys()).join(", ");
                bail!(UsageError(format!(
                    "no topic `{given}`; the bags hold {held}"
                )));
            }
        }
        if !self.topics.is_empty() {
            topics.retain(|topic, _| self.topics.iter().any(|given| names(given, topic)));
        }
        Ok(topics)
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bags = [Bag::open(&args.a)?, Bag::open(&args.b)?];
    let mut reports = Vec::new();
    for (name, type_name) in args.topics(&bags)? {
        let tolerances = args.tolerances(&name);
        reports.push(topic::compare(
            &mut bags,
            (&name, &type_name),
            &tolerances,
            args.worst,
        )?);
    }
    if let Some(folder) = &args.out {
        save_pictures(folder, &mut reports)?;
    }

    let failed = reports.iter().filter(|r| !r.failures.is_empty()).count();
    let mut out = std::io::stdout().lock();
    if args.json {
        let report = serde_json::json!({"passed": failed == 0, "topics": reports});
        writeln!(out, "{report:#}")?;
    } else {
        reports
            .iter()
            .try_for_each(|report| print(&mut out, report))?;
    }
    ensure!(failed == 0, "{failed} of {} topics differ", reports.len());
    ensure!(
        reports.iter().any(|report| report.frames > 0),
        "the bags have no frame in common"
    );
    Ok(())
}

fn save_pictures(folder: &Path, reports: &mut [TopicReport]) -> anyhow::Result<()> {
    let mut output = OutputFolder::create(folder)?;
    for report in reports {
        let topic = report.topic.trim_start_matches('/').replace('/', "-");
        for (rank, frame) in (1..).zip(&mut report.worst) {
            if let Some(picture) = frame.difference.picture() {
                let name = format!("{topic}_worst{rank}_{}.png", frame.stamp);
                output.add(&name, &files::png(&picture)?)?;
                frame.picture = Some(folder.join(name));
            }
        }
    }
    Ok(output.commit()?)
}

fn print(out: &mut impl Write, report: &TopicReport) -> std::io::Result<()> {
    const STAMPS_SHOWN: usize = 3;
    let verdict = match report.failures.join(", ") {
        failures if !failures.is_empty() => format!("FAILED ({failures})"),
        _ if report.changed_percent > 0.0 || report.max_difference > 0.0 => {
            "within tolerance".into()
        }
        _ => "equal".to_owned(),
    };
    writeln!(out, "{}: {} frames, {verdict}", report.topic, report.frames)?;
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

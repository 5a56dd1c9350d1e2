//! `parallax compare`.

pub(crate) mod grid;
mod matching;
mod page;
mod report;
mod topics;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;

use super::provenance::Provenance;
use super::report::ReportFile;
use super::usage::{UsageError, amount};
use crate::bag::{Bag, BagError, Selection};
use crate::files::{self, OutputFolder};
use matching::{Key, Keyed, Matching};
use report::{Tolerances, TopicReport};
use topics::names;

/// Compare two bags of outputs frame by frame, and exit with 1 if they differ.
///
/// Images, disparities, clouds and calibrations are matched by topic and stamp, and compared by
/// value; other messages by their bytes. Without any tolerance, they must be equal.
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
    /// Write a page that shows how the bags differ.
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the report as JSON.
    #[arg(long)]
    json: bool,
}

fn topic_amount(text: &str) -> Result<(Option<String>, f64), &'static str> {
    match text.split_once('=') {
        Some((topic, value)) => Ok((Some(topic.trim().to_owned()), amount(value)?)),
        None => Ok((None, amount(text)?)),
    }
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
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bags = [Bag::open(&args.a)?, Bag::open(&args.b)?];
    let limited = args.max_difference.iter().flat_map(|(given, _)| given);
    let [compared, left_out] = topics::choose(&bags, &args.topics, limited)?;
    for bag in &bags {
        if let Some(page) = &args.report
            && bag.overlaps(page)?
        {
            bail!(UsageError(format!(
                "{}: writing there would change a bag",
                page.display()
            )));
        }
    }
    let page = args.report.as_deref().map(ReportFile::create).transpose()?;
    let mut reports = compare(&args, &mut bags, &compared)?;
    if let Some(folder) = &args.out {
        save_pictures(folder, &mut reports)?;
    }

    let damage = Vec::from_iter(bags.iter().flat_map(|bag| bag.damage.warnings.clone()));
    let failed = reports.iter().filter(|r| !r.failures.is_empty()).count();
    let failure = if let Some(warning) = damage.first() {
        Some(format!(
            "a bag is damaged, so not all of it is compared: {warning}"
        ))
    } else if reports.iter().all(|report| report.frames == 0) {
        Some("the bags have no frame in common".to_owned())
    } else {
        (failed > 0).then(|| format!("{failed} of {} topics differ", reports.len()))
    };
    let made_by = bags.each_ref().map(Provenance::of_bag);
    let causes = match &made_by {
        [Some(a), Some(b)] => a.differences(b),
        _ => Vec::new(),
    };
    if let Some(file) = page {
        let subject = format!("A: {}, B: {}", args.a.display(), args.b.display());
        let outcome = page::Outcome {
            failure: failure.as_deref(),
            reports: &reports,
            left_out: &left_out,
            made_by: &made_by,
            causes: &causes,
        };
        file.write(("compare", &subject), page::body(&outcome, &mut bags)?)?;
    }
    let mut out = std::io::stdout().lock();
    if args.json {
        let report = serde_json::json!({
            "passed": failure.is_none(),
            "failure": failure,
            "topics": reports,
            "not_compared": left_out,
            "damage": damage,
            "made_by": made_by,
        });
        writeln!(out, "{report:#}")?;
    } else {
        (reports.iter()).try_for_each(|topic| report::print(&mut out, topic))?;
        for (name, [a, b]) in causes {
            writeln!(out, "{name} is {a} in A, and {b} in B")?;
        }
        if !left_out.is_empty() {
            writeln!(out, "not compared: {}", Vec::from_iter(left_out).join(", "))?;
        }
    }
    match failure {
        Some(failure) => bail!(failure),
        None => Ok(()),
    }
}

/// Reads each bag twice, however many `topics` there are: for its stamps, then for its values.
fn compare(
    args: &Args,
    bags: &mut [Bag; 2],
    topics: &BTreeSet<String>,
) -> Result<Vec<TopicReport>, BagError> {
    let selection: Selection = (topics.iter().map(|name| (name.clone(), 0..u64::MAX))).collect();
    let contents = bags.each_ref().map(|bag| bag.contents.clone());
    let types = |topic: &str| {
        (contents.each_ref()).map(|held| held.topics.get(topic).map(|t| t.type_name.as_str()))
    };
    let mut list = |side: usize| {
        let key = |topic: &str, cdr: &[u8]| Key::of(types(topic)[side].unwrap_or_default(), cdr);
        bags[side].list(&selection, key)
    };
    let listed = [list(0)?, list(1)?];
    let mut by_topic: BTreeMap<&str, [Vec<&Keyed>; 2]> = (topics
        .iter()
        .map(|name| (name.as_str(), Default::default())))
    .collect();
    for (side, entries) in listed.iter().enumerate() {
        for entry in entries {
            by_topic.entry(&entry.topic).or_default()[side].push(entry);
        }
    }

    let (mut reports, mut pairs) = (Vec::new(), Vec::new());
    for (place, (topic, entries)) in by_topic.iter().enumerate() {
        let (matching, tolerances) = (Matching::new(entries), args.tolerances(topic));
        reports.push(TopicReport::new(topic, types(topic), tolerances, &matching));
        pairs.extend(matching.pairs.into_iter().map(|pair| (place, pair)));
    }
    pairs.sort_by_key(|(_, [a, _])| a.time);
    let [a, b] = bags;
    let side = |side: usize| pairs.iter().map(move |(_, pair)| pair[side]);
    for ((place, pair), (a, b)) in pairs.iter().zip(a.fetch(side(0)).zip(b.fetch(side(1)))) {
        reports[*place].compare(*pair, [&a?.cdr, &b?.cdr], args.worst);
    }
    reports.iter_mut().for_each(TopicReport::judge);
    Ok(reports)
}

fn save_pictures(folder: &Path, reports: &mut [TopicReport]) -> anyhow::Result<()> {
    let mut output = OutputFolder::create(folder, "compare", None::<&Path>)?;
    for report in reports {
        let topic = report.topic.trim_start_matches('/').replace('/', "-");
        let unit = report.unit();
        for (rank, frame) in (1..).zip(&mut report.worst) {
            if let Some(picture) = frame.difference.picture(unit) {
                let name = format!("{topic}_worst{rank}_{}.png", frame.stamp);
                output.add(&name, &files::png(&picture.image)?)?;
                frame.picture = Some(folder.join(name));
            }
        }
    }
    Ok(output.commit()?)
}

//! `parallax replay`.

mod args;
mod export;
mod foreign;
mod gallery;
mod page;
mod plan;
mod player;
mod schedule;
mod setup;
mod sink;
pub(super) mod source;
mod summary;
mod truth;

use std::io::Write;
use std::time::Instant;

use anyhow::{anyhow, ensure};

pub(super) use args::{Args, DEFAULT_OUTPUTS};

use super::log;
use super::provenance::Provenance;
use super::report::ReportFile;
use super::usage::UsageError;
use crate::bag::Bag;
use crate::nodes::depth::DEPTH;
use crate::nodes::stereo::StereoProcessor;
use crate::nodes::tof::TofProcessor;
use crate::params::Table;
use crate::stream::Processor;
use sink::Sink;
use source::Source;
use summary::Summary;
use truth::Scorer;

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut bag = Bag::open(&args.bag)?;
    Sink::check(&args, &bag)?;
    let found = args.topics.source(&bag.contents);
    let summary = match found {
        Ok(source) if !source.is_stereo => {
            let settings = Table::resolve(&args.overrides::<TofProcessor>(Some(&source))?)?;
            let made_by = Provenance::new(&settings);
            replay::<TofProcessor>(&args, &mut bag, source, (settings, made_by))?
        }
        found => {
            let (source, settings) = setup::stereo(&args, &bag, found)?;
            let mut made_by = Provenance::new(&settings);
            made_by.set_calibration(&settings.calibration_paths);
            replay::<StereoProcessor>(&args, &mut bag, source, (settings, made_by))?
        }
    };

    let mut out = std::io::stdout().lock();
    match args.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?,
        false => write!(out, "{summary}")?,
    }
    summary
        .failure
        .map_or(Ok(()), |failure| Err(anyhow!(failure)))
}

fn replay<P: Processor>(
    args: &Args,
    bag: &mut Bag,
    mut source: Source,
    (settings, made_by): (P::Settings, Provenance),
) -> anyhow::Result<Summary> {
    let start = Instant::now();
    let offered = P::outputs(&settings);
    let recorded = args.recorded(&offered)?;
    if let Some(given) = &args.truth.truth {
        ensure!(
            offered.contains(&DEPTH),
            UsageError("--truth needs a depth, and so a calibration".to_owned())
        );
        source.truth = Some(source::truth(&bag.contents, given.trim(), &source)?);
    }
    let report = args.report.as_deref().map(ReportFile::create).transpose()?;
    let mut sink = Sink::create(args, &source.namespace, recorded)?;
    let mut summary = player::play::<P>(args, bag, &source, settings, &mut sink)?;

    summary.seconds = start.elapsed().as_secs_f64();
    summary.corrupt += bag.damage.corrupt;
    summary.damage = std::mem::take(&mut bag.damage.warnings);
    summary.add_diagnoses(log::parameter_warnings(), 0.0);
    summary.truth = sink.scorer.take().map(Scorer::finish);
    let device = std::mem::take(&mut summary.made_by.device);
    summary.made_by = Provenance { device, ..made_by };
    summary.judge(failure(args, &summary), args.strict);

    let gallery = sink.gallery.take();
    if summary.processed > 0 {
        sink.finish(summary.made_by.custom_data())?;
    }
    if let Some((report, gallery)) = report.zip(gallery) {
        report.write(
            ("replay", &args.bag.to_string_lossy()),
            page::body(&summary, &gallery),
        )?;
    }
    Ok(summary)
}

/// Why the exit status is 1, `--strict` aside.
fn failure(args: &Args, summary: &Summary) -> Option<String> {
    let (path, done) = (
        args.out.as_ref().map(|out| out.display()),
        summary.processed,
    );
    match (done, summary.interrupted, path) {
        (0, _, Some(path)) => Some(format!("no frame was processed, so {path} was not written")),
        (0, _, None) => Some("no frame was processed".to_owned()),
        (_, true, Some(path)) => Some(format!("interrupted; {path} holds {done} frames")),
        (_, true, None) => Some(format!("interrupted after {done} frames")),
        _ => args.truth.failure(summary.truth.as_ref()?),
    }
}

//! `--report`: one page that needs no other file, and has no script.
//!
//! Topics, frames and paths are the user's text, and maud escapes all that is spliced in.

mod chart;
mod figure;
mod floor;
mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

pub(super) use chart::{Chart, Line};
pub(super) use figure::{Style, figure};
pub(super) use snapshot::Snapshot;

use super::provenance::Provenance;
use crate::files::OutputFolder;
use crate::stream::{Diagnosis, Severity};

/// Where the page goes. It appears whole, and in place of nothing but an earlier page.
pub(super) struct ReportFile {
    folder: OutputFolder,
    name: PathBuf,
}

impl ReportFile {
    /// Refuses a place that is taken, before the work is done.
    pub(super) fn create(path: &Path) -> anyhow::Result<Self> {
        let name = path
            .file_name()
            .with_context(|| format!("--report: {} names no file", path.display()))?;
        // Each page in a folder is a run of its own.
        let command = format!("report {}", name.display());
        let folder = OutputFolder::create(path.parent().unwrap_or(path), &command, None::<&Path>)?;
        folder.check_replaceable(name.as_ref())?;
        Ok(Self {
            folder,
            name: name.into(),
        })
    }

    /// `kind` and `subject` say what the page is about.
    pub(super) fn write(
        mut self,
        (kind, subject): (&str, &str),
        body: Markup,
    ) -> anyhow::Result<()> {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "parallax " (kind) ": " (subject) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header { p { "parallax " (kind) } h1 { (subject) } }
                    (body)
                }
            }
        };
        self.folder.add(&self.name, page.into_string().as_bytes())?;
        Ok(self.folder.commit()?)
    }
}

/// A diagnosis, and when it was given.
#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub(super) diagnosis: Diagnosis,
    /// Seconds into the bag at which it was first given; `None` for a single pair.
    pub(super) at: Option<f64>,
}

impl Finding {
    /// The codes of those that are warnings or worse, in words, if there are any.
    pub(super) fn grave(findings: &[Self]) -> Option<String> {
        let grave = findings
            .iter()
            .filter(|finding| finding.diagnosis.is_grave());
        let codes =
            BTreeSet::from_iter(grave.map(|finding| format!("`{}`", finding.diagnosis.code)));
        (!codes.is_empty()).then(|| format!("diagnosed: {}", Vec::from_iter(codes).join(", ")))
    }
}

/// `failure` is why the command exits with 1, and `doubts` what else is amiss.
pub(super) fn verdict(failure: Option<&str>, doubts: &[String], outcome: &str) -> Markup {
    let (severity, word) = match (failure, doubts) {
        (Some(_), _) => (Severity::Error, "Failed"),
        (None, [_, ..]) => (Severity::Warning, "Look into this"),
        (None, []) => (Severity::Info, "Passed"),
    };
    html! {
        section.verdict.(severity.to_string()) {
            h2 { "Verdict: " (word) }
            p { (prose(outcome)) }
            @if failure.is_some() || !doubts.is_empty() {
                ul {
                    @for reason in failure.into_iter().chain(doubts.iter().map(String::as_str)) {
                        li { (prose(reason)) }
                    }
                }
            }
        }
    }
}

/// Each says its cause, and then its fix.
pub(super) fn findings(findings: &[Finding]) -> Markup {
    html! {
        @if !findings.is_empty() { h2 { "Diagnoses" } }
        @for Finding { diagnosis, at } in findings {
            section.finding.(diagnosis.severity.to_string()) {
                h3 {
                    (diagnosis.severity.to_string()) " " code { (diagnosis.code) }
                    @if let Some(at) = at { small { (format!(" from {at:.1} s")) } }
                }
                p { (prose(&diagnosis.message)) }
            }
        }
    }
}

/// A table of names and values.
pub(super) fn facts<N: AsRef<str>>(rows: impl IntoIterator<Item = (N, String)>) -> Markup {
    html! {
        table.facts { @for (name, value) in rows { tr { th { (prose(name.as_ref())) } td { (value) } } } }
    }
}

pub(super) fn provenance(made_by: &Provenance) -> Markup {
    let changed = made_by
        .changed
        .iter()
        .map(|name| (format!("`{name}`"), made_by.parameters[name].to_string()));
    let origin = [("version", &made_by.version), ("device", &made_by.device)];
    html! {
        (facts(origin.map(|(name, text)| (name.to_owned(), text.clone())).into_iter().chain(changed)))
        details { summary { "Every parameter, as a params file" } pre { (made_by.params_file()) } }
    }
}

/// A message, with what stands between backticks as code.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (place, part) in text.split('`').enumerate() {
            @if place % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

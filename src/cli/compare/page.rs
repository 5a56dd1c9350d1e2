//! The report on a comparison.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::grid::Grid;
use super::report::{TopicReport, WorstFrame};
use crate::bag::Bag;
use crate::cli::pictures::{Picture, Scale};
use crate::cli::provenance::Provenance;
use crate::cli::report::{self, Chart, Line, Style, figure, prose};

pub(super) struct Outcome<'a> {
    pub(super) failure: Option<&'a str>,
    pub(super) reports: &'a [TopicReport],
    pub(super) left_out: &'a BTreeSet<String>,
    pub(super) made_by: &'a [Option<Provenance>; 2],
    /// How the two were made differently.
    pub(super) causes: &'a [(String, [String; 2])],
}

pub(super) fn body(outcome: &Outcome, bags: &mut [Bag; 2]) -> anyhow::Result<Markup> {
    let reports = outcome.reports;
    let compared = format!(
        "{} topics were compared. Whether B is worse, `parallax replay --truth` can tell.",
        reports.len()
    );
    let failed = reports.iter().filter(|topic| !topic.failures.is_empty());
    let reasons = Vec::from_iter(
        failed.map(|topic| format!("{} fails on {}", topic.topic, topic.failures.join(", "))),
    );
    let differs =
        |topic: &&TopicReport| !topic.worst.is_empty() || topic.incomparable_cause.is_some();
    Ok(html! {
        (report::verdict(outcome.failure, &reasons, &compared))
        @if !outcome.causes.is_empty() {
            h2 { "What was different in the making" }
            table {
                tr { th {} th { "A" } th { "B" } }
                @for (name, [a, b]) in outcome.causes { tr { td { (prose(name)) } td { (a) } td { (b) } } }
            }
        }
        h2 { "Topics" }
        (table(reports))
        @if !outcome.left_out.is_empty() {
            p.note { "Not compared:" @for name in outcome.left_out { " " code { (name) } } }
        }
        @for topic in reports.iter().filter(differs) {
            h2 { (topic.topic) }
            @if let Some(cause) = &topic.incomparable_cause {
                p { (topic.incomparable) " frames cannot be compared; " (prose(cause)) }
            }
            div.figures {
                @for (title, values) in ["Changed validity, % of the pixels", "Moved past the limit, % of the pixels"].iter().zip(&topic.course) {
                    (Chart { title, lines: &[Line("", values)], failures: &[] })
                }
            }
            @for frame in &topic.worst { (worst(topic, frame, bags)?) }
        }
        @for (name, made_by) in ["A", "B"].iter().zip(outcome.made_by) {
            @if let Some(made_by) = made_by { h2 { (name) " was made with" } (report::provenance(made_by)) }
        }
    })
}

fn table(reports: &[TopicReport]) -> Markup {
    let heads = [
        "Topic",
        "Result",
        "Frames",
        "Only in A",
        "Only in B",
        "Changed validity",
        "Mean difference",
        "Largest",
    ];
    html! {
        table {
            tr { @for head in heads { th { (head) } } }
            @for topic in reports {
                tr {
                    td { (topic.topic) }
                    td.(if topic.failures.is_empty() { "info" } else { "error" }) { (topic.result()) }
                    td { (topic.frames) }
                    td { (topic.missing_in_b.len()) }
                    td { (topic.missing_in_a.len()) }
                    td { (format!("up to {:.3}%", topic.changed_percent)) }
                    td { (format!("{:.6} {}", topic.mean_difference, topic.unit())) }
                    td { (format!("{:.6} {}", topic.max_difference, topic.unit())) }
                }
            }
        }
    }
}

/// The difference, after the two frames themselves if they are of a known unit.
fn worst(topic: &TopicReport, frame: &WorstFrame, bags: &mut [Bag; 2]) -> anyhow::Result<Markup> {
    let (unit, mut planes) = (topic.unit(), Vec::new());
    let difference = frame.difference.picture(unit);
    if difference.is_some() && !unit.is_empty() {
        for (bag, entry) in bags.iter_mut().zip(&frame.entries) {
            for record in bag.fetch(std::iter::once(entry)) {
                planes.extend(Grid::decode(&topic.type_name, &record?.cdr)?.plane());
            }
        }
    }
    let scale = Scale::spanning(&Vec::from_iter(&planes), unit);
    let (changed, moved) = (frame.changed_percent, frame.outlier_percent);
    Ok(html! {
        h3 { "Stamp " (frame.stamp) small { (format!(" {changed:.3}% changed, {moved:.3}% moved")) } }
        div.figures {
            @for (name, plane) in ["A", "B"].iter().zip(&planes) {
                (figure(name, &Picture::values(plane, scale.clone()), Style::Exact))
            }
            @if let Some(picture) = &difference { (figure("Difference", picture, Style::Exact)) }
        }
    })
}

//! The report on a replay.

use maud::{Markup, html};

use super::gallery::Gallery;
use super::summary::Summary;
use crate::cli::report::{self, Chart, Line};

pub(super) fn body(summary: &Summary, gallery: &Gallery) -> Markup {
    let (processed, pairs) = (summary.processed, summary.pairs);
    let outcome = format!("{processed} of {pairs} frames were processed.");
    let failures = &summary.failed_at;
    let chart = |title, lines: &[Line]| html! { (Chart { title, lines, failures }) };
    let density = Vec::from_iter(
        summary
            .density
            .0
            .iter()
            .map(|&[at, share]| [at, 100.0 * share]),
    );
    let offset = Vec::from_iter(
        summary
            .vertical_offset
            .0
            .iter()
            .map(|&[at, px]| [at, px.abs()]),
    );
    // The first frame builds the kernels, and would flatten the others.
    let [host, device] = [&summary.host_ms.0, &summary.device_ms.0]
        .map(|times| &times[usize::from(times.len() > 1)..]);
    let merit = if summary.truth.is_some() {
        "right depth"
    } else {
        "density"
    };
    html! {
        (report::verdict(summary.failure.as_deref(), &summary.faults, &outcome))
        (report::findings(&summary.diagnoses))
        @if processed > 0 {
            h2 { "Over the run" }
            div.figures {
                (chart("Density, % of the pixels", &[Line("", &density)]))
                (chart("Time for a frame, ms", &[Line("host to host", host), Line("device", device)]))
                (chart("Skew between the cameras, ms", &[Line("", &summary.skew_ms.0)]))
                (chart("Vertical offset of the pair, px", &[Line("", &offset)]))
                @if let Some(truth) = &summary.truth {
                    (chart("True pixels with a depth, %", &[Line("", &truth.coverages)]))
                    (chart("Depths over 10% off, %", &[Line("", &truth.wrongs)]))
                }
            }
            p.note { "The times include making this page's outputs, and leave out the first frame." }
        }
        @for (title, frame) in gallery.chosen() {
            h2 {
                (title)
                small { (format!(" at {:.2} s, stamp {}; {merit} {:.1}%", frame.at, frame.stamp, frame.merit)) }
                @for code in &frame.codes { " " small { code { (code) } } }
            }
            (frame.snapshot)
        }
        h2 { "Figures" }
        (report::facts(summary.rows()))
        h2 { "Made with" }
        (report::provenance(&summary.made_by))
    }
}

//! Quantities over a run.

use std::collections::BTreeSet;
use std::fmt::Write;

use maud::{Markup, Render, html};

use super::figure::classes;

/// The plot's size, and the room for the labels on its left and above it.
const PLOT: [f32; 2] = [350.0, 130.0];
const INSET: [f32; 2] = [40.0, 8.0];

/// A name, and values with their times in seconds.
pub(in crate::cli) struct Line<'a>(
    pub(in crate::cli) &'a str,
    pub(in crate::cli) &'a [[f32; 2]],
);

pub(in crate::cli) struct Chart<'a> {
    /// With the unit.
    pub(in crate::cli) title: &'a str,
    /// One or two.
    pub(in crate::cli) lines: &'a [Line<'a>],
    /// The times of the frames that failed.
    pub(in crate::cli) failures: &'a [f32],
}

/// The least round number that is not below `value`.
fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    let factors = [1.0, 2.0, 4.0, 6.0, 8.0].into_iter();
    factors
        .map(|factor| factor * power)
        .find(|round| *round >= value)
        .unwrap_or(10.0 * power)
}

impl Line<'_> {
    fn points(&self) -> impl Iterator<Item = [f32; 2]> {
        self.1
            .iter()
            .copied()
            .filter(|[_, value]| value.is_finite())
    }

    /// Each column has its lowest and its highest value, so no spike is lost in a long run.
    fn path(&self, place: impl Fn([f32; 2]) -> [f32; 2]) -> String {
        let (points, mut path) = (Vec::from_iter(self.points().map(place)), String::new());
        for column in points.chunk_by(|a, b| a[0].round() == b[0].round()) {
            let heights = column.iter().map(|point| point[1]);
            let [low, high] = [f32::max, f32::min].map(|pick| heights.clone().fold(f32::NAN, pick));
            let verb = if path.is_empty() { 'M' } else { 'L' };
            write!(path, "{verb}{:.1} {low:.1}V{high:.1}", column[0][0])
                .expect("a string takes it");
        }
        path
    }
}

impl Render for Chart<'_> {
    /// Nothing, if it has no value.
    fn render(&self) -> Markup {
        let points = || self.lines.iter().flat_map(Line::points);
        let Some(most) = points().map(|[_, value]| value).reduce(f32::max) else {
            return html! {};
        };
        let top = round_up(most.max(1.0));
        let times = || {
            points()
                .map(|[time, _]| time)
                .chain(self.failures.iter().copied())
        };
        let first = times().fold(f32::INFINITY, f32::min);
        let length = (times().fold(first, f32::max) - first).max(0.1);
        let x = |time: f32| PLOT[0] * (time - first) / length;
        let place = |[time, value]: [f32; 2]| [x(time), PLOT[1] * (1.0 - value.max(0.0) / top)];
        let marks = BTreeSet::from_iter(self.failures.iter().map(|&time| x(time).round() as i32));
        let color = |number: usize| format!("var(--line{number})");
        let names = self
            .lines
            .iter()
            .enumerate()
            .filter(|_| self.lines.len() > 1);
        let names = names.map(|(number, line)| (color(number), line.0));
        let failed = marks
            .first()
            .map(|_| ("var(--error)".to_owned(), "failed frames"));
        html! {
            figure {
                figcaption { (self.title) }
                svg role="img" aria-label=(self.title) viewBox={ (-INSET[0]) " " (-INSET[1]) " 400 158" } {
                    @for (share, anchor) in [(0.0, "start"), (0.5, "middle"), (1.0, "end")] {
                        @let y = PLOT[1] * (1.0 - share);
                        path.rule d={ "M0 " (y) "h" (PLOT[0]) } {}
                        text x="-6" y=(y + 4.0) text-anchor="end" { (share * top) }
                        text x=(share * PLOT[0]) y=(PLOT[1] + 16.0) text-anchor=(anchor) {
                            (format!("{:.2} s", first + share * length))
                        }
                    }
                    @for mark in &marks { path.mark d={ "M" (mark) " 0v" (PLOT[1]) } {} }
                    @for (number, line) in self.lines.iter().enumerate() {
                        path.line style={ "stroke: " (color(number)) } d=(line.path(place)) {}
                    }
                }
                (classes(names.chain(failed)))
            }
        }
    }
}

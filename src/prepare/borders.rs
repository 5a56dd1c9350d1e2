//! The black border that rectifying elsewhere leaves around an image.
//!
//! Its edge is the sharpest thing in view, and matches the other image's at a disparity that means
//! nothing. It is found as runs of black from the image's edges that end in a step. A run can only
//! get shorter from frame to frame, so what is dark in the scene soon drops out.

use super::luma::Luma;
use super::plan::Source;
use crate::image::{Image, Size};

/// Levels above black that compression leaves in a border.
const NOISE: u8 = 3;
/// Levels above black that the image must reach, three pixels on, for the edge to mislead.
const STEP: u8 = 12;
/// Pixels beside a border that are masked with it: the matcher's windows see it from there.
const MARGIN: usize = 8;

#[derive(Default)]
pub(super) struct Borders {
    /// One for each pixel of the left, right, upper and lower edge.
    runs: Vec<Run>,
    is_begun: bool,
    /// The pixels that the runs held when the mask was made.
    masked: usize,
}

struct Run {
    start: [usize; 2],
    /// Along which axis it runs inwards.
    axis: usize,
    length: usize,
    ends_in_a_step: bool,
}

impl Run {
    fn pixel(&self, distance: usize) -> [usize; 2] {
        let mut pixel = self.start;
        pixel[self.axis] = self.start[self.axis].abs_diff(distance);
        pixel
    }
}

impl Borders {
    /// Returns whether the [`mask`](Self::mask) has changed.
    pub(super) fn observe(&mut self, source: &Source<'_>) -> bool {
        if self.is_begun && self.runs.is_empty() {
            return false;
        }
        let luma = Luma::of(source);
        let (size, black) = (luma.size(), luma.black());
        if !std::mem::replace(&mut self.is_begun, true) && size.width.min(size.height) > 4 * MARGIN
        {
            self.runs = longest_runs(size);
        }
        for run in &mut self.runs {
            let level = |distance| {
                let [x, y] = run.pixel(distance);
                luma.at(x, y).saturating_sub(black)
            };
            let length = (0..run.length).take_while(|&at| level(at) <= NOISE).count();
            let is_step = (length..length + 3).any(|at| level(at) >= STEP);
            run.ends_in_a_step = is_step || run.ends_in_a_step && length == run.length;
            run.length = length;
        }
        self.runs.retain(|run| run.length > 0);
        // Less than a twentieth of the image's outline is a shadow.
        if 10 * self.runs.len() < size.width + size.height {
            self.runs.clear();
        }
        let area = self.border(size).map(|run| run.length).sum::<usize>();
        let has_changed = area.abs_diff(self.masked) > self.masked / 32;
        if has_changed {
            self.masked = area;
        }
        has_changed
    }

    /// 1 on the border and beside it; `None` if there is none.
    pub(super) fn mask(&self, size: Size) -> Option<Image<u8>> {
        self.border(size).next()?;
        let mut mask = Image::filled(size, 0);
        for run in self.border(size) {
            let ends = [run.start, run.pixel(run.length - 1)];
            let span = |axis: usize, extent: usize| {
                let [a, b] = ends.map(|pixel| pixel[axis]);
                a.min(b).saturating_sub(MARGIN)..extent.min(a.max(b) + MARGIN + 1)
            };
            for y in span(1, size.height) {
                mask.pixels_mut()[y * size.width..][span(0, size.width)].fill(1);
            }
        }
        Some(mask)
    }

    fn border(&self, size: Size) -> impl Iterator<Item = &Run> {
        let is_border = move |run: &&Run| run.ends_in_a_step && run.length < reach(size, run.axis);
        self.runs.iter().filter(is_border)
    }
}

/// A run that gets this far is a black sky or a covered lens.
fn reach(size: Size, axis: usize) -> usize {
    [size.width, size.height][axis] / 3
}

fn longest_runs(size: Size) -> Vec<Run> {
    let (right, bottom) = (size.width - 1, size.height - 1);
    let rows = (0..=bottom).flat_map(|y| [([0, y], 0), ([right, y], 0)]);
    let columns = (0..=right).flat_map(|x| [([x, 0], 1), ([x, bottom], 1)]);
    let run = |(start, axis)| Run {
        start,
        axis,
        length: reach(size, axis),
        ends_in_a_step: false,
    };
    rows.chain(columns).map(run).collect()
}

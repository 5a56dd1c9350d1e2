//! What it does to the depth that the two images are taken at different times.
//!
//! Whatever moves between the exposures has that motion added to its disparity. The left image's
//! motion since the last frame gives its speed, so a still view loses nothing, however large the
//! skew.

use nalgebra::Point2;

use super::CalibrationWarning;
use super::geometry::Geometry;
use super::luma::Luma;
use super::matches::{self, Match, SEARCH_ROWS};
use super::plan::{Source, Timing};
use crate::image::{Image, Size};

/// A disparity that is off by more matched pixels than this is spoilt.
const TOLERANCE: f64 = 0.5;
/// Less skew than this, in nanoseconds, is the stamps' rounding: 5000 px/s would be needed.
const NEGLIGIBLE: u64 = 100_000;
/// The skew that is let through while the speed is unknown. At a walk it moves a quarter of a pixel.
const SLIGHT: u64 = 4_000_000;
/// An older frame than this says nothing of the present speed.
const RECENT: i64 = 2_000_000_000;
/// The image is judged in about this many cells across.
const CELLS: usize = 32;

#[derive(Default)]
pub(super) struct SkewGuard {
    /// The last left image's stamp and thumbnail.
    previous: Option<(i64, Image<u8>)>,
}

impl SkewGuard {
    /// The warning, if the skew spoils anything, and with a partial loss the downsampled mask.
    pub(super) fn observe(
        &mut self,
        Timing { stamp, skew }: Timing,
        left: &Source<'_>,
        geometry: &Geometry,
    ) -> Option<(CalibrationWarning, Option<Image<u8>>)> {
        // A skew that jitters may pass through zero, and the frame after needs this one.
        if skew < NEGLIGIBLE && self.previous.is_none() {
            return None;
        }
        let (thumbnail, scale) = matches::thumbnail(Luma::of(left).image());
        let previous = self.previous.replace((stamp, thumbnail.clone()));
        if skew < NEGLIGIBLE {
            return None;
        }
        let skew_ms = skew as f64 / 1e6;
        let unweighed =
            (skew > SLIGHT).then_some((CalibrationWarning::SkewUnweighed { skew_ms }, None));
        let interval =
            |then: i64| Some(stamp.saturating_sub(then)).filter(|time| (1..RECENT).contains(time));
        let Some((interval, before)) =
            previous.and_then(|(then, image)| Some((interval(then)?, image)))
        else {
            return unweighed;
        };
        let (share, tolerance) = (
            skew as f64 / interval as f64,
            TOLERANCE * left.downsample as f64,
        );
        let judge = |found: &Match| {
            let full = |place: [f64; 2]| Point2::from(place.map(|at| (at + 0.5) * scale - 0.5));
            let [now, before] = found.places.map(|place| geometry.rectified(0, full(place)));
            let (moved, along) = (
                (now? - before?).abs() * share,
                usize::from(geometry.is_vertical()),
            );
            // Across the baseline it costs matches, but shifts only those on slanted edges.
            Some((now?, moved[along].max(moved[1 - along] / 2.0) > tolerance))
        };
        let found = matches::find(&[thumbnail, before], &SEARCH_ROWS[1..]);
        let points = Vec::from_iter(found.matches.iter().filter_map(judge));
        if points.is_empty() {
            // If a frame's time leaves nothing to match, so does a skew of as much.
            return unweighed.filter(|_| !(found.is_textured && share > 0.9));
        }
        let (cells, side) = spoilt_cells(&points, geometry.size);
        let share =
            cells.pixels().iter().filter(|&&cell| cell).count() as f64 / cells.size().area() as f64;
        let warning = CalibrationWarning::Skewed { skew_ms, share };
        let cell = |at: usize| at * left.downsample / side;
        let mask = || Image::from_fn(left.size(), |x, y| u8::from(cells[(cell(x), cell(y))]));
        (share > 0.0).then(|| {
            let mask = (!warning.is_fault()).then(mask);
            (warning, mask)
        })
    }
}

/// A cell is spoilt if two of the six nearest `points` are, since one alone may be a false match,
/// and a thing reaches beyond its own corners. Also gives a cell's side.
fn spoilt_cells(points: &[(Point2<f64>, bool)], size: Size) -> (Image<bool>, usize) {
    const NEAREST: usize = 6;
    let side = size.width.max(size.height).div_ceil(CELLS);
    let is_any = points.iter().filter(|(_, spoilt)| *spoilt).count() >= 2;
    let mut distances = Vec::with_capacity(points.len());
    let cells = Image::from_fn(size.blocks(side), |x, y| {
        is_any && {
            let middle = Point2::new(x as f64 + 0.5, y as f64 + 0.5) * side as f64;
            distances.clear();
            distances.extend(
                points
                    .iter()
                    .map(|(at, spoilt)| ((at - middle).norm_squared(), *spoilt)),
            );
            let last = NEAREST.min(points.len()) - 1;
            distances.select_nth_unstable_by(last, |a, b| a.0.total_cmp(&b.0));
            distances[..=last]
                .iter()
                .filter(|(_, spoilt)| *spoilt)
                .count()
                >= 2
        }
    });
    (cells, side)
}

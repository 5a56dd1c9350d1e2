//! What the images say of a disparity at a grid point.

use super::levels::{Point, log_size, signed_log};
use crate::image::Image;
use crate::stereo::constants::{
    APRON, DAMPING, MAX_SHIFT, NO_GREY, NOTHING_SEEN, ONE_SURFACE, POLE_WIDTH, UNSEEN_COST,
};
use crate::stereo::plan::Shape;
use crate::stereo::reference::census_transform::Descriptors;
use crate::stereo::reference::left_right_check::tip;
use crate::stereo::steps::Steps;
use crate::stereo::winner::index_of;

#[derive(Clone, Copy)]
pub(in crate::stereo::reference) struct Evidence<'a> {
    pub(in crate::stereo::reference) shape: &'a Shape,
    pub(in crate::stereo::reference) pair: &'a [Image<u8>; 2],
    pub(in crate::stereo::reference) descriptors: &'a Descriptors,
    pub(in crate::stereo::reference) steps: &'a Steps,
}

/// The 4x2 pixels around a point, laid over the right image with their mean greys made equal.
#[derive(Default)]
pub(super) struct Alignment {
    /// Of Gauss-Newton, in sixteenths.
    pub(super) step: i32,
    pub(super) mismatch: i32,
    pub(super) texture: i32,
    pub(super) offset: i32,
}

fn beside(plane: &Image<i16>, (x, y): Point, (dx, dy): (i32, i32)) -> Option<i32> {
    let (x, y) = (
        x.wrapping_add_signed(dx as isize),
        y.wrapping_add_signed(dy as isize),
    );
    (x < plane.size().width && y < plane.size().height).then(|| plane[(x, y)].into())
}

impl Evidence<'_> {
    /// The grid point at which a cell is judged.
    pub(super) fn middle_of(self, level: usize, (x, y): Point) -> Point {
        let (grid, inset) = (self.shape.grid(), (1 << level) / 2);
        (
            ((x << level) + inset).min(grid.width - 1),
            ((y << level) + inset).min(grid.height - 1),
        )
    }

    /// The last disparity of the range.
    pub(super) fn top(self) -> i32 {
        16 * (self.shape.span as i32 - 1)
    }

    pub(super) fn in_range(self, disparity: i32) -> i32 {
        disparity.clamp(0, self.top())
    }

    pub(super) fn disparity_of(self, index: i32, y: usize) -> i32 {
        16 * (self.shape.step() as i32 * index + self.shape.stagger(y))
    }

    /// The winner, moved to the tip of a V through three costs of whole descriptors.
    pub(super) fn winner(self, point: Point) -> i32 {
        let step = self.shape.step() as i32;
        let whole = self.disparity_of(index_of(self.steps.winners[point]), point.1);
        let [below, own, above] =
            [-16, 0, 16].map(|by| self.differing(point, whole + step * by, u32::MAX));
        self.in_range(whole + step * tip(below, own, above))
    }

    /// In how many of nine rows the match in a point's column lies within 2 px of a disparity.
    pub(super) fn rows_matching(self, (x, y): Point, disparity: i32) -> i32 {
        let (kept, reach) = (&self.steps.kept, APRON as usize);
        let rows = y.saturating_sub(reach)..kept.size().height.min(y + reach + 1);
        let gaps = rows.map(|y| self.disparity_of(kept[(x, y)].into(), y) - disparity);
        gaps.filter(|gap| gap.abs() < ONE_SURFACE).count() as i32
    }

    /// How much nearer a disparity is than what lies on both sides of a pole there.
    pub(super) fn lead(self, point: Point, disparity: i32) -> i32 {
        match [-POLE_WIDTH, POLE_WIDTH].map(|dx| beside(&self.steps.filled, point, (dx, 0))) {
            [Some(before @ 0..), Some(after @ 0..)] => {
                disparity - self.disparity_of(before.max(after), point.1)
            }
            _ => 0,
        }
    }

    /// How much a point's grey differs from the two that lie `dx` and `dy` to either side.
    pub(super) fn contrast(self, point: Point, (dx, dy): (i32, i32)) -> i32 {
        let grey =
            |side| beside(&self.steps.guide, point, (side * dx, side * dy)).unwrap_or(NO_GREY);
        log_size(4 * ((grey(-1) - grey(0)).abs() + (grey(1) - grey(0)).abs()))
    }

    /// The nearest right descriptor, if it is in view.
    pub(super) fn column(self, (x, y): Point, disparity: i32) -> Option<usize> {
        let step = 16 * self.shape.step() as i32;
        self.shape.seen_at(
            x,
            (disparity - 16 * self.shape.stagger(y) + step / 2).div_euclid(step),
        )
    }

    /// Twice the matching cost.
    pub(super) fn cost(self, point: Point, disparity: i32) -> i32 {
        2 * self.differing(point, disparity, self.descriptors.left[point].trusted)
    }

    fn differing(self, point: Point, disparity: i32, trusted: u32) -> i32 {
        let own = self.descriptors.left[point].bits;
        let count =
            |column| ((own ^ self.descriptors.right[(column, point.1)]) & trusted).count_ones();
        (self.column(point, disparity)).map_or(UNSEEN_COST, |column| count(column) as i32)
    }

    /// How much nearer a thing the right camera sees there.
    pub(super) fn occlusion(self, point: Point, disparity: i32) -> i32 {
        let seen = self
            .column(point, disparity)
            .map(|column| self.steps.right_view[(column / self.shape.columns(), point.1)]);
        let nearer_by = |word| signed_log(self.disparity_of(index_of(word), point.1) - disparity);
        seen.filter(|&word| word != 0)
            .map_or(NOTHING_SEEN, nearer_by)
    }

    /// How far the match lies from the right image's left edge; below zero outside that image.
    pub(super) fn room(self, (x, _): Point, disparity: i32) -> i32 {
        let place = 32 * x as i32 - 16 * self.shape.min_disparity - disparity;
        let end = 16 * self.shape.image().width as i32;
        signed_log(if place > end { end - place } else { place }) >> 1
    }

    /// How far the images are shifted.
    pub(super) fn shift(self, disparity: i32) -> i32 {
        log_size(16 * self.shape.min_disparity + disparity) >> 1
    }

    pub(super) fn align(self, (x, y): Point, disparity: i32) -> Alignment {
        let width = self.shape.image().width as i32;
        if width < 5 {
            return Alignment::default();
        }
        let two_rows = |side: usize, column: i32| {
            let rows = [0, 1].map(|dy| self.pair[side].clamped((column as usize, 2 * y), (0, dy)));
            i32::from(rows[0]) + i32::from(rows[1])
        };
        // At an edge the windows slide inwards.
        let first = (2 * x as i32 - 1).clamp(0, width - 4);
        let seen = (first - 1 - self.shape.min_disparity - disparity / 16).clamp(0, width - 5);
        let (left, right) = (|k| two_rows(0, first + k), |k| two_rows(1, seen + k));
        let columns = [0, 1, 2, 3];
        let (greys, rises) = (columns.map(left), columns.map(|k| right(k + 1) - right(k)));
        let errors =
            columns.map(|k| 16 * (left(k) - right(k + 1)) + disparity % 16 * rises[k as usize]);

        let sum = |values: [i32; 4]| values.iter().sum::<i32>();
        let covariance = |a: [i32; 4], b: [i32; 4]| {
            4 * sum(std::array::from_fn(|k| a[k] * b[k])) - sum(a) * sum(b)
        };
        let deviation = |values: [i32; 4]| sum(values.map(|value| (4 * value - sum(values)).abs()));
        let (pull, hold) = (
            -covariance(errors, rises),
            (covariance(rises, rises) / 16 + DAMPING).min(32767),
        );
        Alignment {
            step: pull.signum() * ((pull.abs() / 16 + hold / 2) / hold).min(MAX_SHIFT),
            mismatch: log_size(deviation(errors) / 64),
            texture: log_size(deviation(greys) / 4),
            offset: signed_log(sum(errors) >> 4),
        }
    }
}

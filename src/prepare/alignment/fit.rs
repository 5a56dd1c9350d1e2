//! The model of a misalignment, and its robust fit to matched points.

use nalgebra::{Matrix3, Point2, Vector3};

use super::matches::{MIN_MATCHES, Match};
use crate::image::Size;

/// How much lower a point lies in the right image than in the left; in a vertical rig, how much
/// further right. It is `offset + roll * x + scale * y`, with x along the baseline and y across it,
/// both from the right image's centre.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Alignment {
    /// At the centre, in the cameras' pixels: a pitch between the cameras.
    pub offset: f64,
    /// A turn about the optical axis, in radians.
    pub roll: f64,
    /// The relative difference of the focal lengths.
    pub scale: f64,
}

/// A match agrees with the model within this many pixels, for each 1000 of the image's width.
const AGREEMENT: f64 = 0.5;

impl Alignment {
    /// Fits the model by iteratively reweighted least squares, with a Cauchy loss that narrows.
    /// `None` if too few matches agree with it.
    pub(super) fn fit(matches: &[Match], size: Size) -> Option<Self> {
        let [centre_x, centre_y] = size.centre();
        let terms = |m: &Match| {
            let [x, y] = m.right;
            Vector3::new(1.0, (x - centre_x) / centre_x, (y - centre_y) / centre_y)
        };
        let agreement = AGREEMENT * (size.width as f64 / 1000.0).max(1.0);
        let mut model = Vector3::new(percentile(50, matches.iter().map(|m| m.drop))?, 0.0, 0.0);
        for width in [16.0, 8.0, 4.0, 2.0, 1.0, 0.5, 0.5, 0.5].map(|times| times * agreement) {
            let (mut normal, mut moment) = (Matrix3::zeros(), Vector3::zeros());
            for m in matches {
                let miss = (m.drop - model.dot(&terms(m))) / width;
                let weight = m.weight / (1.0 + miss * miss);
                normal += weight * terms(m) * terms(m).transpose();
                moment += weight * m.drop * terms(m);
            }
            // Matches that huddle in one place must not decide the slopes.
            let ridge = 0.0003 * normal[(0, 0)];
            normal += Matrix3::from_diagonal(&Vector3::new(0.0, ridge, ridge));
            model = normal.try_inverse()? * moment;
        }
        let agrees = |m: &&Match| (m.drop - model.dot(&terms(m))).abs() <= agreement;
        let agreeing = matches.iter().filter(agrees).count();
        (agreeing >= MIN_MATCHES.max(matches.len() / 2)).then(|| Self {
            offset: model.x,
            roll: model.y / centre_x,
            scale: model.z / centre_y,
        })
    }

    /// The misalignment, in pixels, that a quarter of a horizontal pair of `size` reaches. One
    /// corner alone would be too little to matter, and the mean would hide a roll.
    pub(super) fn magnitude(self, size: Size) -> f64 {
        const STEPS: i32 = 8;
        let [xs, ys] = size.centre().map(|half| {
            (-STEPS..=STEPS).map(move |step| half * f64::from(step) / f64::from(STEPS))
        });
        let at = |x: f64, y: f64| (self.offset + self.roll * x + self.scale * y).abs();
        percentile(75, xs.flat_map(|x| ys.clone().map(move |y| at(x, y)))).unwrap_or(0.0)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            offset: self.offset + other.offset,
            roll: self.roll + other.roll,
            scale: self.scale + other.scale,
        }
    }

    pub(super) fn less(self, other: Self) -> Self {
        Self {
            offset: self.offset - other.offset,
            roll: self.roll - other.roll,
            scale: self.scale - other.scale,
        }
    }

    /// Where the misaligned image shows what belongs at `pixel`. A roll is undone as the rotation
    /// that it is; a scale only across the baseline, where it was measured.
    pub(crate) fn apply(self, mut pixel: Point2<f64>, size: Size, vertical: bool) -> Point2<f64> {
        let (along, across) = (usize::from(vertical), usize::from(!vertical));
        let [x, y] = [along, across].map(|axis| pixel[axis] - size.centre()[axis]);
        pixel[along] -= self.roll * y;
        pixel[across] += self.offset + self.roll * x + self.scale * y;
        pixel
    }
}

pub(super) fn percentile(percent: usize, values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() * percent / 100).copied()
}

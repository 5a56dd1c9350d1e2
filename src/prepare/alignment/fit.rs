//! The model of a misalignment, and its robust fit to matched points.

use nalgebra::{Matrix3, Point2, Vector3};

use crate::image::Size;
use crate::prepare::matches::{MIN_MATCHES, percentile};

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

/// A match in the rectified pair, with the baseline along x.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// Its place in the right image.
    pub(super) right: [f64; 2],
    /// x in the left image less x in the right one.
    pub(super) disparity: f64,
    /// y in the right image less y in the left one.
    pub(super) drop: f64,
    /// The inverse of `drop`'s variance.
    pub(super) weight: f64,
    /// Rectified rows for each row of the camera's image.
    pub(super) magnification: f64,
}

/// Limits in pixels hold for images up to this wide, and grow with wider ones.
pub(super) fn pixel(size: Size) -> f64 {
    (size.width as f64 / 1000.0).max(1.0)
}

/// A match agrees with the model within this many [pixels](pixel).
const AGREEMENT: f64 = 0.5;

impl Alignment {
    /// Fits the model by iteratively reweighted least squares, with a Cauchy loss that narrows.
    pub(super) fn fit(matches: &[Sample], size: Size) -> Option<Self> {
        let [centre_x, centre_y] = size.centre();
        let terms = |m: &Sample| {
            let [x, y] = m.right;
            Vector3::new(1.0, (x - centre_x) / centre_x, (y - centre_y) / centre_y)
        };
        let agreement = AGREEMENT * pixel(size);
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
        Some(Self {
            offset: model.x,
            roll: model.y / centre_x,
            scale: model.z / centre_y,
        })
    }

    /// How far a match lies from the model, in the camera's pixels.
    pub(super) fn miss(self, sample: &Sample, size: Size) -> f64 {
        let [x, y] = [0, 1].map(|axis| sample.right[axis] - size.centre()[axis]);
        (sample.drop - self.at(x, y)).abs() / sample.magnification
    }

    /// Whether enough of `matches` agree with the model.
    pub(super) fn explains(self, matches: &[Sample], size: Size) -> bool {
        let agrees = |sample: &&Sample| self.miss(sample, size) <= AGREEMENT * pixel(size);
        matches.iter().filter(agrees).count() >= MIN_MATCHES.max(matches.len() / 2)
    }

    fn at(self, x: f64, y: f64) -> f64 {
        self.offset + self.roll * x + self.scale * y
    }

    /// The misalignment, in pixels, that a quarter of a horizontal pair of `size` reaches. One
    /// corner alone would be too little to matter, and the mean would hide a roll.
    pub(super) fn magnitude(self, size: Size) -> f64 {
        const STEPS: i32 = 8;
        let [xs, ys] = size.centre().map(|half| {
            (-STEPS..=STEPS).map(move |step| half * f64::from(step) / f64::from(STEPS))
        });
        let at = |x: f64, y: f64| self.at(x, y).abs();
        percentile(75, xs.flat_map(|x| ys.clone().map(move |y| at(x, y)))).unwrap_or(0.0)
    }

    pub(super) fn less(self, other: Self) -> Self {
        Self {
            offset: self.offset - other.offset,
            roll: self.roll - other.roll,
            scale: self.scale - other.scale,
        }
    }

    /// Where the misaligned image shows what belongs at `pixel`. A roll and a scale are measured
    /// across the baseline, but act along it too, where they would change the depth.
    pub(crate) fn apply(self, mut pixel: Point2<f64>, size: Size, vertical: bool) -> Point2<f64> {
        let (along, across) = (usize::from(vertical), usize::from(!vertical));
        let [x, y] = [along, across].map(|axis| pixel[axis] - size.centre()[axis]);
        // A slight scale is more likely noise, or one camera standing ahead, than a focal length.
        let is_zoom = (self.scale * size.centre()[across]).abs() >= 1.0;
        pixel[along] += if is_zoom { self.scale * x } else { 0.0 } - self.roll * y;
        pixel[across] += self.at(x, y);
        pixel
    }
}

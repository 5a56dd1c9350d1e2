//! Lens distortion, and the way from a rectified pixel back to the raw image.

use nalgebra::{Matrix3, Point2, Point3, Rotation3, Vector2};

use super::{Calibration, CalibrationError, Pinhole};
use crate::image::Size;

/// The rotation that `matrix` is, up to the rounding of a file's digits.
pub(crate) fn rotation(matrix: Matrix3<f64>) -> Option<Rotation3<f64>> {
    let error = (matrix.transpose() * matrix - Matrix3::identity()).norm();
    // One Newton step towards the nearest orthogonal matrix squares the error.
    let nearest = (matrix + matrix.try_inverse()?.transpose()) / 2.0;
    (error < 0.01 && matrix.determinant() > 0.0).then(|| Rotation3::from_matrix_unchecked(nearest))
}

/// A distortion model, with coefficients in OpenCV's order.
#[derive(Clone, Copy)]
enum Distortion {
    /// k1 k2 p1 p2 k3 k4 k5 k6, of which `plumb_bob` has the first five.
    Rational([f64; 8]),
    /// k1 k2 k3 k4.
    Equidistant([f64; 4]),
}

impl Distortion {
    fn new(model: &str, d: &[f64]) -> Result<Self, CalibrationError> {
        if !d.iter().all(|value| value.is_finite()) {
            return Err(CalibrationError::Malformed {
                matrix: "D",
                fault: "holds a value that is not a number or infinite",
            });
        }
        // Drivers pad D with zeros, and leave the model unnamed when there is no distortion.
        let used = d
            .iter()
            .rposition(|&value| value != 0.0)
            .map_or(0, |i| i + 1);
        let padded = |index| d.get(index).copied().unwrap_or(0.0);
        match (model.trim().to_lowercase().as_str(), used) {
            ("plumb_bob" | "rational_polynomial", ..=8) | ("", 0) => {
                Ok(Self::Rational(std::array::from_fn(padded)))
            }
            ("equidistant", ..=4) => Ok(Self::Equidistant(std::array::from_fn(padded))),
            _ => Err(CalibrationError::Distortion {
                model: model.chars().take(40).collect(),
                coefficients: d.len(),
            }),
        }
    }

    /// The distance from the centre, in focal lengths, of a ray at `angle` to the axis.
    fn radius(self, angle: f64) -> f64 {
        let series = |x: f64, k: &[f64]| 1.0 + k.iter().rfold(0.0, |sum, k| (sum + k) * x * x);
        match self {
            Self::Rational([k1, k2, _, _, k3, k4, k5, k6]) => {
                let r = angle.tan();
                r * series(r, &[k1, k2, k3]) / series(r, &[k4, k5, k6])
            }
            Self::Equidistant(k) => angle * series(angle, &k),
        }
    }

    /// The shift that a tilted sensor adds at the undistorted position `at`.
    fn tangential(self, at: Vector2<f64>) -> Vector2<f64> {
        match self {
            Self::Rational([_, _, p1, p2, ..]) => {
                let tilt = Vector2::new(p2, p1);
                2.0 * tilt.dot(&at) * at + tilt * at.norm_squared()
            }
            Self::Equidistant(_) => Vector2::zeros(),
        }
    }

    /// The angle past which the polynomial turns back, and would show the image a second time.
    fn widest_angle(self) -> f64 {
        const STEP: f64 = 0.005;
        let limit = match self {
            Self::Rational(_) => 1.55,
            Self::Equidistant(_) => 3.0,
        };
        // Fitted rational models often have a pole and a zero that all but cancel. Only a fall
        // that lasts is a turn.
        let falls = |angle: f64, steps: f64| {
            self.radius((angle + steps * STEP).min(limit)) < self.radius(angle - steps * STEP)
        };
        (0..)
            .map(|step| f64::from(step) * STEP)
            .find(|&angle| angle >= limit || [1.0, 4.0, 12.0].iter().all(|&n| falls(angle, n)))
            .unwrap_or(limit)
    }
}

/// A real camera, seen from its rectified frame.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    raw: Pinhole,
    /// K[1], in units of `fx`.
    skew: f64,
    distortion: Distortion,
    widest_angle: f64,
    rectified_to_raw: Rotation3<f64>,
}

impl Lens {
    /// The lens behind a raw `image`.
    pub(crate) fn new(calibration: &Calibration, image: Size) -> Result<Self, CalibrationError> {
        let Calibration { k, r, d, .. } = calibration;
        let raw = calibration.adjusted("K", k, [k[0], k[4], k[2], k[5]], image)?;
        let distortion = Distortion::new(&calibration.distortion_model, d)?;
        // Drivers that do not rotate may leave R unset.
        let raw_to_rectified = match *r == [0.0; 9] {
            true => Rotation3::identity(),
            false => rotation(Matrix3::from_row_slice(r)).ok_or(CalibrationError::Malformed {
                matrix: "R",
                fault: "is not a rotation",
            })?,
        };
        Ok(Self {
            raw,
            skew: k[1] / k[0],
            distortion,
            widest_angle: distortion.widest_angle(),
            rectified_to_raw: raw_to_rectified.inverse(),
        })
    }

    /// Where a point of the rectified frame appears in the raw image, and whether the model holds
    /// that far out. Beyond, the position is that of the widest ray.
    pub(crate) fn project(&self, point: Point3<f64>) -> (Point2<f64>, bool) {
        let ray = self.rectified_to_raw * point;
        let sideways = ray.coords.xy();
        let true_angle = sideways.norm().atan2(ray.z);
        let angle = true_angle.min(self.widest_angle);
        let direction = sideways.try_normalize(0.0).unwrap_or_default();
        let at = direction * self.distortion.radius(angle)
            + self.distortion.tangential(direction * angle.tan());
        let pixel = self
            .raw
            .project(Point3::new(at.x + self.skew * at.y, at.y, 1.0));
        (pixel, true_angle <= self.widest_angle)
    }

    /// Whether the raw image shows a point of the rectified frame.
    pub(super) fn sees(&self, point: Point3<f64>) -> bool {
        let (pixel, modelled) = self.project(point);
        let within = |position, extent: usize| (0.0..=extent as f64 - 1.0).contains(&position);
        modelled && within(pixel.x, self.raw.size.width) && within(pixel.y, self.raw.size.height)
    }

    /// About where the raw image's centre lies in the rectified frame, at depth 1.
    pub(super) fn centre(&self) -> Vector2<f64> {
        let ray = self.raw.unproject(self.raw.size.centre().into(), 1.0);
        let ray = self.rectified_to_raw.inverse() * ray;
        ray.coords.xy() / ray.z
    }

    pub(super) fn focal(&self) -> f64 {
        (self.raw.fx + self.raw.fy) / 2.0
    }
}

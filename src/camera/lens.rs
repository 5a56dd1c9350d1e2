//! Lens distortion, and the way from a rectified pixel back to the raw image.

use nalgebra::{Matrix2, Matrix3, Point2, Point3, Rotation3, UnitQuaternion, Vector2, Vector3};

use super::{Calibration, CalibrationError, Pinhole};
use crate::image::Size;

/// The rotation that `matrix` is, up to the rounding of a file's digits.
pub(crate) fn rotation(matrix: Matrix3<f64>) -> Option<Rotation3<f64>> {
    let error = (matrix.transpose() * matrix - Matrix3::identity()).norm();
    // One Newton step towards the nearest orthogonal matrix squares the error.
    let nearest = (matrix + matrix.try_inverse()?.transpose()) / 2.0;
    (error < 0.01 && matrix.determinant() > 0.0).then(|| Rotation3::from_matrix_unchecked(nearest))
}

/// The two families of distortion models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Model {
    /// Radial and tangential terms on a pinhole.
    Rational,
    /// A fisheye.
    Equidistant,
}

impl Model {
    /// By the names that ROS, Kalibr, OpenCV's users and ORB-SLAM give them.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name
            .trim()
            .to_lowercase()
            .replace(['_', '-', ' '], "")
            .as_str()
        {
            "plumbbob" | "rationalpolynomial" | "rational" | "radtan" | "radialtangential"
            | "brownconrady" | "pinhole" => Some(Self::Rational),
            "equidistant" | "equi" | "fisheye" | "kannalabrandt" | "kannalabrandt4"
            | "kannalabrandt8" | "kb4" => Some(Self::Equidistant),
            _ => None,
        }
    }

    /// ROS's name for it, with this many coefficients.
    pub(crate) fn name(self, coefficients: usize) -> &'static str {
        match (self, coefficients) {
            (Self::Equidistant, _) => "equidistant",
            (Self::Rational, ..=5) => "plumb_bob",
            (Self::Rational, _) => "rational_polynomial",
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Rational => Self::Equidistant,
            Self::Equidistant => Self::Rational,
        }
    }
}

impl Calibration {
    /// Where no model is named, four coefficients mean a fisheye, as OpenCV writes them. Drivers
    /// also leave it unnamed when there is no distortion.
    pub(crate) fn model(&self) -> Option<Model> {
        match (self.distortion_model.trim(), &self.d[..]) {
            ("", d @ [_, _, _, _]) if d != [0.0; 4] => Some(Model::Equidistant),
            ("", _) => Some(Model::Rational),
            (name, _) => Model::named(name),
        }
    }

    /// R. Drivers that do not rotate may leave it unset.
    pub(crate) fn rectification(&self) -> UnitQuaternion<f64> {
        rotation(Matrix3::from_row_slice(&self.r))
            .unwrap_or_default()
            .into()
    }
}

/// A distortion model, with coefficients in OpenCV's order.
#[derive(Clone, Copy)]
enum Distortion {
    /// k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tau_x tau_y, of which `plumb_bob` has the first five.
    Rational([f64; 14]),
    /// k1 k2 k3 k4.
    Equidistant([f64; 4]),
}

impl Distortion {
    fn new(calibration: &Calibration) -> Result<Self, CalibrationError> {
        let d = &calibration.d;
        if !d.iter().all(|value| value.is_finite()) {
            return Err(CalibrationError::Malformed {
                matrix: "D",
                fault: "holds a value that is not a number or infinite",
            });
        }
        // Drivers pad D with zeros.
        let used = d
            .iter()
            .rposition(|&value| value != 0.0)
            .map_or(0, |i| i + 1);
        let padded = |index| d.get(index).copied().unwrap_or(0.0);
        match (calibration.model(), used) {
            (Some(Model::Rational), ..=14) => Ok(Self::Rational(std::array::from_fn(padded))),
            (Some(Model::Equidistant), ..=4) => Ok(Self::Equidistant(std::array::from_fn(padded))),
            _ => Err(CalibrationError::Distortion {
                model: calibration.distortion_model.chars().take(40).collect(),
                coefficients: d.len(),
            }),
        }
    }

    /// The distance from the centre, in focal lengths, of a ray at `angle` to the axis.
    fn radius(self, angle: f64) -> f64 {
        let series = |x: f64, k: &[f64]| 1.0 + k.iter().rfold(0.0, |sum, k| (sum + k) * x * x);
        match self {
            Self::Rational([k1, k2, _, _, k3, k4, k5, k6, ..]) => {
                let r = angle.tan();
                r * series(r, &[k1, k2, k3]) / series(r, &[k4, k5, k6])
            }
            Self::Equidistant(k) => angle * series(angle, &k),
        }
    }

    /// The shift that a decentred lens and its thin prism add at the undistorted position `at`.
    fn tangential(self, at: Vector2<f64>) -> Vector2<f64> {
        match self {
            Self::Rational([_, _, p1, p2, .., s1, s2, s3, s4, _, _]) => {
                let (p, r2) = (Vector2::new(p2, p1), at.norm_squared());
                2.0 * p.dot(&at) * at + (p + Vector2::new(s1 + s2 * r2, s3 + s4 * r2)) * r2
            }
            Self::Equidistant(_) => Vector2::zeros(),
        }
    }

    /// The homography onto a tilted sensor.
    fn tilt(self) -> Matrix3<f64> {
        let Self::Rational([.., tau_x, tau_y]) = self else {
            return Matrix3::identity();
        };
        let turn = Rotation3::from_euler_angles(-tau_x, -tau_y, 0.0).into_inner();
        let (x, y, z) = (turn.m13, turn.m23, turn.m33);
        Matrix3::new(z, 0.0, -x, 0.0, z, -y, 0.0, 0.0, 1.0) * turn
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
    tilt: Matrix3<f64>,
    widest_angle: f64,
    rectified_to_raw: Rotation3<f64>,
}

impl Lens {
    /// The lens behind a raw `image`.
    pub(crate) fn new(calibration: &Calibration, image: Size) -> Result<Self, CalibrationError> {
        let Calibration { k, r, .. } = calibration;
        let raw = calibration.adjusted("K", k, [k[0], k[4], k[2], k[5]], image)?;
        let distortion = Distortion::new(calibration)?;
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
            tilt: distortion.tilt(),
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
        let direction = sideways.try_normalize(0.0).unwrap_or_default();
        let pixel = self.pixel(direction * true_angle.min(self.widest_angle));
        (pixel, true_angle <= self.widest_angle)
    }

    /// The direction in the rectified frame that appears at `pixel` of the raw image, by Newton's
    /// method; `None` where the model shows none.
    pub(crate) fn unproject(&self, pixel: Point2<f64>) -> Option<Point3<f64>> {
        const STEP: f64 = 1e-6;
        let start = self.raw.unproject(pixel, 1.0).coords.xy();
        let mut angles = start.cap_magnitude(start.norm().atan());
        for _ in 0..20 {
            angles = angles.cap_magnitude(self.widest_angle);
            let at = self.pixel(angles);
            if (at - pixel).norm() < 1e-4 {
                let (sideways, angle) =
                    (angles.try_normalize(0.0).unwrap_or_default(), angles.norm());
                let ray = Vector3::new(
                    sideways.x * angle.sin(),
                    sideways.y * angle.sin(),
                    angle.cos(),
                );
                return Some(self.rectified_to_raw.inverse_transform_point(&ray.into()));
            }
            let slope = |axis| (self.pixel(angles + Vector2::ith(axis, STEP)) - at) / STEP;
            let change = Matrix2::from_columns(&[slope(0), slope(1)]).try_inverse()? * (pixel - at);
            angles += change.cap_magnitude(0.2);
        }
        None
    }

    /// Where the ray appears whose angle to the axis is the length of `angles`, in that direction.
    fn pixel(&self, angles: Vector2<f64>) -> Point2<f64> {
        let (angle, direction) = (angles.norm(), angles.try_normalize(0.0).unwrap_or_default());
        let at = direction * self.distortion.radius(angle)
            + self.distortion.tangential(direction * angle.tan());
        let at = self.tilt * at.push(1.0);
        self.raw
            .project(Point3::new(at.x + self.skew * at.y, at.y, at.z))
    }

    pub(crate) fn model(&self) -> Model {
        match self.distortion {
            Distortion::Rational(_) => Model::Rational,
            Distortion::Equidistant(_) => Model::Equidistant,
        }
    }

    /// K, for the image as it is delivered.
    pub(crate) fn pinhole(&self) -> Pinhole {
        self.raw
    }

    /// Whether the raw image is that of `ideal` already, to a fiftieth of a pixel.
    pub(crate) fn is(&self, ideal: Pinhole) -> bool {
        let [x, y] = ideal.size.centre();
        let grid = (0..=4).flat_map(|i| (0..=4).map(move |j| [i, j].map(|n| f64::from(n) / 2.0)));
        let mut pixels = grid.map(|[i, j]| Point2::new(i * x, j * y));
        pixels.all(|pixel| (self.project(ideal.unproject(pixel, 1.0)).0 - pixel).norm() < 0.02)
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

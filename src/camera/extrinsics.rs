//! Computes R and P for cameras that were calibrated with a pose between them.

use nalgebra::{Isometry3, Point2, UnitQuaternion, Vector3};

use super::{Calibration, CalibrationError, Lens, Model, Pinhole, Rig, Side, StereoCalibration};
use crate::image::Size;

impl StereoCalibration {
    /// Rectifies two cameras of which only the size, K and D are known. `right_to_left` takes points
    /// from the right camera's frame to the left one's.
    ///
    /// Each camera turns half way towards the other, and then both turn until the baseline lies
    /// along the rows, or along the columns if it is nearer to those (Bouguet's method). The
    /// common projection is the widest in which both see every pixel; a fisheye's keeps the
    /// resolution of its centre.
    pub(crate) fn from_extrinsics(
        mut left: Calibration,
        mut right: Calibration,
        right_to_left: Isometry3<f64>,
    ) -> Result<Self, CalibrationError> {
        let half = right_to_left.rotation.powf(0.5);
        let offset = half.inverse() * right_to_left.translation.vector;
        let vertical = offset.y.abs() > offset.x.abs();
        let axis = usize::from(vertical);
        // Keeping the sign keeps the images upright, and lets the rig check name swapped cameras.
        let baseline = offset.norm().copysign(offset[axis]);
        if baseline.abs() < 1e-9 {
            return Err(CalibrationError::MissingBaseline);
        }
        let level = UnitQuaternion::rotation_between(&offset, &Vector3::ith(axis, baseline))
            .unwrap_or_default();
        for (camera, turn) in [(&mut left, half.inverse()), (&mut right, half)] {
            let by_rows = (level * turn).to_rotation_matrix().into_inner().transpose();
            camera.r.copy_from_slice(by_rows.as_slice());
        }

        let size = left.image_size()?.unwrap_or_default();
        let lenses = [
            Lens::new(&left, size).map_err(|error| error.of(Side::Left))?,
            Lens::new(&right, size).map_err(|error| error.of(Side::Right))?,
        ];
        let ideal = Self::from(Rig {
            left: widest_common_view(&lenses, size),
            baseline,
            disparity_offset: 0.0,
            vertical,
        });
        let rectified = ideal.left.pinhole(size)?;
        let [mut left, mut right] =
            [left, right].map(|camera| camera.delivered(size, 1, rectified));
        (left.p, right.p) = (ideal.left.p, ideal.right.p);
        Ok(Self {
            left,
            right,
            is_computed: true,
        })
    }

    /// Completes a pair that [lacks its baseline](Self::lacks_baseline) from the cameras' pose.
    /// Two cameras that were calibrated apart are rectified anew, from their raw images or, unless
    /// `raw`, from those that each has rectified for itself.
    pub(crate) fn posed(
        mut self,
        right_to_left: Isometry3<f64>,
        image: Size,
        raw: bool,
    ) -> Result<Self, CalibrationError> {
        /// In radians. TF's digits leave less, and this moves no pixel by a tenth.
        const PARALLEL: f64 = 1e-4;
        let [left_turn, right_turn] = [&self.left, &self.right].map(Calibration::rectification);
        let (turn, offset) = (right_to_left.rotation, right_to_left.translation.vector);
        // TF may hold the raw cameras' frames, or the rectified ones.
        let offset = match (left_turn * turn).angle_to(&right_turn) < 10.0 * PARALLEL {
            true => Some(left_turn * offset),
            false => (turn.angle() < PARALLEL).then_some(offset),
        };
        if let Some(offset) = offset.filter(|offset| offset.z.abs() < 0.02 * offset.norm()) {
            let mut pair = self.clone();
            pair.right.p[3] -= pair.right.p[0] * offset.x;
            pair.right.p[7] -= pair.right.p[5] * offset.y;
            if !matches!(
                pair.rig(image, Some(1.0)),
                Err(CalibrationError::Unrectified { .. })
            ) {
                return Ok(pair);
            }
        }
        for camera in [&mut self.left, &mut self.right] {
            if !raw {
                *camera = camera.undistorted();
            }
            if camera.size == Size::default() {
                camera.size = image;
            }
        }
        Self::from_extrinsics(self.left, self.right, right_to_left)
    }
}

/// Bisects for the shortest focal length at which both lenses see the whole border. It stays
/// within a factor of two of the raw one. A fisheye sees more than a pinhole can show, so its centre
/// would shrink to a few pixels: there the raw focal length is the least.
fn widest_common_view(lenses: &[Lens; 2], size: Size) -> Pinhole {
    const POINTS_AN_EDGE: u32 = 32;
    let centre = (lenses[0].centre() + lenses[1].centre()) / 2.0;
    let [middle_x, middle_y] = size.centre();
    let view = |focal: f64| Pinhole {
        size,
        fx: focal,
        fy: focal,
        cx: middle_x - focal * centre.x,
        cy: middle_y - focal * centre.y,
    };
    let is_seen = |view: Pinhole| {
        (0..=POINTS_AN_EDGE)
            .map(|point| f64::from(point) / f64::from(POINTS_AN_EDGE))
            .flat_map(|t| [[t, 0.0], [t, 1.0], [0.0, t], [1.0, t]])
            .map(|[u, v]| view.unproject(Point2::new(2.0 * middle_x * u, 2.0 * middle_y * v), 1.0))
            .all(|point| lenses.iter().all(|lens| lens.sees(point)))
    };
    let raw_focal = (lenses[0].focal() + lenses[1].focal()) / 2.0;
    let is_fisheye = lenses.iter().any(|lens| lens.model() == Model::Equidistant);
    let least = if is_fisheye { 1.0 } else { 0.5 };
    let (mut too_wide, mut seen) = (raw_focal * least, raw_focal * 2.0);
    for _ in 0..24 {
        let focal = (too_wide + seen) / 2.0;
        *if is_seen(view(focal)) {
            &mut seen
        } else {
            &mut too_wide
        } = focal;
    }
    view(seen)
}

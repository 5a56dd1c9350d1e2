//! A floor as the host follows it, and what TF says of it.

use nalgebra::{Isometry3, Matrix3, Point3, Rotation3, UnitQuaternion, Vector3};

use super::layout::Level;

/// In the camera's optical frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plane {
    /// Of unit length.
    pub(super) up: Vector3<f64>,
    /// The camera's, in metres.
    pub(super) height: f64,
}

/// How the camera is mounted on the robot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    /// Of the optical frame, in a frame of the robot that has z up.
    pub(crate) pose: Isometry3<f64>,
    /// Whether that frame is on the floor. `base_link` may be on an axle.
    pub(crate) is_on_floor: bool,
}

impl Mount {
    /// The level plane through the robot's frame.
    pub(super) fn plane(&self) -> Plane {
        Plane {
            up: self.pose.inverse_transform_vector(&Vector3::z()),
            height: self.pose.translation.z,
        }
    }
}

impl Plane {
    /// The floor of a level that was seen.
    pub(super) fn seen_in(level: &Level) -> Option<Self> {
        (level.support > 0).then(|| Self {
            up: Vector3::from(level.up).cast::<f64>().normalize(),
            height: level.height.into(),
        })
    }

    /// In degrees.
    pub(super) fn tilt_from(&self, other: &Self) -> f64 {
        self.up.angle(&other.up).to_degrees()
    }

    pub(super) fn towards(&self, other: &Self, share: f64) -> Self {
        Self {
            up: self.up.lerp(&other.up, share).normalize(),
            height: self.height + share * (other.height - self.height),
        }
    }

    /// The same floor for a camera that has moved on the robot.
    pub(super) fn carried(&self, from: &Mount, to: &Mount) -> Self {
        let motion = to.pose.inv_mul(&from.pose);
        let (up, foot) = (
            motion * self.up,
            motion * Point3::from(self.up * -self.height),
        );
        let height = -up.dot(&foot.coords);
        Self { up, height }
    }

    /// As the kernels would give it, but unseen.
    pub(super) fn level(&self) -> Level {
        let forward = if self.up.z.abs() < 0.98 {
            Vector3::z()
        } else {
            -Vector3::y()
        };
        let left = self.up.cross(&forward).normalize();
        let [up, ahead, left] =
            [self.up, left.cross(&self.up), left].map(|axis| axis.cast().into());
        Level {
            up,
            ahead,
            left,
            height: self.height as f32,
            support: 0,
        }
    }
}

impl Level {
    /// The level frame in the optical frame, if there is a floor.
    pub(super) fn pose(&self) -> Option<Isometry3<f64>> {
        let axes = Matrix3::from([self.ahead, self.left, self.up]).cast::<f64>();
        let mut turn = UnitQuaternion::from(Rotation3::from_matrix_unchecked(axes));
        turn.renormalize();
        let foot = axes.column(2) * -f64::from(self.height);
        (self.height > 0.0).then(|| Isometry3::from_parts(foot.into(), turn))
    }
}

//! Where the camera and the moving things are at a given time.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::{Isometry3, Translation3, UnitQuaternion, Vector3};

use super::room::{BALL_RADIUS, Thing};
use crate::params::choice;

/// Every motion repeats without a jump after this many seconds, so frames can be looped.
pub(crate) const PERIOD: f64 = 8.0;
/// The crate's speed in [`Motion::Approach`], in metres a second.
const APPROACH_SPEED: f64 = 0.75;

choice! {
    /// What moves.
    pub(crate) enum Motion {
        /// The camera sways through the room, while a ball rolls and a robot drives in circles.
        Tour = "tour",
        /// Only the sensor noise changes.
        Still = "still",
        /// A crate slides straight at the resting, level camera, from 4.3 to 1.3 m in the first
        /// half of the period, and back in the second.
        Approach = "approach",
    }
}

impl Motion {
    /// The left optical frame in the world.
    pub(super) fn camera_pose(self, time: f64) -> Isometry3<f64> {
        let turn = self.turn(time);
        let (ahead, aside) = (-0.3 * turn.cos() + 0.05, 0.35 * turn.sin());
        let (pitch, yaw) = match self {
            Self::Approach => (0.0, 0.0),
            Self::Tour | Self::Still => (0.13 + 0.015 * (2.0 * turn).sin(), -0.25 * aside),
        };
        let body = UnitQuaternion::from_euler_angles(0.012 * turn.sin(), pitch, yaw);
        let optical = UnitQuaternion::from_euler_angles(-FRAC_PI_2, 0.0, -FRAC_PI_2);
        Isometry3::from_parts(Translation3::new(ahead, aside, 1.0), body * optical)
    }

    /// The frame in which the parts of `thing` are placed; `None` if it is not in this scene.
    pub(super) fn pose_of(self, thing: Thing, time: f64) -> Option<Isometry3<f64>> {
        let circling = |[x, y]: [f64; 2], radius: f64, angle: f64| {
            Isometry3::new(Vector3::new(x, y, 0.0), Vector3::z() * angle)
                * Translation3::new(0.0, -radius, 0.0)
        };
        let turn = self.turn(time);
        match thing {
            Thing::Ball => {
                // The path is three times the ball's girth, so it ends a lap as it began.
                let rolling = Isometry3::new(Vector3::z() * BALL_RADIUS, Vector3::y() * 3.0 * turn);
                Some(circling([2.35, 0.1], 3.0 * BALL_RADIUS, turn + 3.3) * rolling)
            }
            Thing::Robot => Some(circling([3.95, -0.05], 0.6, turn - 0.3)),
            Thing::Crate => (self == Self::Approach).then(|| {
                let from_turning = (time.rem_euclid(PERIOD) - PERIOD / 2.0).abs();
                Isometry3::translation(1.05 + APPROACH_SPEED * from_turning, 0.0, 0.0)
            }),
            _ => Some(Isometry3::identity()),
        }
    }

    /// How far the tour has come, in radians.
    fn turn(self, time: f64) -> f64 {
        match self {
            Self::Tour => TAU * time.rem_euclid(PERIOD) / PERIOD,
            Self::Still | Self::Approach => 0.0,
        }
    }
}

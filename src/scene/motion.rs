//! Where the camera and the moving things are at a given time.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::{Isometry3, Translation3, UnitQuaternion, Vector3};

use super::light::Stage;
use super::part::Thing;
use super::room::{BALL_RADIUS, ROOM};
use super::view::View;
use super::yard::{self, YARD};
use crate::camera::Side;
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
        /// In a yard with a kerb and stairs, someone walks away up a ramp and comes back, while the
        /// camera rocks on the spot.
        Walk = "walk",
    }
}

/// The optical frame of a camera at `place` whose body has rolled, pitched and turned by `angles`.
pub(crate) fn camera_at(place: [f64; 3], [roll, pitch, yaw]: [f64; 3]) -> Isometry3<f64> {
    let body = UnitQuaternion::from_euler_angles(roll, pitch, yaw);
    let optical = UnitQuaternion::from_euler_angles(-FRAC_PI_2, 0.0, -FRAC_PI_2);
    Isometry3::from_parts(place.into(), body * optical)
}

impl Motion {
    pub(super) fn stage(self) -> &'static Stage {
        if self == Self::Walk { &YARD } else { &ROOM }
    }

    /// What a camera sees from `pose` in the left one's frame.
    pub(super) fn view(self, pose: Isometry3<f64>, time: f64) -> View {
        let pose_of = |thing| self.pose_of(thing, time);
        View::new(self.camera_pose(time) * pose, &self.stage().parts, pose_of)
    }

    /// The left optical frame in the world.
    pub(super) fn camera_pose(self, time: f64) -> Isometry3<f64> {
        let turn = self.turn(time);
        let (ahead, aside) = (-0.3 * turn.cos() + 0.05, 0.35 * turn.sin());
        let (pitch, yaw) = match self {
            Self::Approach => (0.0, 0.0),
            Self::Tour | Self::Still => (0.13 + 0.015 * (2.0 * turn).sin(), -0.25 * aside),
            Self::Walk => {
                let degrees = [(3.0 * turn).sin(), 8.0 + 2.0 * (5.0 * turn).sin(), 0.0];
                return camera_at([0.0, 0.0, 0.8], degrees.map(f64::to_radians));
            }
        };
        camera_at([ahead, aside, 1.0], [0.012 * turn.sin(), pitch, yaw])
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
            Thing::Person | Thing::Leg(_) => {
                let along = 4.6 - 2.4 * turn.cos();
                let swing = match thing {
                    Thing::Leg(Side::Left) => 0.3,
                    Thing::Leg(Side::Right) => -0.3,
                    _ => 0.0,
                };
                let hips = Vector3::new(along, 0.2, yard::ramp_height(along) + yard::HIPS);
                Some(Isometry3::new(
                    hips,
                    Vector3::y() * swing * (4.5 * (along - 2.2)).sin(),
                ))
            }
            _ => Some(Isometry3::identity()),
        }
    }

    /// How far the tour has come, in radians.
    fn turn(self, time: f64) -> f64 {
        match self {
            Self::Tour | Self::Walk => TAU * time.rem_euclid(PERIOD) / PERIOD,
            Self::Still | Self::Approach => 0.0,
        }
    }
}

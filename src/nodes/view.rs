//! An upright frame for a viewer, whose name is known before any image has come.
//!
//! It is a child of the camera's frame. A parent would take the camera out of the robot's own tree.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Isometry3, Translation3, UnitQuaternion};

use super::floor::BASES;
use crate::messages::{Header, TransformStamped};
use crate::params::{ParameterError, Rules, parameters};
use crate::stream::{Outbox, TF, Transforms};

/// Frames that have z up (REP 105).
pub(super) const UPRIGHT: [&str; 5] = ["base_link", "base_footprint", "odom", "map", "world"];

/// How high the camera is taken to be while no floor is known, in metres.
const HEIGHT: f64 = 1.0;

parameters! {
    pub(crate) struct ViewSettings {
        /// A frame to add to TF for a viewer: at the robot's base if TF has that, and else upright on the
        /// floor under the camera. `rviz:=true` sets it.
        view_frame: String = String::new();
    }
}

impl Rules for ViewSettings {
    fn check(&self) -> Result<(), ParameterError> {
        let refuse = |reason| Err(ParameterError::invalid("view_frame", reason));
        match self.name() {
            Some(name) if UPRIGHT.contains(&name) => {
                refuse("that is a robot's own frame; choose a new name")
            }
            Some(name) if name.contains('\0') => refuse("it holds a NUL"),
            _ => Ok(()),
        }
    }
}

impl ViewSettings {
    pub(super) fn name(&self) -> Option<&str> {
        Some(self.view_frame.trim().trim_start_matches('/')).filter(|name| !name.is_empty())
    }
}

/// The pose of an optical frame in a body's frame at the same place (REP 103).
pub(super) fn optical() -> UnitQuaternion<f64> {
    UnitQuaternion::from_euler_angles(-FRAC_PI_2, 0.0, -FRAC_PI_2)
}

/// The floor as it was last found, so that the view holds still when the floor's displays go off.
#[derive(Default)]
pub(super) struct ViewFrame(Option<Isometry3<f64>>);

impl ViewFrame {
    /// `floor` is the level frame's pose in that of `camera`, if this frame has found it.
    pub(super) fn publish(
        &mut self,
        outbox: &mut Outbox,
        settings: &ViewSettings,
        (camera, tf): (&Header, &Transforms),
        floor: Option<Isometry3<f64>>,
    ) {
        let Some(name) = settings.name().filter(|_| !camera.frame().is_empty()) else {
            return;
        };
        self.0 = floor.or(self.0);
        let base = |(base, _)| tf.between_at(base, camera.frame(), camera.stamp.nanos());
        let below = Isometry3::from_parts(Translation3::new(0.0, HEIGHT, 0.0), optical().inverse());
        let pose = BASES.into_iter().find_map(base).or(self.0).unwrap_or(below);
        outbox.put_transform(TF, TransformStamped::new(camera.clone(), name, &pose));
    }
}

//! TF.

use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};

use super::{Header, Message};

/// The pose of `child_frame_id` in the header's frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TransformStamped {
    pub(crate) header: Header,
    pub(crate) child_frame_id: String,
    pub(crate) translation: [f64; 3],
    /// x, y, z, w.
    pub(crate) rotation: [f64; 4],
}

impl TransformStamped {
    pub(crate) fn new(header: Header, child_frame_id: &str, pose: &Isometry3<f64>) -> Self {
        Self {
            header,
            child_frame_id: child_frame_id.to_owned(),
            translation: pose.translation.vector.into(),
            rotation: pose.rotation.coords.into(),
        }
    }

    /// `None` unless it is a rotation and a finite translation.
    pub(crate) fn pose(&self) -> Option<Isometry3<f64>> {
        let (shift, turn) = (
            Vector3::from(self.translation),
            Quaternion::from(self.rotation),
        );
        (shift.norm().is_finite() && (turn.norm() - 1.0).abs() < 0.01)
            .then(|| Isometry3::from_parts(shift.into(), UnitQuaternion::new_normalize(turn)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TfMessage {
    pub(crate) transforms: Vec<TransformStamped>,
}

impl Message for TfMessage {
    const TYPE: &'static str = "tf2_msgs/msg/TFMessage";
}

//! The cameras' frames on TF.

use nalgebra::{Isometry3, Vector3};

use crate::messages::{Header, Time, TransformStamped};
use crate::nodes::view::{UPRIGHT, optical};
use crate::stream::{Diagnosis, Outbox, TF_STATIC, Transforms};

/// Whether the right camera lies along -y, as it does between two body frames.
fn is_between_bodies(right_to_left: &Isometry3<f64>) -> bool {
    let offset = right_to_left.translation.vector;
    -offset.y > offset.x.hypot(offset.z)
}

/// What takes points from the right camera's optical frame to the left one's, if they are apart.
pub(super) fn right_to_left(
    tf: &Transforms,
    [left, right]: &[String; 2],
) -> Option<Isometry3<f64>> {
    let pose = tf
        .between(right, left)
        .filter(|pose| pose.translation.vector.norm() > 0.0)?;
    Some(if is_between_bodies(&pose) {
        optical().inverse() * pose * optical()
    } else {
        pose
    })
}

/// Whether two poses differ by no more than the rounding along a chain that moves.
pub(super) fn are_close(a: Option<Isometry3<f64>>, b: Option<Isometry3<f64>>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => (a.to_matrix() - b.to_matrix()).amax() < 1e-6,
        _ => a.is_none() && b.is_none(),
    }
}

/// A warning if TF shows that the left camera's frame has x ahead and z up.
pub(super) fn not_optical(tf: &Transforms, [left, right]: &[String; 2]) -> Option<Diagnosis> {
    let is_its_optical = |(_, pose): &(&str, Isometry3<f64>)| {
        pose.rotation.angle_to(&optical()) < 0.1 && pose.translation.vector.norm() < 0.1
    };
    let child = tf.children(left).find(is_its_optical).map(|(name, _)| name);
    let in_upright = UPRIGHT.iter().find_map(|upright| tf.between(left, upright));
    // A camera may look at the ceiling, and then its frame's name is believed.
    let looks_up = in_upright.is_some_and(|pose| (pose.rotation * Vector3::z()).z > 0.7)
        && !left.contains("optical");
    let beside = tf
        .between(right, left)
        .is_some_and(|pose| is_between_bodies(&pose));
    (child.is_some() || looks_up || beside).then(|| {
        let fix = child.map_or(
            "add an optical frame to TF, and set `frame_id` to it".to_owned(),
            |child| format!("set `frame_id` to {child}"),
        );
        let message = format!(
            "`{left}` is not an optical frame: on TF it has x ahead and z up, so the cloud stands \
             on end; {fix}"
        );
        Diagnosis::warning("not_optical_frame", message)
    })
}

/// The frame of the rectified view, as it was last put on TF.
#[derive(Default)]
pub(super) struct RectifiedFrame(Option<TransformStamped>);

impl RectifiedFrame {
    /// The outputs' header: the camera's `own`, or that of a `turned` frame, which is put on TF.
    pub(super) fn header(
        &mut self,
        own: &Header,
        turned: Option<(String, Isometry3<f64>)>,
        outbox: &mut Outbox,
    ) -> Header {
        let Some((frame_id, pose)) = turned else {
            return own.clone();
        };
        let parent = Header {
            stamp: Time::default(),
            ..own.clone()
        };
        let transform = TransformStamped::new(parent, &frame_id, &pose);
        if self.0.replace(transform.clone()).as_ref() != Some(&transform) {
            let (degrees, own) = (pose.rotation.angle().to_degrees(), &own.frame_id);
            tracing::info!(
                "rectifying turns the view by {degrees:.2} degrees from `{own}`, so the outputs \
                 are in `{frame_id}`, on /tf_static"
            );
            outbox.put_transform(TF_STATIC, transform);
        }
        Header {
            frame_id,
            ..own.clone()
        }
    }
}

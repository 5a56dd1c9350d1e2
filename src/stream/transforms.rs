//! TF: the recent poses of each frame in its parent.

use std::collections::{BTreeMap, VecDeque};

use nalgebra::Isometry3;

use super::{Input, Role, Topic};
use crate::messages::TfMessage;

/// A node also publishes the frames that it makes on these two.
pub(crate) const TF_STATIC: Topic = Topic::of::<TfMessage>("/tf_static");
pub(crate) const TF: Topic = Topic::of::<TfMessage>("/tf");

/// Further frames are ignored, so that ever new names cannot fill the memory.
const MAX_FRAMES: usize = 4096;
const MAX_NAME: usize = 256;
/// A longer chain of parents is a loop.
const MAX_DEPTH: usize = 256;

/// A frame's poses that are kept: enough to reach back to an image's stamp.
const HISTORY: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Transforms(BTreeMap<String, Link>);

#[derive(Clone, Default)]
struct Link {
    parent: String,
    /// With their stamps, the oldest first; never empty.
    poses: VecDeque<(i64, Isometry3<f64>)>,
}

impl Link {
    fn push(&mut self, parent: &str, stamp: i64, pose: Isometry3<f64>) {
        if self.parent != parent {
            (self.parent, self.poses) = (parent.to_owned(), VecDeque::new());
        }
        let earlier = self.poses.partition_point(|&(own, _)| own < stamp);
        self.poses.truncate(earlier);
        if earlier == HISTORY {
            self.poses.pop_front();
        }
        self.poses.push_back((stamp, pose));
    }

    /// Interpolated, and never extrapolated.
    fn at(&self, stamp: i64) -> Isometry3<f64> {
        let next = self.poses.partition_point(|&(own, _)| own <= stamp);
        let (start, from) = self.poses[next.saturating_sub(1)];
        let later = self.poses.get(next).filter(|_| next > 0);
        let between = later.and_then(|(end, to)| {
            from.try_lerp_slerp(to, (stamp - start) as f64 / (end - start) as f64, 1e-9)
        });
        between.unwrap_or(from)
    }
}

impl Transforms {
    /// Whether an output is one of TF's, which belong to no namespace and to no one subscriber.
    pub(crate) fn is_on(topic: Topic) -> bool {
        topic.type_name == TF.type_name
    }

    pub(crate) fn inputs() -> [Input; 2] {
        [(TF_STATIC, true), (TF, false)].map(|(topic, latched)| Input {
            latched,
            ..Input::new(topic, Role::Transforms)
        })
    }

    pub(crate) fn insert(&mut self, message: &TfMessage) {
        for transform in &message.transforms {
            let (parent, child) = (
                transform.header.frame(),
                transform.child_frame_id.trim_start_matches('/'),
            );
            let has_room = self.0.len() < MAX_FRAMES || self.0.contains_key(child);
            if let Some(pose) = transform
                .pose()
                .filter(|_| has_room && parent.len().max(child.len()) <= MAX_NAME)
            {
                let link = self.0.entry(child.to_owned()).or_default();
                link.push(parent, transform.header.stamp.nanos(), pose);
            }
        }
    }

    /// What now takes points from the frame `source` to the frame `target`, if the two are connected.
    pub(crate) fn between(&self, source: &str, target: &str) -> Option<Isometry3<f64>> {
        self.between_at(source, target, i64::MAX)
    }

    /// What did so at `stamp`.
    pub(crate) fn between_at(
        &self,
        source: &str,
        target: &str,
        stamp: i64,
    ) -> Option<Isometry3<f64>> {
        let (source, target) = (self.in_root(source, stamp)?, self.in_root(target, stamp)?);
        (source.0 == target.0).then(|| target.1.inv_mul(&source.1))
    }

    /// Each child of `frame`, and its pose in that.
    pub(crate) fn children<'a>(
        &'a self,
        frame: &'a str,
    ) -> impl Iterator<Item = (&'a str, Isometry3<f64>)> {
        let children = self.0.iter().filter(move |(_, link)| link.parent == frame);
        children.map(|(child, link)| (child.as_str(), link.at(i64::MAX)))
    }

    fn in_root<'a>(&'a self, mut frame: &'a str, stamp: i64) -> Option<(&'a str, Isometry3<f64>)> {
        let mut pose = Isometry3::identity();
        for _ in 0..MAX_DEPTH {
            let Some(link) = self.0.get(frame) else {
                return (!frame.is_empty()).then_some((frame, pose));
            };
            (frame, pose) = (&link.parent, link.at(stamp) * pose);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::{Header, Time, TransformStamped};

    #[test]
    fn a_pose_is_interpolated_to_a_stamp_and_an_earlier_stamp_starts_afresh() {
        let mut tf = Transforms::default();
        let send = |tf: &mut Transforms, stamp: i64, x: f64| {
            let header = Header {
                stamp: Time::from_nanos(stamp),
                frame_id: "odom".to_owned(),
            };
            let pose = Isometry3::translation(x, 0.0, 0.0);
            tf.insert(&TfMessage {
                transforms: vec![TransformStamped::new(header, "base", &pose)],
            });
        };
        let x_at =
            |tf: &Transforms, stamp| tf.between_at("base", "odom", stamp).unwrap().translation.x;
        (0..100).for_each(|step| send(&mut tf, 10 * step, step as f64));
        let oldest = (100 - HISTORY) as f64;
        assert_eq!(
            [905, i64::MAX, i64::MIN].map(|at| x_at(&tf, at)),
            [90.5, 99.0, oldest]
        );
        send(&mut tf, 0, -1.0);
        assert_eq!(x_at(&tf, 905), -1.0);
    }
}

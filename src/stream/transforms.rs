//! TF: the latest pose of each frame in its parent.

use std::collections::BTreeMap;

use nalgebra::Isometry3;

use super::{Input, Role, Topic};
use crate::messages::TfMessage;

/// Where a node also publishes the frames that it makes.
pub(crate) const TF_STATIC: Topic = Topic::of::<TfMessage>("/tf_static");
const TF: Topic = Topic::of::<TfMessage>("/tf");

/// Further frames are ignored, so that ever new names cannot fill the memory.
const MAX_FRAMES: usize = 4096;
const MAX_NAME: usize = 256;
/// A longer chain of parents is a loop.
const MAX_DEPTH: usize = 256;

/// Time is ignored: it is asked only about frames that are bolted together.
#[derive(Clone, Default)]
pub(crate) struct Transforms(BTreeMap<String, (String, Isometry3<f64>)>);

impl Transforms {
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
                self.0.insert(child.to_owned(), (parent.to_owned(), pose));
            }
        }
    }

    /// What takes points from the frame `source` to the frame `target`, if the two are connected.
    pub(crate) fn between(&self, source: &str, target: &str) -> Option<Isometry3<f64>> {
        let (source, target) = (self.in_root(source)?, self.in_root(target)?);
        (source.0 == target.0).then(|| target.1.inv_mul(&source.1))
    }

    /// Each child of `frame`, and its pose in that.
    pub(crate) fn children<'a>(
        &'a self,
        frame: &'a str,
    ) -> impl Iterator<Item = (&'a str, Isometry3<f64>)> {
        let children = self
            .0
            .iter()
            .filter(move |(_, (parent, _))| parent == frame);
        children.map(|(child, (_, pose))| (child.as_str(), *pose))
    }

    fn in_root<'a>(&'a self, mut frame: &'a str) -> Option<(&'a str, Isometry3<f64>)> {
        let mut pose = Isometry3::identity();
        for _ in 0..MAX_DEPTH {
            let Some((parent, step)) = self.0.get(frame) else {
                return (!frame.is_empty()).then_some((frame, pose));
            };
            (frame, pose) = (parent, step * pose);
        }
        None
    }
}

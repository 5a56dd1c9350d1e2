//! What the node logs once, and not with every frame.

use std::ops::RangeInclusive;

use crate::camera::Rig;
use crate::stereo::StereoFrame;

#[derive(Default)]
pub(super) struct Log {
    /// The geometry and search that were last logged.
    pub(super) announced: Option<(Rig, RangeInclusive<i32>)>,
    /// The remarks on upstream's parameters that have been logged.
    remarked: Vec<String>,
}

impl Log {
    pub(super) fn remark(&mut self, remarks: &[String]) {
        for remark in remarks {
            if !self.remarked.contains(remark) {
                tracing::warn!("{remark}");
                self.remarked.push(remark.clone());
            }
        }
    }

    /// Logs what the rig can measure, whenever that changes.
    pub(super) fn announce(&mut self, frame: &StereoFrame) {
        let current = frame.rig.map(|rig| (rig, frame.searched.clone()));
        if let Some((rig, searched)) = current.as_ref().filter(|_| current != self.announced) {
            let [near, far] = [searched.end(), searched.start()].map(|&d| rig.depth(d.into()));
            let far = if far.is_finite() {
                format!("{far:.2} m")
            } else {
                "infinity".to_owned()
            };
            let kind = if rig.vertical {
                "vertical"
            } else {
                "horizontal"
            };
            tracing::info!(
                "{kind} rig at {}: baseline {:.4} m, focal length {:.1} px; measurable range \
                 {near:.2} m to {far}",
                frame.size,
                rig.baseline,
                rig.focal()
            );
        }
        self.announced = current;
    }
}

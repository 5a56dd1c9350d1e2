//! The presets, a row each.

use super::confidence::Scale;
use crate::image::Size;
use crate::params::choice;

choice! {
    /// A trade between time and accuracy.
    pub enum Preset {
        /// Tries every second disparity, and has the smallest network.
        Fast = "fast",
        /// Tries every disparity.
        Balanced = "balanced",
        /// Matches both images, and has the largest network.
        Accurate = "accurate",
    }
}

impl Preset {
    pub(super) fn row(self) -> &'static Row {
        match self {
            Self::Fast => &FAST,
            Self::Balanced => &BALANCED,
            Self::Accurate => &ACCURATE,
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Row {
    /// Pixels between the disparities that are tried.
    pub(super) step: usize,
    /// How many neighbouring columns and rows share one pair of paths.
    pub(super) share: Size,
    /// Whether the right image has a pass of its own.
    pub(super) both_views: bool,
    /// How its network's scores read.
    pub(super) scale: Scale,
}

const FAST: Row = Row {
    step: 2,
    share: Size::new(2, 2),
    both_views: false,
    scale: Scale::network(0.33, 2.25),
};
const BALANCED: Row = Row {
    step: 1,
    share: Size::new(1, 2),
    both_views: false,
    scale: Scale::network(0.16, 2.12),
};
const ACCURATE: Row = Row {
    step: 1,
    share: Size::new(1, 1),
    both_views: true,
    scale: Scale::network(0.23, 2.3),
};

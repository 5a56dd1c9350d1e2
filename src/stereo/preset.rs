//! The presets, a row each.

use super::confidence::{LocalTerms, Model, RegionTerms};
use crate::params::choice;

choice! {
    /// A trade between time and accuracy.
    pub enum Preset {
        /// Matches every second pixel of every second row, and follows edges back to full size.
        Fast = "fast",
        /// Matches every pixel of the left image.
        Balanced = "balanced",
        /// Matches every pixel of both images.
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
    /// Pixels between the points that are matched.
    pub(super) stride: usize,
    /// How many neighbouring lines share one pair of paths.
    pub(super) share: usize,
    /// Rows are cut into pieces of at most this many points. A path's steps cannot overlap, so on a
    /// large GPU the longest path sets the time.
    pub(super) longest_piece: usize,
    /// Whether the right image has a pass of its own.
    pub(super) both_views: bool,
    /// The highest matching cost. A cap limits the harm of occlusions, and takes time.
    pub(super) cost_cap: i32,
    // The defaults of the parameters of these names.
    pub(super) sgm_p1: i32,
    pub(super) sgm_p1_ground: i32,
    pub(super) disp12_max_diff: i32,
    pub(super) min_margin: i32,
    pub(super) speckle_range: i32,
    pub(super) median_passes: usize,
    pub(super) model: Model,
}

#[rustfmt::skip]
const FAST: Row = Row {
    stride: 2, share: 1, longest_piece: 224, both_views: false, cost_cap: 32,
    sgm_p1: 18, sgm_p1_ground: 6, disp12_max_diff: 2, min_margin: 4, speckle_range: 3, median_passes: 1,
    model: Model {
        local: LocalTerms {
            support: 790, conflict: -113, margin: -388, likeness: 31,
            roughness: -71, own_margin: 237, outside_view: 138, bias: 22247,
        },
        regional: RegionTerms {
            inner_out_of_range: -27, inner_holes: 108, inner_weakness: -1,
            outer_out_of_range: -659, outer_holes: -585, outer_weakness: 6,
        },
    },
};

#[rustfmt::skip]
pub(super) const BALANCED: Row = Row {
    stride: 1, share: 2, longest_piece: 448, both_views: false, cost_cap: 32,
    sgm_p1: 24, sgm_p1_ground: 8, disp12_max_diff: 1, min_margin: 4, speckle_range: 2, median_passes: 1,
    model: Model {
        local: LocalTerms {
            support: 605, conflict: -131, margin: -385, likeness: 41,
            roughness: -80, own_margin: 134, outside_view: 139, bias: 27922,
        },
        regional: RegionTerms {
            inner_out_of_range: -56, inner_holes: 355, inner_weakness: -38,
            outer_out_of_range: -350, outer_holes: -962, outer_weakness: 157,
        },
    },
};

#[rustfmt::skip]
const ACCURATE: Row = Row {
    stride: 1, share: 1, longest_piece: usize::MAX, both_views: true, cost_cap: 14,
    sgm_p1: 22, sgm_p1_ground: 8, disp12_max_diff: 1, min_margin: 0, speckle_range: 2, median_passes: 2,
    model: Model {
        local: LocalTerms {
            support: 702, conflict: -74, margin: -330, likeness: 43,
            roughness: -73, own_margin: 147, outside_view: 203, bias: 13570,
        },
        regional: RegionTerms {
            inner_out_of_range: -108, inner_holes: 381, inner_weakness: 14,
            outer_out_of_range: -194, outer_holes: -898, outer_weakness: 6,
        },
    },
};

/// Block matching takes every pixel, and the defaults of whichever preset is set.
#[rustfmt::skip]
pub(super) const ZNCC: Row = Row {
    stride: 1, both_views: false,
    model: Model {
        local: LocalTerms {
            support: 292, conflict: -271, margin: -98, likeness: 234,
            roughness: -73, own_margin: -98, outside_view: 156, bias: 11300,
        },
        regional: RegionTerms {
            inner_out_of_range: -168, inner_holes: 181, inner_weakness: -76,
            outer_out_of_range: -239, outer_holes: -762, outer_weakness: 146,
        },
    },
    ..BALANCED
};

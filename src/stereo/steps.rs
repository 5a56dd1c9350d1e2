//! What the stages hand to each other, for pictures and tests.

use super::winner::{index_of, strength_of};
use crate::gpu::kernel_struct;
use crate::image::Image;

/// A frame's planes, on the matching grid. `kernels/stereo` gives their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Steps {
    pub(super) guide: Image<i16>,
    pub(super) winners: Image<u32>,
    pub(super) right_view: Image<u32>,
    pub(super) checked: Image<i16>,
    pub(super) evidence: Image<i16>,
    pub(super) kept: Image<i16>,
    pub(super) filled: Image<i16>,
    pub(super) reasons: Image<i16>,
    pub(super) smooth: Image<i16>,
    pub(super) region_features: Image<RegionFeatures>,
    pub(super) disparities: Image<u16>,
    pub(super) confidences: Image<u8>,
    pub(super) statuses: Image<u8>,
}

kernel_struct! {
    /// See `kernels/stereo/score_regions.cl`.
    pub(super) struct RegionFeatures {
        pub(super) nearer: u8,
        pub(super) further: u8,
        pub(super) holes: u8,
        pub(super) weakness: u8,
        pub(super) blankness: u8,
        pub(super) repetition: u8,
        pub(super) padding: u16,
    }
}

kernel_struct! {
    /// A region's share of the confidence, and the status that would explain a low one.
    pub(super) struct RegionScore {
        pub(super) log_odds: i32,
        pub(super) cause: i32,
    }
}

impl Steps {
    /// The grey image and the disparities after each stage, upright, at the size that was matched.
    /// The `range` of disparities spans 1 to 255, and 0 is none.
    pub(crate) fn pictures(&self, range: i32, vertical: bool) -> [(&'static str, Image<u8>); 7] {
        let scaled = |index: i32| u8::from(index >= 0) * (1 + index * 254 / (range - 1)) as u8;
        let of_indices = |indices: &Image<i16>| indices.map(|index| scaled(index.into()));
        let if_any = |word| u8::from(strength_of(word) > 0) * scaled(index_of(word));
        let pictures = [
            ("grey", self.guide.map(|grey| grey as u8)),
            ("raw_left", self.winners.map(|word| scaled(index_of(word)))),
            ("raw_right", self.right_view.map(if_any)),
            ("checked", of_indices(&self.checked)),
            ("despeckled", of_indices(&self.kept)),
            ("filled", of_indices(&self.filled)),
            ("smoothed", of_indices(&self.smooth)),
        ];
        pictures.map(|(name, picture)| match vertical {
            true => (name, picture.transposed()),
            false => (name, picture),
        })
    }
}

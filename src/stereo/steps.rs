//! What the stages hand to each other, for pictures and tests.

use super::PixelStatus;
use super::constants::NO_DISPARITY;
use super::winner::{index_of, strength_of};
use crate::gpu::kernel_struct;
use crate::image::Image;

/// A frame's planes, on the matching grid. `kernels/stereo` gives their values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Steps {
    /// Pixels of disparity from one index to the next.
    pub(super) step: i32,
    pub(super) guide: Image<i16>,
    pub(super) winners: Image<u32>,
    pub(super) right_view: Image<u32>,
    pub(super) checked: Image<i16>,
    /// Only ZNCC has this.
    pub(super) evidence: Image<i16>,
    pub(super) kept: Image<i16>,
    pub(super) filled: Image<i16>,
    pub(super) region_features: Image<RegionFeatures>,
    /// One for each pixel, upright.
    pub(super) estimates: Image<u32>,
}

kernel_struct! {
    /// See `kernels/stereo/common.cl`.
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

/// What is found out about a pixel. Planes hold it in a word: see `kernels/stereo/common.cl`.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// In sixteenths from the start of the range, or `NO_DISPARITY`.
    pub(super) disparity: i32,
    pub(super) score: i32,
    /// Why it is not measured.
    pub(super) reason: PixelStatus,
    /// The likely cause of a low score.
    pub(super) cause: PixelStatus,
}

impl From<Estimate> for u32 {
    fn from(e: Estimate) -> Self {
        (e.disparity | e.score << 16 | (e.reason as i32) << 24 | (e.cause as i32) << 28) as u32
    }
}

impl From<u32> for Estimate {
    fn from(word: u32) -> Self {
        Self {
            disparity: word as i32 & 0xffff,
            score: word as i32 >> 16 & 255,
            reason: PixelStatus::ALL[word as usize >> 24 & 15],
            cause: PixelStatus::ALL[word as usize >> 28],
        }
    }
}

impl Steps {
    /// Five planes of 16 bits, and then the regions' features.
    #[cfg(feature = "training")]
    pub(super) fn matches(&self) -> Vec<u8> {
        let winners = self.winners.map(|word| index_of(word) as i16);
        let right_view = self
            .right_view
            .map(|word| if word == 0 { -1 } else { index_of(word) as i16 });
        let margins = self.winners.map(|word| strength_of(word) as i16);
        let planes = [&winners, &right_view, &self.kept, &self.filled, &margins];
        let mut bytes = planes
            .map(|plane| bytemuck::cast_slice(plane.pixels()))
            .concat();
        bytes.extend_from_slice(bytemuck::cast_slice(self.region_features.pixels()));
        bytes
    }

    /// The grey image and the disparities after each stage, upright, at the size that was matched.
    /// The `span` of disparities goes from 1 to 255, and 0 is none.
    pub(crate) fn pictures(&self, span: i32, vertical: bool) -> [(&'static str, Image<u8>); 7] {
        let scaled =
            |index: i32| u8::from(index >= 0) * (1 + self.step * index * 254 / (span - 1)) as u8;
        let of_indices = |indices: &Image<i16>| indices.map(|index| scaled(index.into()));
        let refined = |word: u32| match Estimate::from(word).disparity {
            NO_DISPARITY => 0,
            sixteenths => (1 + sixteenths * 254 / (16 * (span - 1))) as u8,
        };
        let if_any = |word| u8::from(strength_of(word) > 0) * scaled(index_of(word));
        let upright = |picture: Image<u8>| {
            if vertical {
                picture.transposed()
            } else {
                picture
            }
        };
        [
            ("grey", upright(self.guide.map(|grey| grey as u8))),
            (
                "raw_left",
                upright(self.winners.map(|word| scaled(index_of(word)))),
            ),
            ("raw_right", upright(self.right_view.map(if_any))),
            ("checked", upright(of_indices(&self.checked))),
            ("despeckled", upright(of_indices(&self.kept))),
            ("filled", upright(of_indices(&self.filled))),
            ("smoothed", self.estimates.map(refined)),
        ]
    }
}

//! How the planes hold winners and rejected points, as in `kernels/stereo/common.cl`.

use super::PixelStatus;
use super::constants::{INDEX_BITS, VOID};
use crate::image::Image;

/// The winners of the left view, and those of the right.
pub(super) type Views = [Image<u32>; 2];

pub(super) fn winner(strength: i32, index: i32) -> u32 {
    (strength << INDEX_BITS | index) as u32
}

pub(super) fn index_of(word: u32) -> i32 {
    word as i32 & ((1 << INDEX_BITS) - 1)
}

pub(super) fn strength_of(word: u32) -> i32 {
    word as i32 >> INDEX_BITS
}

pub(super) fn rejected(reason: PixelStatus) -> i16 {
    VOID as i16 - reason as i16
}

//! Counts the pixels of each status.

use crate::image::Image;
use crate::stereo::StatusCounts;

pub(super) fn count_status(status: &Image<u8>) -> StatusCounts {
    let mut counts = StatusCounts::default();
    for &code in status.pixels() {
        counts.0[usize::from(code).min(StatusCounts::BINS - 1)] += 1;
    }
    counts
}

//! Notices that two cameras stamp by different clocks.
//!
//! Images that keep arriving together were most likely taken together. If their stamps are far
//! apart, those that pair by stamp are of different moments.

use std::collections::VecDeque;
use std::time::Duration;

/// How many images of each side are kept: two seconds of a usual camera.
const HISTORY: usize = 64;
/// How many of the latest arrivals must agree, where there are as many.
const AGREEING: usize = 4;
/// Images that arrive within this time, and within a fifth of the period, arrive together.
const TOGETHER: Duration = Duration::from_millis(10);
/// No camera is late by more nanoseconds than this without its images being late too.
const FAR: u64 = 40_000_000;

/// Each side's latest stamps, and when they came.
#[derive(Default)]
pub(super) struct Arrivals([VecDeque<(i64, Duration)>; 2]);

impl Arrivals {
    pub(super) fn push(&mut self, side: usize, stamp: i64, came: Duration) {
        let own = &mut self.0[side];
        if own.back().is_some_and(|&(last, _)| stamp < last) {
            own.clear();
        }
        own.drain(..own.len().saturating_sub(HISTORY - 1));
        own.push_back((stamp, came));
    }

    /// By how many nanoseconds the right stamps are ahead, if images that arrive together are
    /// stamped far apart.
    pub(super) fn clock_offset(&self, period: u64) -> Option<i64> {
        let ([left, right], together) = (&self.0, TOGETHER.min(Duration::from_nanos(period / 5)));
        // In a burst, an image has several neighbours, and none is evidence.
        let beside = |side: &VecDeque<(i64, Duration)>, came: Duration| {
            let mut near = side
                .iter()
                .filter(|(_, other)| other.abs_diff(came) <= together);
            near.next().filter(|_| near.next().is_none()).copied()
        };
        let offsets = left
            .iter()
            .rev()
            .take(HISTORY - AGREEING)
            .filter_map(|&(stamp, came)| {
                let (other, came) = beside(right, came)?;
                beside(left, came).map(|_| other.saturating_sub(stamp))
            });
        let offsets = Vec::from_iter(offsets.take(AGREEING));
        // One coincidence among many images is none.
        let needed = (left.len().min(right.len()) / 4).clamp(1, AGREEING);
        let offset = *offsets.first().filter(|_| offsets.len() >= needed)?;
        let agree = offsets
            .iter()
            .all(|other| other.abs_diff(offset) <= period / 4);
        (agree && offset.unsigned_abs() > FAR.min(period / 5 * 3)).then_some(offset)
    }
}

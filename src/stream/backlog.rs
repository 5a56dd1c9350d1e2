//! Which waiting frames are still worth processing while a bag is played.
//!
//! A robot wants the newest frame. Someone who plays a bag wants every one that the device can
//! sustain, also of those that gathered while its kernels were built.

use std::collections::VecDeque;
use std::time::Duration;

/// The most that waiting frames may take, in bytes.
pub(super) const MAX_BYTES: usize = 512 << 20;
/// How far a device that is too slow for the bag may lag behind it.
const MAX_LAG: Duration = Duration::from_secs(1);
/// How many frames' times give the typical one.
const HISTORY: usize = 9;

#[derive(Default)]
pub(super) struct Backlog {
    taken_at: Option<Duration>,
    times: VecDeque<Duration>,
}

impl Backlog {
    /// The worker is free. Of the frames that have waited since `arrivals`, the oldest first, says
    /// how many to drop: none while it is catching up.
    pub(super) fn overdue(&mut self, arrivals: &[Duration], now: Duration) -> usize {
        if let Some(taken_at) = self.taken_at.take() {
            self.times
                .drain(..self.times.len().saturating_sub(HISTORY - 1));
            self.times.push_back(now - taken_at);
        }
        let mut times = Vec::from_iter(self.times.iter().copied());
        times.sort_unstable();
        let (Some(&oldest), HISTORY) = (arrivals.first(), times.len()) else {
            return 0;
        };
        if times[HISTORY / 2] * (arrivals.len() as u32 - 1) <= now - oldest {
            return 0;
        }
        let late = arrivals.partition_point(|arrival| *arrival + MAX_LAG < now);
        late.min(arrivals.len() - 1)
    }

    /// The worker has taken a frame.
    pub(super) fn begin(&mut self, now: Duration) {
        self.taken_at = Some(now);
    }
}

//! `max_rate`.

#[derive(Default)]
pub(super) struct Throttle {
    /// The stamp of the last frame that was let through, and from when the next may be.
    last: Option<(i64, i64)>,
}

impl Throttle {
    /// A frame may come a twentieth of the period early, so that jitter does not lose every other
    /// one. The next is then due no earlier.
    pub(super) fn admits(&mut self, stamp: i64, max_rate: f64) -> bool {
        if max_rate == 0.0 {
            return true;
        }
        let period = (1e9 / max_rate) as i64;
        // Stamps that jump back or stand still measure no rate.
        let due = self
            .last
            .filter(|&(last, _)| stamp > last)
            .map_or(stamp, |(_, due)| due);
        let is_due = stamp >= due.saturating_sub(period / 20);
        if is_due {
            self.last = Some((stamp, due.max(stamp).saturating_add(period)));
        }
        is_due
    }
}

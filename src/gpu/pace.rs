//! How much work may go to the device at once.
//!
//! A Mali's driver kills a job after 500 ms, and other drivers after a few seconds. Work is
//! counted in instructions, as each launch estimates them, to within a factor of about three.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// What a submission should take. The rest of the 500 ms is for the estimates' error.
const TARGET: Duration = Duration::from_millis(100);
/// Instructions a second: half of what one core of a Mali-G52 is estimated to do.
const SLOWEST_UNIT: f64 = 2e9;

pub(super) struct Pace {
    /// For a device of which nothing is known but its size.
    least: u64,
    budget: AtomicU64,
}

impl Pace {
    pub(super) fn of(compute_units: usize) -> Self {
        Self::from((compute_units.max(1) as f64 * SLOWEST_UNIT * TARGET.as_secs_f64()) as u64)
    }

    pub(super) fn unlimited() -> Self {
        Self::from(u64::MAX)
    }

    fn from(least: u64) -> Self {
        let budget = AtomicU64::new(least);
        Self { least, budget }
    }

    /// The instructions of one submission.
    pub(super) fn budget(&self) -> u64 {
        self.budget.load(Ordering::Relaxed)
    }

    /// Learns from a frame. A small one says little of how a large one would go.
    pub(super) fn observe(&self, instructions: u64, time: Duration) {
        let share = TARGET.div_duration_f64(time).min(2.0);
        let budget = (instructions as f64 * share) as u64;
        self.budget.store(budget.max(self.least), Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_follows_the_last_frame_within_bounds() {
        let pace = Pace::of(1);
        let after = |instructions, ms| {
            pace.observe(instructions, Duration::from_millis(ms));
            pace.budget()
        };
        let unknown = pace.budget();
        assert_eq!(after(8_000_000_000, 400), 2_000_000_000);
        assert_eq!(after(8_000_000_000, 0), 16_000_000_000);
        assert_eq!(after(8_000_000_000, 60_000), unknown);
    }
}

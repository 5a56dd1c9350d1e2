//! Pairs two cameras' images by stamp.
//!
//! Two images pair when each is the other's nearest. Knowing the cameras' periods tells that no
//! nearer one can come, so approximate pairing seldom has to wait for the next frame.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Received;
use super::clocks::Arrivals;
use crate::params::{Rules, parameters};

/// How many stamps of each side are kept, to measure period and skew.
const HISTORY: usize = 16;
/// The skew that is taken for a best fit until the period is known, in nanoseconds.
pub(super) const FIRST_FIT: u64 = 10_000_000;

parameters! {
    /// How left and right images are paired.
    pub(crate) struct PairingSettings {
        /// Pairs the images whose stamps are nearest, where the default needs them equal.
        approximate_sync: bool = false;
        /// With `approximate_sync`, the most that a pair's stamps may differ; 0 is no limit.
        approximate_sync_tolerance_seconds: f64 = 0.0, 0.0..=3600.0;
        /// How many images of each side may wait for their partner, as while that is sent again.
        queue_size: usize = 16, 1..=1000;
        /// Takes at most this many frames a second, by their stamps; 0 takes all.
        max_rate: f64 = 0.0, 0.0..=1000.0;
        /// The inputs come from a bag that is being played, as under `replay.launch.py`: frames wait
        /// for as long as the device is catching up, and a pause is no fault.
        playback: bool = false, start_only;
    }
}

impl Rules for PairingSettings {}

impl PairingSettings {
    /// The most that a pair's stamps may differ, in nanoseconds, if there is a limit.
    pub(super) fn tolerance(&self) -> Option<u64> {
        let tolerance = (self.approximate_sync_tolerance_seconds * 1e9).round() as u64;
        match self.approximate_sync {
            false => Some(0),
            true => (tolerance > 0).then_some(tolerance),
        }
    }

    /// How far from a frame's stamps that of an optional message may lie, in nanoseconds.
    pub(super) fn slack(&self) -> u64 {
        self.tolerance().unwrap_or(FIRST_FIT).min(FIRST_FIT)
    }
}

#[derive(Default)]
struct Side {
    queue: VecDeque<Arc<Received>>,
    /// The latest stamps, in order, paired or not.
    stamps: VecDeque<i64>,
}

impl Side {
    fn intervals(&self) -> impl Iterator<Item = u64> {
        let neighbours = self.stamps.iter().zip(self.stamps.iter().skip(1));
        neighbours.map(|(a, b)| a.abs_diff(*b))
    }

    /// The median recent interval.
    fn period(&self) -> Option<u64> {
        median(self.intervals())
    }

    /// The place in the queue of the image nearest to `stamp`; of equals, the later.
    fn nearest(&self, stamp: i64) -> Option<usize> {
        let distance = |&place: &usize| self.queue[place].stamp().abs_diff(stamp);
        (0..self.queue.len()).rev().min_by_key(distance)
    }
}

#[derive(Default)]
pub(super) struct Pairer {
    sides: [Side; 2],
    arrivals: Arrivals,
    /// Images given up so far.
    pub(super) unpaired: u64,
}

impl Pairer {
    pub(super) fn push(&mut self, side: usize, image: Arc<Received>, settings: &PairingSettings) {
        self.arrivals.push(side, image.stamp(), image.came);
        let Side { queue, stamps } = &mut self.sides[side];
        let before = queue.len();
        // The other side is left alone: it may be through the same jump already.
        if stamps.back().is_some_and(|&last| image.stamp() < last) {
            queue.clear();
            stamps.clear();
        }
        stamps.drain(..stamps.len().saturating_sub(HISTORY - 1));
        stamps.push_back(image.stamp());
        queue.drain(..queue.len().saturating_sub(settings.queue_size - 1));
        self.unpaired += (before - queue.len()) as u64;
        queue.push_back(image);
    }

    /// The oldest pair. Images that came before it are given up.
    pub(super) fn pop(&mut self, settings: &PairingSettings) -> Option<[Arc<Received>; 2]> {
        let places = (0..self.sides[0].queue.len()).find_map(|left| self.fit(left, settings))?;
        self.unpaired += (places[0] + places[1]) as u64;
        let [left, right] =
            [0, 1].map(|side| self.sides[side].queue.drain(..=places[side]).next_back());
        Some([left?, right?])
    }

    /// The places of the left image at `left` and its partner, if that is settled.
    fn fit(&self, left: usize, settings: &PairingSettings) -> Option<[usize; 2]> {
        let places = [
            left,
            self.sides[1].nearest(self.sides[0].queue[left].stamp())?,
        ];
        let stamps = [0, 1].map(|side| self.sides[side].queue[places[side]].stamp());
        let skew = stamps[0].abs_diff(stamps[1]);
        let tolerance = settings.tolerance();
        if self.sides[0].nearest(stamps[1]) != Some(left) || tolerance.is_some_and(|t| skew > t) {
            return None;
        }
        // Well over half a period apart, each has lost its true partner.
        if self.period().is_some_and(|period| skew > period / 5 * 3) {
            return None;
        }
        // Only the successor of the earlier image could fit better.
        let earlier = usize::from(stamps[1] < stamps[0]);
        let side = &self.sides[earlier];
        let unbeatable = side.period().map(|period| period / 2).or(tolerance);
        let settled =
            places[earlier] + 1 < side.queue.len() || skew <= unbeatable.unwrap_or(FIRST_FIT);
        settled.then_some(places)
    }

    fn period(&self) -> Option<u64> {
        self.sides.iter().filter_map(Side::period).min()
    }

    /// See [`Arrivals::clock_offset`].
    pub(super) fn clock_offset(&self) -> Option<i64> {
        self.arrivals.clock_offset(self.period()?)
    }

    /// Gives up the images that wait.
    pub(super) fn clear(&mut self) {
        for side in &mut self.sides {
            self.unpaired += side.queue.drain(..).count() as u64;
        }
    }

    /// Whether an image of each side waits.
    pub(super) fn is_stuck(&self) -> bool {
        self.sides.iter().all(|side| !side.queue.is_empty())
    }

    /// The median distance from a recent left stamp to the nearest right one, in nanoseconds.
    pub(super) fn skew(&self) -> Option<u64> {
        let [left, right] = &self.sides;
        let nearest = |stamp: &i64| right.stamps.iter().map(|s| s.abs_diff(*stamp)).min();
        median(left.stamps.iter().filter_map(nearest))
    }

    /// A side's latest stamps.
    pub(super) fn stamps(&self, side: usize) -> &VecDeque<i64> {
        &self.sides[side].stamps
    }

    /// Whether the stamps are `skew` apart only because images are missing. Two cameras' nearest
    /// images are at most half a period apart, and come at even intervals.
    pub(super) fn has_gaps(&self, skew: u64) -> bool {
        let [left, right] = self.sides.each_ref().map(|side| &side.stamps);
        let overlap = left.front() <= right.back() && right.front() <= left.back();
        let intervals = Vec::from_iter(self.sides.iter().flat_map(Side::intervals));
        let Some(&shortest) = intervals.iter().filter(|interval| **interval > 0).min() else {
            return false;
        };
        let long = intervals.iter().filter(|i| **i > shortest / 5 * 7).count();
        overlap && (skew > shortest / 5 * 3 || skew > shortest / 10 && 3 * long >= intervals.len())
    }

    /// Whether the last few images of a side all had one stamp.
    pub(super) fn stamps_stand_still(&self) -> bool {
        let still =
            |side: &Side| side.stamps.len() == HISTORY && side.stamps.front() == side.stamps.back();
        self.sides.iter().any(still)
    }
}

/// Of two middle values, the lower.
fn median(values: impl Iterator<Item = u64>) -> Option<u64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).copied()
}

//! The order in which a replay plays its messages: by their stamps, whenever they were recorded.
//!
//! The first input, as the left camera, leads, in the order of its recording. Any other message is
//! played with the leading one whose stamp is nearest to its own. So a pair comes together even if
//! the recorder stalled or took one camera late, and stamps that jump back need no special care.

use std::collections::HashMap;

use crate::bag::Entry;

/// A message with its stamp, if it has a header.
pub(super) type Stamped = Entry<Option<i64>>;

/// Stamps that are further apart than this many nanoseconds are taken for different clocks'.
const SAME_CLOCK: u64 = 1_000_000_000;

/// A message, and when it is played, on the clock of the recording.
pub(super) struct Cue {
    pub(super) entry: Stamped,
    pub(super) due: u64,
}

/// Orders `entries`, which come in order of time. The topic `lead` leads.
pub(super) fn schedule(entries: Vec<Stamped>, lead: &str) -> Vec<Cue> {
    let leading = entries
        .iter()
        .enumerate()
        .filter(|(_, e)| &*e.topic == lead);
    let leading = leading.filter_map(|(place, entry)| Some((entry.label?, entry.time, place)));
    let mut leaders: Vec<Leader> = leading.collect();
    leaders.sort_unstable();

    let mut last_stamps = HashMap::new();
    let mut keyed = Vec::with_capacity(entries.len());
    for (place, entry) in entries.into_iter().enumerate() {
        // A stamp that is only repeated says nothing of when the message applies.
        let is_new = last_stamps.insert(entry.topic.clone(), entry.label) != Some(entry.label);
        let leads = &*entry.topic == lead;
        let leader = match entry.label {
            Some(stamp) if leads => Some((stamp, entry.time, place)),
            Some(stamp) if is_new => nearest(&leaders, stamp, entry.time),
            _ => None,
        };
        // Of equal stamps, the leader is last, so that its frame finds its calibration there.
        let key = match leader {
            Some((_, time, place)) => (time, Some((place, entry.label, leads))),
            None => (entry.time, None),
        };
        keyed.push((key, entry));
    }
    keyed.sort_by_key(|(key, _)| *key);
    let cues = keyed
        .into_iter()
        .map(|((due, _), entry)| Cue { entry, due });
    cues.collect()
}

/// A leading message's stamp, time, and place in the recording.
type Leader = (i64, u64, usize);

/// Of the sorted `leaders` whose stamp is nearest to `stamp`, the one recorded nearest to `time`.
/// There are several where a bag holds laps of another.
fn nearest(leaders: &[Leader], stamp: i64, time: u64) -> Option<Leader> {
    fn around(leaders: &[Leader], place: usize) -> impl Iterator<Item = Leader> {
        leaders[place.saturating_sub(1)..].iter().copied().take(2)
    }
    let place = leaders.partition_point(|leader| leader.0 < stamp);
    let (closest, ..) = around(leaders, place).min_by_key(|leader| leader.0.abs_diff(stamp))?;
    let place = leaders.partition_point(|leader| (leader.0, leader.1) < (closest, time));
    let laps = around(leaders, place).filter(|leader| leader.0 == closest);
    laps.min_by_key(|leader| leader.1.abs_diff(time))
        .filter(|_| closest.abs_diff(stamp) <= SAME_CLOCK)
}

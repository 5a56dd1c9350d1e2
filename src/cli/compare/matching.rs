//! Which message of one bag stands for which of the other.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::grid;
use crate::bag::Entry;
use crate::messages::{Header, Message, Time};

/// What identifies a message: its stamp, or else a digest of its bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Stamp(i64),
    Digest(u64),
}

pub(super) type Keyed = Entry<Key>;

impl Key {
    pub(super) fn of(type_name: &str, cdr: &[u8]) -> Self {
        let header = grid::TYPES
            .contains(&type_name)
            .then(|| Header::from_cdr(cdr));
        if let Some(Ok(header)) = header {
            return Self::Stamp(header.stamp.nanos());
        }
        let mut hasher = DefaultHasher::new();
        content(cdr).hash(&mut hasher);
        Self::Digest(hasher.finish())
    }
}

/// A message's byte order and fields, without the padding that some middleware adds at the end and
/// counts in the encapsulation header.
pub(super) fn content(cdr: &[u8]) -> [&[u8]; 2] {
    let [0, _, _, _, body @ ..] = cdr else {
        return [&[], cdr];
    };
    let end = body.iter().rposition(|byte| *byte != 0);
    [&cdr[..2], &body[..end.map_or(0, |last| last + 1)]]
}

/// Shows a message's stamp, or else when it was recorded.
pub(super) struct Moment<'a>(pub(super) &'a Keyed);

impl fmt::Display for Moment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Time::from_nanos(match self.0.label {
            Key::Stamp(stamp) => stamp,
            Key::Digest(_) => self.0.time as i64,
        })
        .fmt(f)
    }
}

/// One topic's messages.
#[derive(Default)]
pub(super) struct Matching<'a> {
    pub(super) pairs: Vec<[&'a Keyed; 2]>,
    /// Those that only A has, and those that only B has.
    pub(super) unmatched: [Vec<&'a Keyed>; 2],
    /// Whether the messages without a stamp that both have come in another order.
    pub(super) is_reordered: bool,
}

impl<'a> Matching<'a> {
    /// A key that repeats, as a looping source's stamps do, is matched in order.
    pub(super) fn new([a, b]: &[Vec<&'a Keyed>; 2]) -> Self {
        let mut places = HashMap::<Key, VecDeque<usize>>::new();
        for (place, entry) in b.iter().enumerate() {
            places.entry(entry.label).or_default().push_back(place);
        }
        let (mut matching, mut unstamped) = (Self::default(), Vec::new());
        for &entry in a {
            match places.get_mut(&entry.label).and_then(VecDeque::pop_front) {
                Some(place) => {
                    matching.pairs.push([entry, b[place]]);
                    unstamped.extend(matches!(entry.label, Key::Digest(_)).then_some(place));
                }
                None => matching.unmatched[0].push(entry),
            }
        }
        let mut left = Vec::from_iter(places.into_values().flatten());
        left.sort_unstable();
        matching.unmatched[1] = left.into_iter().map(|place| b[place]).collect();
        // Where one bag lacks some, repeated messages may be matched across the gap.
        let is_whole = matching.unmatched.iter().all(Vec::is_empty);
        matching.is_reordered = is_whole && !unstamped.is_sorted();
        matching
    }
}

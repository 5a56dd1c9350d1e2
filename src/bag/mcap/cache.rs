//! Messages that were decoded with their block, and are not due yet.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::bag::Place;

/// The most that is held, in bytes, beside the message that is due.
const CAPACITY: usize = 32 << 20;
/// What holding a message takes beside its bytes.
const OVERHEAD: usize = 64;

/// The order of reading is known, so when the cache is full, the message that is due last goes.
#[derive(Default)]
pub(super) struct Cache {
    /// For each message that is to be read, how many reads are left from it on.
    remaining: HashMap<Place, usize>,
    /// By that number.
    held: BTreeMap<usize, Vec<u8>>,
    bytes: usize,
}

impl Cache {
    /// Takes the first message of `queue`, if it is held. A queue that does not continue the last
    /// one starts the cache afresh.
    pub(super) fn take(&mut self, queue: &VecDeque<Place>) -> Option<Vec<u8>> {
        if self.remaining.get(&queue[0]) != Some(&queue.len()) {
            *self = Self::default();
            self.remaining = queue.iter().rev().copied().zip(1..).collect();
        }
        let cdr = self.held.remove(&queue.len())?;
        self.bytes -= cdr.len() + OVERHEAD;
        self.remaining.remove(&queue[0]);
        Some(cdr)
    }

    /// Holds a message if it is to be read, and is due soon enough.
    pub(super) fn offer(&mut self, place: Place, cdr: &[u8]) {
        let Some(&remaining) = self.remaining.get(&place) else {
            return;
        };
        let size = cdr.len() + OVERHEAD;
        if self.held.contains_key(&remaining) {
            return;
        }
        while self.bytes + size > CAPACITY {
            match self.held.first_entry() {
                Some(last_due) if *last_due.key() < remaining => {
                    self.bytes -= last_due.remove().len() + OVERHEAD;
                }
                Some(_) => return,
                None => break,
            }
        }
        self.bytes += size;
        self.held.insert(remaining, cdr.to_vec());
    }
}

//! One input of the synchroniser, and which of its messages goes with a frame.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::pairing::FIRST_FIT;
use super::repeats::Fingerprint;
use super::{Input, Received, Role};

/// How many nanoseconds from a frame a [`Role::Nearest`] may be: half a period at 10 Hz.
const NEAR: u64 = 50_000_000;

/// One input, and what has come on it.
pub(super) struct Channel {
    pub(super) input: Arc<Input>,
    pub(super) subscribed_at: Option<Duration>,
    pub(super) publishers: usize,
    pub(super) count: u64,
    pub(super) last_arrival: Option<Duration>,
    /// How many messages have come on the frame inputs since then.
    pub(super) overtaken: u64,
    /// A companion's latest messages.
    pub(super) recent: VecDeque<Arc<Received>>,
    /// Whether a companion comes with each frame, so that it is worth waiting for.
    pub(super) in_step: bool,
    /// How many frames in a row found no companion with their stamp.
    pub(super) missed: u64,
    /// The nanoseconds between a companion's last two stamps.
    pub(super) interval: i64,
    pub(super) fingerprint: Fingerprint,
}

impl Channel {
    pub(super) fn new(input: Input) -> Self {
        Self {
            input: Arc::new(input),
            subscribed_at: None,
            publishers: 0,
            count: 0,
            last_arrival: None,
            overtaken: 0,
            recent: VecDeque::new(),
            in_step: false,
            missed: 0,
            interval: 0,
            fingerprint: Fingerprint::default(),
        }
    }

    pub(super) fn companion(&self, frame: Mark, slack: u64) -> Option<&Arc<Received>> {
        let mut newest_first = self.recent.iter().rev();
        newest_first.find(|message| frame.goes_with(message, slack))
    }

    /// Whether its next message may be the frame's. A slower camera has none for some frames.
    pub(super) fn is_due(&self, frame: Mark) -> bool {
        let since = |last: &Arc<Received>| frame.stamps[0].saturating_sub(last.stamp());
        self.input.role != Role::Nearest
            || self
                .recent
                .back()
                .is_none_or(|last| since(last) > self.interval / 5 * 3)
    }

    /// What a frame takes that has no [`companion`](Self::companion).
    pub(super) fn substitute(&self, frame: Mark) -> Option<&Arc<Received>> {
        let distance = |message: &&Arc<Received>| message.stamp().abs_diff(frame.stamps[0]);
        match self.input.role {
            Role::Nearest => self
                .recent
                .iter()
                .min_by_key(distance)
                .filter(|m| distance(m) <= NEAR),
            role => self.recent.back().filter(|_| role.stands()),
        }
    }
}

/// The stamps of a frame's first and last message, and when it became complete.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) stamps: [i64; 2],
    pub(super) complete_at: Duration,
}

impl Mark {
    pub(super) fn goes_with(&self, message: &Received, slack: u64) -> bool {
        let slack = match message.input.role {
            Role::Optional => slack,
            Role::Nearest => FIRST_FIT,
            _ => 0,
        };
        let near = |stamp: &i64| stamp.abs_diff(message.stamp()) <= slack;
        self.stamps.iter().any(near)
    }
}

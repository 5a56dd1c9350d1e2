//! Quality of service: the defaults, their `qos_overrides.*`, and who cannot connect.

use r2r::QosProfile;
use r2r::qos::{DurabilityPolicy, HistoryPolicy, ReliabilityPolicy};

use crate::params::{Rules, choice, parameters};

choice! {
    pub(super) enum History {
        KeepLast = "keep_last",
        KeepAll = "keep_all",
        SystemDefault = "system_default",
    }
}

choice! {
    pub(super) enum Reliability {
        Reliable = "reliable",
        BestEffort = "best_effort",
        BestAvailable = "best_available",
        SystemDefault = "system_default",
    }
}

choice! {
    pub(super) enum Durability {
        Volatile = "volatile",
        TransientLocal = "transient_local",
        BestAvailable = "best_available",
        SystemDefault = "system_default",
    }
}

parameters! {
    /// One endpoint's policies. The defaults are an output's: any subscriber connects, and a
    /// message that is lost on the way can be sent again for ten frames.
    pub(super) struct Qos {
        /// Whether `depth` limits the queue.
        history: History = History::KeepLast;
        /// How many messages the queue holds.
        depth: usize = 10, 1..=100_000;
        /// Whether lost messages are sent again.
        reliability: Reliability = Reliability::Reliable;
        /// Whether a late subscriber gets the last messages.
        durability: Durability = Durability::Volatile;
    }
}

impl Rules for Qos {}

impl Qos {
    /// Connects to any camera. What comes after a lost message waits here until that is sent again.
    pub(super) fn input() -> Self {
        Self {
            depth: 30,
            reliability: Reliability::BestAvailable,
            ..Self::default()
        }
    }

    /// A calibration that was latched before we came reaches only a subscription that asks.
    pub(super) fn calibration() -> Self {
        Self {
            durability: Durability::BestAvailable,
            ..Self::input()
        }
    }

    /// For what is sent once.
    pub(super) fn latched() -> Self {
        Self {
            depth: 1,
            durability: Durability::TransientLocal,
            ..Self::default()
        }
    }

    /// As tf2's listener has it: every publisher's message is kept.
    pub(super) fn static_transforms() -> Self {
        Self {
            depth: 100,
            ..Self::latched()
        }
    }

    /// With `best_available` settled: the most that every one of `offers` gives. Humble lacks that
    /// value, and later releases settle it once, when there may be no publisher yet.
    ///
    /// With none, it is reliable, so that a bag's first frames arrive.
    pub(super) fn matching(&self, offers: &[&QosProfile]) -> Self {
        let is_lossy = |offer: &&QosProfile| offer.reliability == ReliabilityPolicy::BestEffort;
        let latches = |offer: &&QosProfile| offer.durability == DurabilityPolicy::TransientLocal;
        let is_latched = !offers.is_empty() && offers.iter().all(latches);
        Self {
            reliability: match self.reliability {
                Reliability::BestAvailable if offers.iter().any(is_lossy) => {
                    Reliability::BestEffort
                }
                Reliability::BestAvailable => Reliability::Reliable,
                given => given,
            },
            durability: match self.durability {
                Durability::BestAvailable if is_latched => Durability::TransientLocal,
                Durability::BestAvailable => Durability::Volatile,
                given => given,
            },
            ..self.clone()
        }
    }

    /// What the names of an endpoint's parameters start with; `side` is `publisher` or
    /// `subscription`.
    pub(super) fn prefix(topic: &str, side: &str) -> String {
        format!("qos_overrides.{topic}.{side}.")
    }

    pub(super) fn profile(&self) -> QosProfile {
        QosProfile {
            depth: self.depth,
            history: match self.history {
                History::KeepLast => HistoryPolicy::KeepLast,
                History::KeepAll => HistoryPolicy::KeepAll,
                History::SystemDefault => HistoryPolicy::SystemDefault,
            },
            reliability: match self.reliability {
                Reliability::Reliable | Reliability::BestAvailable => ReliabilityPolicy::Reliable,
                Reliability::BestEffort => ReliabilityPolicy::BestEffort,
                Reliability::SystemDefault => ReliabilityPolicy::SystemDefault,
            },
            durability: match self.durability {
                Durability::Volatile | Durability::BestAvailable => DurabilityPolicy::Volatile,
                Durability::TransientLocal => DurabilityPolicy::TransientLocal,
                Durability::SystemDefault => DurabilityPolicy::SystemDefault,
            },
            ..QosProfile::default()
        }
    }

    /// The first policy in which this subscription asks for more than `offer` gives: its name,
    /// what is asked, and what is offered.
    pub(super) fn conflict(&self, offer: &QosProfile) -> Option<[&'static str; 3]> {
        if self.reliability == Reliability::Reliable
            && offer.reliability == ReliabilityPolicy::BestEffort
        {
            Some(["reliability", "reliable", "best_effort"])
        } else if self.durability == Durability::TransientLocal
            && offer.durability == DurabilityPolicy::Volatile
        {
            Some(["durability", "transient_local", "volatile"])
        } else {
            None
        }
    }
}

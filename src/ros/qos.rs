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
        SystemDefault = "system_default",
    }
}

choice! {
    pub(super) enum Durability {
        Volatile = "volatile",
        TransientLocal = "transient_local",
        SystemDefault = "system_default",
    }
}

parameters! {
    /// One endpoint's policies. The defaults are an output's.
    pub(super) struct Qos {
        /// Whether `depth` limits the queue.
        history: History = History::KeepLast;
        /// How many messages the queue holds.
        depth: usize = 1, 1..=100_000;
        /// Whether lost messages are sent again.
        reliability: Reliability = Reliability::Reliable;
        /// Whether a late subscriber gets the last messages.
        durability: Durability = Durability::Volatile;
    }
}

impl Rules for Qos {}

impl Qos {
    /// Connects to any camera.
    pub(super) fn input() -> Self {
        Self {
            depth: 5,
            reliability: Reliability::BestEffort,
            ..Self::default()
        }
    }

    /// Connects to any subscriber, and holds a few frames for a slow one.
    pub(super) fn camera() -> Self {
        Self {
            depth: 5,
            ..Self::default()
        }
    }

    /// For what is sent once.
    pub(super) fn latched() -> Self {
        Self {
            durability: Durability::TransientLocal,
            ..Self::default()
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
                Reliability::Reliable => ReliabilityPolicy::Reliable,
                Reliability::BestEffort => ReliabilityPolicy::BestEffort,
                Reliability::SystemDefault => ReliabilityPolicy::SystemDefault,
            },
            durability: match self.durability {
                Durability::Volatile => DurabilityPolicy::Volatile,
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

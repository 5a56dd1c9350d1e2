//! Stamps and headers.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Message;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// `builtin_interfaces/msg/Time`. Some writers let `nanosec` pass a second, so compare stamps by
/// [`Time::nanos`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Time {
    pub(crate) sec: i32,
    pub(crate) nanosec: u32,
}

impl Time {
    pub(crate) fn from_nanos(nanos: i64) -> Self {
        Self {
            sec: nanos.div_euclid(NANOS_PER_SECOND) as i32,
            nanosec: nanos.rem_euclid(NANOS_PER_SECOND) as u32,
        }
    }

    pub(crate) fn nanos(self) -> i64 {
        i64::from(self.sec) * NANOS_PER_SECOND + i64::from(self.nanosec)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sec, nanosec } = Self::from_nanos(self.nanos());
        write!(f, "{sec}.{nanosec:09}")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) stamp: Time,
    pub(crate) frame_id: String,
}

impl Header {
    /// The frame's name as tf2 takes it: without the leading slash that ROS 1 allowed.
    pub(crate) fn frame(&self) -> &str {
        self.frame_id.trim_start_matches('/')
    }
}

impl Message for Header {
    const TYPE: &'static str = "std_msgs/msg/Header";
}

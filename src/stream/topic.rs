//! What a processor subscribes to and publishes.

use std::collections::BTreeSet;

use crate::camera::Side;
use crate::messages::{CameraInfo, CompressedImage, ImageMessage, Message};
use crate::params::choice;

/// A topic's name within the node's namespace, and its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Topic {
    pub(crate) name: &'static str,
    pub(crate) type_name: &'static str,
}

impl Topic {
    pub(crate) const fn of<M: Message>(name: &'static str) -> Self {
        Self {
            name,
            type_name: M::TYPE,
        }
    }

    pub(crate) const fn image(name: &'static str) -> Self {
        Self::of::<ImageMessage>(name)
    }
}

/// The outputs that someone listens to.
pub(crate) type Wanted = BTreeSet<Topic>;

choice! {
    /// How images travel, as in `image_transport`.
    pub(crate) enum Transport {
        Raw = "raw",
        Compressed = "compressed",
    }
}

/// What an input is to a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Each message is a frame.
    Frame,
    /// A frame is one message of each side, paired by stamp.
    Paired(Side),
    /// A frame needs one: that with its stamp, or else the latest.
    Calibration,
    /// A frame takes the one with its stamp, if that comes.
    Optional,
    /// As [`Calibration`](Self::Calibration), but a frame does without.
    Latest,
    /// As [`Optional`](Self::Optional), but of a camera with its own trigger: a frame takes the
    /// nearest.
    Nearest,
    /// TF, of which a frame takes all that is known.
    Transforms,
}

impl Role {
    pub(crate) fn makes_frames(self) -> bool {
        matches!(self, Self::Frame | Self::Paired(_))
    }

    /// Whether a message holds until the next.
    pub(crate) fn stands(self) -> bool {
        matches!(self, Self::Calibration | Self::Latest)
    }

    /// Whether a message is of one moment, and a frame does without it.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Self::Optional | Self::Nearest)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    /// The name before remapping, by which a processor asks its [`Job`](super::Job) for it.
    pub(crate) topic: Topic,
    pub(crate) role: Role,
    /// The name to subscribe to, before remapping: the topic's own, unless a parameter gives one.
    pub(crate) name: String,
    /// Added to the name after remapping.
    pub(crate) suffix: &'static str,
    /// The image topic beside which this `camera_info` is found, wherever that was remapped to.
    pub(crate) beside: Option<String>,
    /// Whether it is published once, with transient local durability.
    pub(crate) latched: bool,
    /// The name that diagnoses give. Whoever subscribes puts the full name here.
    pub(crate) resolved: String,
    /// What else to try if nobody publishes it, as a clause that starts with ", or".
    pub(crate) advice: &'static str,
}

impl Input {
    pub(crate) fn new(topic: Topic, role: Role) -> Self {
        Self {
            topic,
            role,
            name: topic.name.to_owned(),
            suffix: "",
            beside: None,
            latched: false,
            resolved: topic.name.to_owned(),
            advice: "",
        }
    }

    pub(crate) fn image(name: &'static str, role: Role, transport: Transport) -> Self {
        match transport {
            Transport::Raw => Self::new(Topic::image(name), role),
            Transport::Compressed => Self {
                suffix: "/compressed",
                resolved: format!("{name}/compressed"),
                ..Self::new(Topic::of::<CompressedImage>(name), role)
            },
        }
    }

    /// [`Input::image`] on the topic `given`, unless that is empty. It may name its transport.
    pub(crate) fn image_on(
        given: &str,
        name: &'static str,
        role: Role,
        transport: Transport,
    ) -> Self {
        let (given, mut input) = match given.trim().strip_suffix("/compressed") {
            Some(base) => (base, Self::image(name, role, Transport::Compressed)),
            None => (given.trim(), Self::image(name, role, transport)),
        };
        if !given.is_empty() {
            (input.name, input.resolved) = (given.to_owned(), format!("{given}{}", input.suffix));
        }
        input
    }

    pub(crate) fn camera_info(name: &'static str, beside: Option<String>) -> Self {
        Self {
            beside,
            ..Self::new(Topic::of::<CameraInfo>(name), Role::Calibration)
        }
    }
}

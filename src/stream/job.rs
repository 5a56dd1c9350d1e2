//! A frame's messages, on their way to the worker.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::{Failure, Input};
use crate::image::{OwnedImage, RawImage};
use crate::messages::{CompressedImage, Header, ImageMessage, Message};

/// A message of which only the header has been read, so that dropping it costs nothing.
pub(crate) struct Received {
    pub(crate) header: Header,
    pub(super) input: Arc<Input>,
    pub(crate) arrival: Duration,
    pub(super) cdr: Vec<u8>,
}

/// An image message's pixels, decompressed if they had to be.
pub(crate) enum Pixels<'a> {
    Borrowed(RawImage<'a>),
    Decompressed(OwnedImage),
}

impl Pixels<'_> {
    pub(crate) fn raw(&self) -> RawImage<'_> {
        match self {
            Self::Borrowed(image) => *image,
            Self::Decompressed(image) => image.raw(),
        }
    }
}

impl Received {
    pub(crate) fn stamp(&self) -> i64 {
        self.header.stamp.nanos()
    }

    /// The full name of the topic that it came on.
    pub(crate) fn topic(&self) -> &str {
        &self.input.resolved
    }

    /// A failure that names this message's topic.
    pub(crate) fn refusal(&self, code: &'static str, cause: impl fmt::Display) -> Failure {
        Failure::refused(code, format_args!("{}: {cause}", self.topic()))
    }

    pub(crate) fn decode<'a, M: Message + Deserialize<'a>>(&'a self) -> Result<M, Failure> {
        M::from_cdr(&self.cdr).map_err(|error| self.refusal("bad_message", error))
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.input.topic.type_name == CompressedImage::TYPE
    }

    /// The pixels of an [`Input::image`], in either transport.
    pub(crate) fn pixels(&self) -> Result<Pixels<'_>, Failure> {
        if self.is_compressed() {
            let image = self.decode::<CompressedImage>()?.decompress();
            let image = image.map_err(|cause| self.refusal("bad_image", cause))?;
            return Ok(Pixels::Decompressed(image));
        }
        let image = self.decode::<ImageMessage>()?.raw();
        let image = image.map_err(|cause| self.refusal("bad_image", cause))?;
        Ok(Pixels::Borrowed(image))
    }
}

/// What never reached the worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Losses {
    /// Frames overtaken by a newer one.
    pub(crate) dropped: u64,
    /// Frames for which no calibration came.
    pub(crate) uncalibrated: u64,
    /// Messages without a readable header.
    pub(crate) unreadable: u64,
    /// Images whose partner never came.
    pub(crate) unpaired: u64,
}

/// One frame, with the calibrations and optional messages that go with it.
pub(crate) struct Job {
    /// The frame's own messages first, in the order of their inputs.
    pub(super) messages: Vec<Arc<Received>>,
    /// The second frame message's stamp less the first one's, in nanoseconds.
    pub(super) skew: i64,
    /// Changes when earlier frames no longer lead up to this one.
    pub(super) run: u64,
    /// How long the frame has been complete.
    pub(super) waited: Duration,
    /// The totals so far. A rise in them explains a gap before this frame.
    pub(crate) losses: Losses,
}

impl Job {
    /// The message of the first input, whose header the outputs take.
    pub(crate) fn first(&self) -> &Arc<Received> {
        &self.messages[0]
    }

    /// The message of the input called `name`. Only a [`Role::Optional`](super::Role::Optional) can be
    /// absent. While a calibration is not sent again, [`Arc::ptr_eq`] holds from job to job.
    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Received>> {
        self.messages.iter().find(|m| m.input.topic.name == name)
    }

    /// [`Job::get`] for a frame or calibration input.
    pub(crate) fn required(&self, name: &str) -> &Arc<Received> {
        self.get(name)
            .expect("the synchroniser makes only whole jobs")
    }
}

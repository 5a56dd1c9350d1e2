//! A frame's messages, on their way to the worker.

use std::fmt;
use std::sync::{Arc, Once};
use std::time::Duration;

use serde::Deserialize;

use super::repeats::Change;
use super::{Failure, Input, Transforms};
use crate::image::{OwnedImage, RawImage};
use crate::messages::{CompressedImage, Header, ImageMessage, Message};

/// A message of which only the header has been read, so that dropping it costs nothing.
pub(crate) struct Received {
    pub(crate) header: Header,
    pub(super) input: Arc<Input>,
    pub(crate) arrival: Duration,
    /// When it really came, where a replay plays it at another time.
    pub(super) came: Duration,
    pub(super) change: Change,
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

    /// The name of its input.
    pub(crate) fn input(&self) -> &'static str {
        self.input.topic.name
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
        let message = self.decode::<ImageMessage>()?;
        if let Some(image) = message.as_jpeg() {
            let image = image.map_err(|cause| self.refusal("bad_image", cause))?;
            return Ok(Pixels::Decompressed(image));
        }
        let image = message
            .raw()
            .map_err(|cause| self.refusal("bad_image", cause))?;
        let mended = image.with_other_luma().inspect(|mended| {
            static LOGGED: Once = Once::new();
            let (topic, label, real) = (self.topic(), image.encoding(), mended.encoding());
            LOGGED.call_once(|| {
                tracing::info!("{topic} is labelled as {label}, but holds {real}, and is read so")
            });
        });
        Ok(Pixels::Borrowed(mended.unwrap_or(image)))
    }
}

/// What never reached the worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Losses {
    /// Frames overtaken by a newer one.
    pub(crate) dropped: u64,
    /// Frames over `max_rate`.
    pub(crate) skipped: u64,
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
    /// How far apart the pair may really have been taken, if the cameras' clocks disagree.
    pub(super) clock_offset: Option<i64>,
    pub(crate) transforms: Arc<Transforms>,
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

    /// The frame's own messages: one, or the left and the right one.
    pub(crate) fn frame(&self) -> &[Arc<Received>] {
        let own = self
            .messages
            .iter()
            .take_while(|m| m.input.role.makes_frames());
        &self.messages[..own.count()]
    }

    /// The messages that brought the left and the right view, which may be one.
    pub(crate) fn sides(&self) -> [&Received; 2] {
        [0, self.frame().len() - 1].map(|place| &*self.messages[place])
    }

    /// The most nanoseconds that may lie between the frame's exposures.
    pub(crate) fn exposure_skew(&self) -> u64 {
        self.skew
            .unsigned_abs()
            .max(self.clock_offset.map_or(0, i64::unsigned_abs))
    }

    /// The message that repeats its camera's last picture, while the other camera has moved on.
    pub(crate) fn stale(&self) -> Option<&Arc<Received>> {
        let with = |change| {
            self.frame()
                .iter()
                .find(move |message| message.change == change)
        };
        with(Change::Renewed).and(with(Change::Repeated))
    }

    /// The message of the input called `name`, if the frame has one. While a calibration is not sent again, [`Arc::ptr_eq`] holds from job to job.
    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Received>> {
        self.messages.iter().find(|m| m.input.topic.name == name)
    }

    /// [`Job::get`] for a frame or calibration input.
    pub(crate) fn required(&self, name: &str) -> &Arc<Received> {
        self.get(name)
            .expect("the synchroniser makes only whole jobs")
    }
}

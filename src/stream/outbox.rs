//! A frame's outputs.

use super::convert::encode_cloud;
use super::{Topic, Wanted};
use crate::cloud::PointCloud;
use crate::image::Image;
use crate::messages::{CameraInfo, Header, ImageMessage, Message, Pixel, PointCloud2};

// What every depth sensor's node offers.
/// Metres.
pub(crate) const DEPTH: Topic = Topic::image("depth/image");
/// Millimetres.
pub(crate) const DEPTH_RAW: Topic = Topic::image("depth/image_raw");
pub(crate) const DEPTH_INFO: Topic = Topic::of::<CameraInfo>("depth/camera_info");
pub(crate) const CONFIDENCE: Topic = Topic::image("confidence");
pub(crate) const POINTS: Topic = Topic::of::<PointCloud2>("points2");
pub(crate) const POINTS_SPARSE: Topic = Topic::of::<PointCloud2>("points2_sparse");

/// An output that is yet to be encoded, so that the copy falls to whoever publishes it and the
/// worker can go on.
pub(crate) struct Outgoing {
    pub(crate) topic: Topic,
    /// Gives a buffer, and where in it the CDR starts.
    encode: Box<dyn FnOnce() -> (Vec<u8>, usize) + Send>,
}

impl Outgoing {
    pub(crate) fn with_cdr<R>(self, view: impl FnOnce(&[u8]) -> R) -> R {
        let (buffer, start) = (self.encode)();
        view(&buffer[start..])
    }

    pub(crate) fn into_cdr(self) -> Vec<u8> {
        let (mut buffer, start) = (self.encode)();
        buffer.drain(..start);
        buffer
    }
}

/// Says which outputs are wanted, and collects them. What is not wanted is not kept.
pub(crate) struct Outbox<'a> {
    wanted: &'a Wanted,
    messages: Vec<Outgoing>,
}

impl<'a> Outbox<'a> {
    pub(crate) fn new(wanted: &'a Wanted) -> Self {
        let messages = Vec::new();
        Self { wanted, messages }
    }

    pub(crate) fn wants(&self, topic: Topic) -> bool {
        self.wanted.contains(&topic)
    }

    /// Adds a message that borrows its bulk from what `encode` owns.
    pub(crate) fn put_with(
        &mut self,
        topic: Topic,
        encode: impl FnOnce() -> Vec<u8> + Send + 'static,
    ) {
        if self.wants(topic) {
            let encode = Box::new(|| (encode(), 0));
            self.messages.push(Outgoing { topic, encode });
        }
    }

    pub(crate) fn put<M: Message + Send + 'static>(&mut self, topic: Topic, message: M) {
        debug_assert_eq!(topic.type_name, M::TYPE);
        self.put_with(topic, move || message.to_cdr());
    }

    /// Adds an image, if the pipeline made one.
    pub(crate) fn put_image<T: Pixel>(
        &mut self,
        topic: Topic,
        header: &Header,
        image: impl Into<Option<Image<T>>>,
    ) {
        if let Some(image) = image.into() {
            let header = header.clone();
            self.put_with(topic, move || ImageMessage::new(header, &image).to_cdr());
        }
    }

    /// Adds a cloud, if the pipeline made one.
    pub(crate) fn put_cloud(&mut self, topic: Topic, header: &Header, cloud: Option<PointCloud>) {
        if let Some(cloud) = cloud.filter(|_| self.wants(topic)) {
            let header = header.clone();
            let encode = Box::new(|| encode_cloud(header, cloud));
            self.messages.push(Outgoing { topic, encode });
        }
    }

    pub(crate) fn into_messages(self) -> Vec<Outgoing> {
        self.messages
    }
}

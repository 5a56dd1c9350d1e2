//! A frame's outputs.

use super::convert::{DEPTH_HEADER, encode_cloud};
use super::{Topic, Wanted};
use crate::cloud::PointCloud;
use crate::files::{self, ImageFormat};
use crate::image::{Image, Pool, Pooled, Rgb};
use crate::messages::{
    CompressedImage, Header, ImageMessage, Message, Pixel, TfMessage, TransformStamped,
};

/// An output that is yet to be encoded, so that the copy falls to whoever publishes it and the
/// worker can go on.
pub(crate) struct Outgoing {
    pub(crate) topic: Topic,
    encode: Encoder,
}

/// Gives a buffer, its own or the pool's, and where in it the CDR starts.
type Encoder = Box<dyn FnOnce(&Pool<u8>) -> (Pooled<u8>, usize) + Send>;

impl Outgoing {
    pub(crate) fn with_cdr<R>(self, pool: &Pool<u8>, view: impl FnOnce(&[u8]) -> R) -> R {
        let (buffer, start) = (self.encode)(pool);
        view(&buffer[start..])
    }

    #[cfg(test)]
    pub(crate) fn into_cdr(self) -> Vec<u8> {
        self.with_cdr(&Pool::default(), <[u8]>::to_vec)
    }
}

/// A pipeline's result that makes a message with a header.
pub(crate) trait Payload {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header);
}

impl<T: Pixel> Payload for Image<T> {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        let header = header.clone();
        outbox.put_with(topic, move |cdr| {
            ImageMessage::new(header, &self).write_cdr(cdr)
        });
    }
}

impl Payload for PointCloud {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        let header = header.clone();
        outbox.push(topic, Box::new(|_| encode_cloud(header, self)));
    }
}

/// An image that travels as `image_transport`'s plugins send it.
pub(crate) struct Compressed<T>(Image<T>);

impl<T> From<Image<T>> for Compressed<T> {
    fn from(image: Image<T>) -> Self {
        Self(image)
    }
}

impl Payload for Compressed<Rgb> {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        let encode = move || files::encode_image(&self.0, ImageFormat::Jpeg);
        outbox.put_compressed(topic, header, "rgb8; jpeg compressed bgr8", encode);
    }
}

impl Payload for Compressed<u16> {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        let encode = move || Ok([&DEPTH_HEADER[..], &files::png(&self.0)?].concat());
        outbox.put_compressed(topic, header, "16UC1; compressedDepth png", encode);
    }
}

/// A result that the pipeline did not make gives no message.
impl<T: Payload> Payload for Option<T> {
    fn put(self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        if let Some(payload) = self {
            payload.put(outbox, topic, header);
        }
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

    /// Adds a message that borrows its bulk from what `write` owns.
    pub(crate) fn put_with(
        &mut self,
        topic: Topic,
        write: impl FnOnce(&mut Vec<u8>) + Send + 'static,
    ) {
        let encode = |pool: &Pool<u8>| {
            let mut cdr = pool.take();
            write(&mut cdr);
            (cdr, 0)
        };
        self.push(topic, Box::new(encode));
    }

    pub(crate) fn put<M: Message + Send + 'static>(&mut self, topic: Topic, message: M) {
        debug_assert_eq!(topic.type_name, M::TYPE);
        self.put_with(topic, move |cdr| message.write_cdr(cdr));
    }

    /// Adds a frame to TF, whoever listens, and ahead of the messages that are in it.
    pub(crate) fn put_transform(&mut self, topic: Topic, transform: TransformStamped) {
        let transforms = vec![transform];
        let encode: Encoder = Box::new(move |_| (TfMessage { transforms }.to_cdr().into(), 0));
        self.messages.insert(0, Outgoing { topic, encode });
    }

    fn put_compressed(
        &mut self,
        topic: Topic,
        header: &Header,
        format: &'static str,
        encode: impl FnOnce() -> Result<Vec<u8>, files::Fault> + Send + 'static,
    ) {
        let header = header.clone();
        self.put_with(topic, move |cdr| {
            let data = &encode().expect("an output's size is within the codecs' limits");
            CompressedImage {
                header,
                format,
                data,
            }
            .write_cdr(cdr);
        });
    }

    fn push(&mut self, topic: Topic, encode: Encoder) {
        if self.wants(topic) {
            self.messages.push(Outgoing { topic, encode });
        }
    }

    pub(crate) fn into_messages(self) -> Vec<Outgoing> {
        self.messages
    }
}

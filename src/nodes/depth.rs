//! The topics that every depth sensor's node offers.

use crate::depth::{
    Consumers, DepthConsumer, DepthOutput, Millimetres, OrganisedCloud, SparseCloud,
};
use crate::messages::{CameraInfo, CompressedImage, Header, PointCloud2};
use crate::stream::{Compressed, Outbox, Payload, Topic, Wanted};

/// Metres.
pub(crate) const DEPTH: Topic = Topic::image("depth/image");
/// Millimetres.
pub(crate) const DEPTH_RAW: Topic = Topic::image("depth/image_raw");
const DEPTH_COMPRESSED: Topic = Topic::of::<CompressedImage>("depth/image_raw/compressedDepth");
pub(crate) const DEPTH_INFO: Topic = Topic::of::<CameraInfo>("depth/camera_info");
pub(crate) const CONFIDENCE: Topic = Topic::image("confidence");
pub(crate) const POINTS: Topic = Topic::of::<PointCloud2>("points2");
pub(crate) const POINTS_SPARSE: Topic = Topic::of::<PointCloud2>("points2_sparse");

/// What is made from the depth. The largest goes last, so that it holds up no other.
const OUTPUTS: &[Row] = &[
    row::<Millimetres>(DEPTH_RAW),
    row::<CompressedDepth>(DEPTH_COMPRESSED),
    row::<SparseCloud>(POINTS_SPARSE),
    row::<OrganisedCloud>(POINTS),
];

type CompressedDepth = Millimetres<Compressed<u16>>;

struct Row {
    topic: Topic,
    make: fn() -> Box<dyn Published>,
}

const fn row<O: Published + Default + 'static>(topic: Topic) -> Row {
    let make = || Box::new(O::default()) as _;
    Row { topic, make }
}

trait Published: DepthConsumer {
    fn publish(&mut self, outbox: &mut Outbox, topic: Topic, header: &Header);
}

impl<O: DepthOutput<Value: Payload>> Published for O {
    fn publish(&mut self, outbox: &mut Outbox, topic: Topic, header: &Header) {
        self.take().put(outbox, topic, header);
    }
}

/// The [`OUTPUTS`] of one node. Each holds memory only while it is wanted.
#[derive(Default)]
pub(crate) struct DepthTopics([Option<Box<dyn Published>>; OUTPUTS.len()]);

impl DepthTopics {
    pub(super) fn offered() -> impl Iterator<Item = Topic> {
        OUTPUTS.iter().map(|row| row.topic)
    }

    pub(crate) fn use_color(wanted: &Wanted) -> bool {
        (OUTPUTS.iter()).any(|row| wanted.contains(&row.topic) && (row.make)().uses_color())
    }

    pub(super) fn consumers(&mut self, outbox: &Outbox) -> Consumers<'_> {
        for (output, row) in self.0.iter_mut().zip(OUTPUTS) {
            let (kept, is_wanted) = (output.take(), outbox.wants(row.topic));
            *output = is_wanted.then(|| kept.unwrap_or_else(row.make));
        }
        let wanted = self.0.iter_mut().flatten();
        wanted.map(|output| output.as_mut() as _).collect()
    }

    /// Once the frame has finished.
    pub(super) fn publish(&mut self, outbox: &mut Outbox, header: &Header) {
        for (output, row) in self.0.iter_mut().zip(OUTPUTS) {
            if let Some(output) = output {
                output.publish(outbox, row.topic, header);
            }
        }
    }
}

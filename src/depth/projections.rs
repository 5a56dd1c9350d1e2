//! The outputs that the Rust API returns as fields of a frame.

use super::{Consumers, DepthConsumer, DepthOutput, Millimetres, OrganisedCloud, SparseCloud};
use crate::cloud::PointCloud;
use crate::image::Image;

#[derive(Default)]
pub(crate) struct Projections {
    depth_mm: Millimetres,
    cloud: OrganisedCloud,
    sparse_cloud: SparseCloud,
}

impl Projections {
    /// Those that are `wanted`, in the order of the fields.
    pub(crate) fn consumers(&mut self, wanted: [bool; 3]) -> Consumers<'_> {
        let all: [&mut dyn DepthConsumer; 3] =
            [&mut self.depth_mm, &mut self.cloud, &mut self.sparse_cloud];
        let all = all.into_iter().zip(wanted);
        all.filter_map(|(consumer, wanted)| wanted.then_some(consumer))
            .collect()
    }

    pub(crate) fn take(&mut self) -> (Option<Image<u16>>, Option<PointCloud>, Option<PointCloud>) {
        let (cloud, sparse_cloud) = (self.cloud.take(), self.sparse_cloud.take());
        (self.depth_mm.take(), cloud, sparse_cloud)
    }
}

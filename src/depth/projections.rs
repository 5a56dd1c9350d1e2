//! The outputs that the Rust API returns as fields of a frame.

use super::{Consumers, DepthConsumer, Millimetres, OrganisedCloud, SparseCloud};

#[derive(Default)]
pub(crate) struct Projections {
    pub(crate) depth_mm: Millimetres,
    pub(crate) cloud: OrganisedCloud,
    pub(crate) sparse_cloud: SparseCloud,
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
}

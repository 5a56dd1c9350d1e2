//! What takes a [`DepthView`].

use super::DepthView;
use crate::cloud::CloudSettings;
use crate::gpu::{Footprint, Frame, OnDevice, OnHost, Result};
use crate::image::Size;

/// Makes something of each depth image, and keeps it until it is asked.
pub(crate) trait DepthConsumer {
    fn uses_color(&self) -> bool {
        false
    }

    /// The device memory that it takes for a view of `size`.
    fn footprint(&self, size: Size, settings: &CloudSettings) -> Footprint;

    /// Queues the work. The result is there once `frame` has finished.
    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        settings: &CloudSettings,
    ) -> Result<()>;

    /// The same work in plain Rust.
    fn reference(&mut self, view: &DepthView<OnHost>, settings: &CloudSettings);
}

/// Those that want a frame.
pub(crate) type Consumers<'a> = Vec<&'a mut dyn DepthConsumer>;

/// A consumer with one result a frame.
pub(crate) trait DepthOutput: DepthConsumer + Default {
    type Value;

    fn take(&mut self) -> Option<Self::Value>;
}

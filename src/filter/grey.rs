//! A filter as a step of another pipeline.

use super::plan::{Form, Operation};
use super::{Filter, FilterError, FilterMode, FilterSettings, FilterShape, Format, twin};
use crate::gpu::{Buffer, Device, DeviceError};
use crate::image::Size;

/// A filter from grey to grey whose result stays with the device.
pub(crate) struct GreyFilter(Filter);

impl GreyFilter {
    /// A kernel that takes away most of the brightness gives signed results, and they are put
    /// around 128 like a difference of Gaussians.
    pub(crate) fn new(
        device: &Device,
        mode: FilterMode,
        shape: FilterShape,
    ) -> Result<Self, FilterError> {
        let settings = FilterSettings {
            mode,
            shape,
            ..FilterSettings::default()
        };
        let mut filter = Filter::new(device, settings)?;
        if matches!(&filter.plan.operation, Operation::Convolve(weights) if weights.gain().abs() < 0.1)
        {
            filter.plan.form = Form::Offset;
        }
        Ok(Self(filter))
    }

    pub(crate) fn launch(
        &mut self,
        image: &Buffer<u8>,
        size: Size,
        out: &Buffer<u8>,
    ) -> Result<(), DeviceError> {
        self.0.launch(image, Format::of::<u8>(size), &[out])
    }

    pub(crate) fn twin(&self, image: &[u8], size: Size, out: &mut [u8]) {
        let plan = &self.0.plan;
        twin::store(&twin::apply(plan, image, size)[0], plan.form, out);
    }
}

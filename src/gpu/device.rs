//! The choice between a device and the reference.

use std::sync::atomic::Ordering;

use super::{Buffer, DeviceInfo, DeviceSettings, Gpu, Result};
use crate::image::Image;

/// Where pipelines compute: an OpenCL or a CUDA device, or the reference in plain Rust. Clones
/// share one queue. [`Device::open`] gives one.
#[derive(Clone)]
pub struct Device {
    gpu: Option<Gpu>,
}

impl Device {
    /// Opens a device that has yet to prove itself.
    pub(crate) fn unchecked(info: &DeviceInfo, settings: &DeviceSettings) -> Result<Self> {
        let gpu = Some(Gpu::open(info, settings)?);
        Ok(Self { gpu })
    }

    /// The reference: sequential Rust, which needs no driver.
    pub fn reference() -> Self {
        Self { gpu: None }
    }

    /// The device's name, or `reference`.
    pub fn name(&self) -> &str {
        self.gpu().map_or("reference", |gpu| &gpu.info().name)
    }

    /// Whether later frames have stage times in their [`Timings`](super::Timings). They start without,
    /// since Mesa's drivers then wait after every kernel.
    pub fn time_stages(&self, is_wanted: bool) {
        if let Some(gpu) = self.gpu() {
            gpu.0.is_timed.store(is_wanted, Ordering::Relaxed);
        }
    }

    /// Bytes held in buffers on the device.
    pub fn memory_in_use(&self) -> usize {
        self.gpu().map_or(0, Gpu::bytes_in_use)
    }

    /// `None` selects the reference.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }
}

/// Where the images are that one stage hands to the next.
pub(crate) trait Location {
    /// Packed rows.
    type Pixels<T>;
}

/// Between kernels. A buffer may be longer than its image.
pub(crate) enum OnDevice {}

/// Between the functions of the reference.
pub(crate) enum OnHost {}

impl Location for OnDevice {
    type Pixels<T> = Buffer<T>;
}

impl Location for OnHost {
    type Pixels<T> = Image<T>;
}

//! The choice between an OpenCL device and the reference.

use super::{
    Buffer, DeviceError, DeviceKind, DeviceSettings, Gpu, discovery, list_devices, select,
};
use crate::image::Image;
use crate::params::Table;

/// Where pipelines compute: an OpenCL device, or the reference in plain Rust. Clones
/// share one queue.
#[derive(Clone)]
pub struct Device {
    gpu: Option<Gpu>,
}

impl Device {
    /// Opens the device that `settings` ask for.
    ///
    /// # Errors
    /// If there is no such device; another one is never taken in its place.
    pub fn open(settings: &DeviceSettings) -> Result<Self, DeviceError> {
        settings.validate()?;
        if settings.device.eq_ignore_ascii_case("reference") {
            return Ok(Self::reference());
        }
        let devices = list_devices()?;
        let info = select(&devices, &settings.device)?;
        if settings.device.eq_ignore_ascii_case("auto") && info.kind != DeviceKind::Gpu {
            tracing::warn!(
                "no OpenCL GPU found, so falling back to {}. For a GPU, {}",
                info.name,
                discovery::missing_gpu_advice()
            );
        }
        let gpu = Some(Gpu::open(info, settings)?);
        Ok(Self { gpu })
    }

    /// The reference: sequential Rust, which needs no OpenCL.
    pub fn reference() -> Self {
        Self { gpu: None }
    }

    /// The device's name, or `reference`.
    pub fn name(&self) -> &str {
        self.gpu().map_or("reference", |gpu| &gpu.info().name)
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

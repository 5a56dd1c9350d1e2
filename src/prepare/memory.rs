//! Pixels in a device's memory or, for the twins, in the host's.

use bytemuck::Pod;

use crate::gpu::{Buffer, Device, DeviceError, HostBuffer, Plane};
use crate::image::{Image, Size};

/// What a stage writes to. It outlives frames.
pub(super) enum Canvas<T> {
    Device(Buffer<T>),
    Host(Vec<T>),
}

impl<T: Pod> Canvas<T> {
    /// The canvas in `slot`, made anew unless it holds `len` values.
    pub(super) fn fit<'a>(
        slot: &'a mut Option<Self>,
        device: &Device,
        len: usize,
    ) -> Result<&'a mut Self, DeviceError> {
        let kept = slot.take().filter(|canvas| match canvas {
            Self::Device(buffer) => buffer.len() == len,
            Self::Host(values) => values.len() == len,
        });
        Ok(slot.insert(match (kept, device.gpu()) {
            (Some(canvas), _) => canvas,
            (None, Some(gpu)) => Self::Device(gpu.buffer(len)?),
            (None, None) => Self::Host(vec![T::zeroed(); len]),
        }))
    }

    /// Puts a table that the host made in `slot`; `None` empties it.
    pub(super) fn store(
        slot: &mut Option<Self>,
        device: &Device,
        table: Option<&[T]>,
    ) -> Result<(), DeviceError> {
        let Some(table) = table else {
            *slot = None;
            return Ok(());
        };
        match Self::fit(slot, device, table.len())? {
            Self::Device(buffer) => buffer.overwrite(table)?,
            Self::Host(values) => values.copy_from_slice(table),
        }
        Ok(())
    }

    pub(super) fn plane(&self) -> Plane<'_, T> {
        match self {
            Self::Device(buffer) => Plane::Device(buffer),
            Self::Host(values) => Plane::Host(values),
        }
    }
}

/// What carries a frame to the device, or back.
pub(super) enum Transfer<T> {
    Device(HostBuffer<T>),
    Host(Vec<T>),
}

impl<T: Pod> Transfer<T> {
    /// The transfer in `slot`, made anew unless it holds `len` values.
    pub(super) fn fit<'a>(
        slot: &'a mut Option<Self>,
        device: &Device,
        len: usize,
    ) -> Result<&'a mut Self, DeviceError> {
        let kept = slot.take().filter(|transfer| match transfer {
            Self::Device(buffer) => buffer.len() == len,
            Self::Host(values) => values.len() == len,
        });
        Ok(slot.insert(match (kept, device.gpu()) {
            (Some(transfer), _) => transfer,
            (None, Some(gpu)) => Self::Device(gpu.host_buffer(len)?),
            (None, None) => Self::Host(vec![T::zeroed(); len]),
        }))
    }

    pub(super) fn write(&mut self, fill: impl FnOnce(&mut [T])) -> Result<(), DeviceError> {
        match self {
            Self::Device(buffer) => buffer.write(fill)?,
            Self::Host(values) => fill(values),
        }
        Ok(())
    }

    pub(super) fn plane(&self) -> Plane<'_, T> {
        match self {
            Self::Device(buffer) => Plane::Device(buffer),
            Self::Host(values) => Plane::Host(values),
        }
    }
}

/// An image on its way back to the host.
#[derive(Default)]
pub(super) struct Download<T> {
    transfer: Option<Transfer<T>>,
    pending: Option<Size>,
}

impl<T: Pod> Download<T> {
    /// Queues the read-back of a copy of `plane`, which later kernels remain free to use.
    pub(super) fn request(
        &mut self,
        device: &Device,
        plane: Plane<'_, T>,
        size: Size,
    ) -> Result<(), DeviceError> {
        match Transfer::fit(&mut self.transfer, device, size.area())? {
            Transfer::Device(buffer) => {
                plane.on_device().copy_to(buffer)?;
                buffer.request()?;
            }
            Transfer::Host(values) => values.copy_from_slice(&plane.on_host()[..size.area()]),
        }
        self.pending = Some(size);
        Ok(())
    }

    /// The image, if one was requested, with zeros where `blank` is set.
    pub(super) fn collect(
        &mut self,
        blank: Option<&Image<u8>>,
    ) -> Result<Option<Image<T>>, DeviceError> {
        let mut image = match (self.pending.take(), &mut self.transfer) {
            (Some(size), Some(Transfer::Device(buffer))) => {
                buffer.read(|pixels| Image::copied(size, pixels))?
            }
            (Some(size), Some(Transfer::Host(pixels))) => Image::copied(size, pixels),
            _ => return Ok(None),
        };
        let flags = blank.map_or(&[][..], Image::pixels);
        for (pixel, &flag) in image.pixels_mut().iter_mut().zip(flags) {
            *pixel = if flag == 0 { *pixel } else { T::zeroed() };
        }
        Ok(Some(image))
    }
}

/// Waits for `plane` and reads it.
pub(super) fn read_now<T: Pod>(plane: Plane<'_, T>, size: Size) -> Result<Image<T>, DeviceError> {
    Ok(match plane {
        Plane::Device(buffer) => Image::copied(size, &buffer.to_vec()?),
        Plane::Host(pixels) => Image::copied(size, pixels),
    })
}

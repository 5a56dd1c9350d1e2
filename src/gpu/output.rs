//! A frame's optional outputs.

use bytemuck::Pod;

use super::{Buffer, DeviceError, Gpu, HostBuffer};
use crate::image::{Image, Size};

/// How far a frame takes an output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Nowhere,
    /// Only later kernels need it.
    Device,
    Host,
}

impl Reach {
    pub(crate) fn only_if(self, wanted: bool) -> Self {
        if wanted { self } else { Self::Nowhere }
    }
}

/// An image that takes no memory until it is first wanted. In a frame that does not want it,
/// kernels are passed a null pointer, and nothing is read back.
pub(crate) struct Output<T> {
    buffer: Option<HostBuffer<T>>,
    size: Size,
    reach: Reach,
}

impl<T> Default for Output<T> {
    fn default() -> Self {
        Self {
            buffer: None,
            size: Size::default(),
            reach: Reach::Nowhere,
        }
    }
}

impl<T> Output<T> {
    /// Where kernels write it, if this frame wants it.
    pub(crate) fn target(&self) -> Option<&Buffer<T>> {
        (self.buffer.as_deref()).filter(|_| self.reach != Reach::Nowhere)
    }

    /// How much kernels write.
    pub(crate) fn bytes(&self) -> usize {
        self.target().map_or(0, Buffer::bytes)
    }

    fn for_host(&mut self) -> Option<&mut HostBuffer<T>> {
        self.buffer.as_mut().filter(|_| self.reach == Reach::Host)
    }
}

impl<T: Pod> Output<T> {
    /// Starts a frame that wants the image on the host, or not at all.
    pub(crate) fn provide(
        &mut self,
        gpu: &Gpu,
        size: Size,
        wanted: bool,
    ) -> Result<(), DeviceError> {
        self.provide_to(gpu, size, Reach::Host.only_if(wanted))
    }

    /// Starts a frame. Making a buffer may wait for the device, so do this before the launches.
    pub(crate) fn provide_to(
        &mut self,
        gpu: &Gpu,
        size: Size,
        reach: Reach,
    ) -> Result<(), DeviceError> {
        // A frame that was never collected has left its buffer mapped.
        self.buffer
            .take_if(|buffer| buffer.len() != size.area() || buffer.is_requested());
        (self.size, self.reach) = (size, reach);
        if reach != Reach::Nowhere && self.buffer.is_none() {
            self.buffer = Some(gpu.host_buffer(size.area())?);
        }
        Ok(())
    }

    /// Queues the read-back. No kernel may use the image after this.
    pub(crate) fn request(&mut self) -> Result<(), DeviceError> {
        self.for_host().map_or(Ok(()), HostBuffer::request)
    }

    /// Ends the frame, and shows `view` the pixels if they were wanted.
    pub(crate) fn read<R>(
        &mut self,
        view: impl FnOnce(&[T]) -> R,
    ) -> Result<Option<R>, DeviceError> {
        let result = self.for_host().map(|buffer| buffer.read(view));
        self.reach = Reach::Nowhere;
        result.transpose()
    }

    /// Ends the frame, and copies the image if it was wanted.
    pub(crate) fn collect(&mut self) -> Result<Option<Image<T>>, DeviceError> {
        let size = self.size;
        self.read(|pixels| Image::copied(size, pixels))
    }
}

//! What a pipeline keeps from frame to frame, and makes anew only when the work changes.

use std::sync::Arc;

use bytemuck::Pod;

use super::{Buffer, Frame, Gpu, Result};
use crate::image::{Image, Pool, Size};

/// A value that is kept for as long as its key stays the same.
pub(crate) struct Cached<K, V>(Option<(K, V)>);

impl<K, V> Default for Cached<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Cached<K, V> {
    /// The old value goes before `make` is called, which may need its memory.
    pub(crate) fn get<E>(
        &mut self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<&mut V, E> {
        let entry = match self.0.take().filter(|(known, _)| *known == key) {
            Some(entry) => entry,
            None => (key, make()?),
        };
        Ok(&mut self.0.insert(entry).1)
    }

    /// The value that was made last.
    pub(crate) fn last(&self) -> Option<&V> {
        self.0.as_ref().map(|(_, value)| value)
    }
}

/// A buffer that takes no memory until it is first needed, and then follows the frame's size.
#[derive(Default)]
pub(crate) struct Slot<T> {
    buffer: Cached<usize, Buffer<T>>,
    pool: Pool<T>,
}

impl<T: Pod + Default> Slot<T> {
    /// As [`Gpu::buffer`].
    pub(crate) fn buffer(&mut self, gpu: &Gpu, len: usize) -> Result<Buffer<T>> {
        self.buffer.get(len, || gpu.buffer(len)).cloned()
    }

    /// As [`Gpu::input_buffer`].
    pub(crate) fn input_buffer(&mut self, gpu: &Gpu, len: usize) -> Result<Buffer<T>> {
        self.buffer.get(len, || gpu.input_buffer(len)).cloned()
    }

    /// As [`Gpu::output_buffer`].
    pub(crate) fn output_buffer(&mut self, gpu: &Gpu, len: usize) -> Result<Buffer<T>> {
        let make = || {
            self.pool = Pool::default();
            gpu.output_buffer(len)
        };
        self.buffer.get(len, make).cloned()
    }

    /// The buffer from which `frame` fills `image`. Kernels take `None`, for an output that is not
    /// `wanted`, as a null pointer.
    pub(crate) fn output<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        wanted: bool,
        size: Size,
        image: &'a mut Option<Image<T>>,
    ) -> Result<Option<Buffer<T>>> {
        if !wanted {
            self.pool = Pool::default();
            return Ok(None);
        }
        let buffer = self.output_buffer(frame.gpu(), size.area())?;
        frame.download_image(&buffer, size, &self.pool, image);
        Ok(Some(buffer))
    }
}

/// The device's copy of an image that seldom changes.
#[derive(Default)]
pub(crate) struct Uploaded<T>(Option<(Arc<Image<T>>, Buffer<T>)>);

impl<T: Pod> Uploaded<T> {
    /// Copies `image` only if it is another allocation than the last time.
    pub(crate) fn of(
        &mut self,
        gpu: &Gpu,
        image: Option<&Arc<Image<T>>>,
    ) -> Result<Option<Buffer<T>>> {
        self.0
            .take_if(|(known, _)| image.is_none_or(|image| !Arc::ptr_eq(known, image)));
        if let (None, Some(image)) = (&self.0, image) {
            self.0 = Some((image.clone(), gpu.buffer_from(image.pixels())?));
        }
        Ok(self.0.as_ref().map(|(_, buffer)| buffer.clone()))
    }
}

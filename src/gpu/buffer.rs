//! Typed device memory.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use opencl3::memory::CL_MEM_ALLOC_HOST_PTR;
use opencl3::types::{CL_BLOCKING, cl_mem_flags};

use super::memory::Memory;
use super::{Gpu, Result};

/// `len` values of `T` on the device, undefined until written. Clones share them.
#[derive(Clone)]
pub(crate) struct Buffer<T> {
    pub(super) memory: Arc<Memory>,
    len: usize,
    element: PhantomData<T>,
}

impl Gpu {
    /// Memory that only kernels touch from frame to frame.
    pub(crate) fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, 0)
    }

    /// Memory for a frame's input or output.
    pub(crate) fn host_buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let is_shared = self.info().shares_host_memory;
        self.allocate(len, if is_shared { CL_MEM_ALLOC_HOST_PTR } else { 0 })
    }

    fn allocate<T>(&self, len: usize, flags: cl_mem_flags) -> Result<Buffer<T>> {
        let memory = Memory::new(self, len.saturating_mul(size_of::<T>()), flags)?;
        Ok(Buffer::new(memory, len))
    }

    /// A buffer that holds `values`, for tables made at set-up.
    pub(crate) fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        buffer.overwrite(values)?;
        Ok(buffer)
    }
}

impl<T> Buffer<T> {
    pub(super) fn new(memory: Memory, len: usize) -> Self {
        Self {
            memory: Arc::new(memory),
            len,
            element: PhantomData,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T: Pod> Buffer<T> {
    /// Replaces the first values, and waits. This is for set-up; a frame has its own `upload`.
    pub(crate) fn overwrite(&self, values: &[T]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let (source, bytes) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the call blocks, so `values` outlives the copy.
        unsafe { self.memory.write(source, bytes, CL_BLOCKING) }
    }
}

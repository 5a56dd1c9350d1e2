//! Typed device memory.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::Pod;

use super::backend::{Memory, Usage};
use super::{Gpu, Result};

/// `len` values of `T` on the device, undefined until written. Clones share them.
#[derive(Clone)]
pub(crate) struct Buffer<T> {
    pub(super) memory: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

/// Memory, and what it counts against the device's.
pub(super) struct Allocation {
    memory: Box<dyn Memory>,
    counted: usize,
    gpu: Gpu,
}

impl Gpu {
    /// Memory that only kernels touch from frame to frame.
    pub(crate) fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, Usage::Kernels)
    }

    /// Memory that kernels read many times, and that frames upload or download. On Mesa, reading
    /// back a plain [`buffer`](Self::buffer) costs a submission of its own.
    pub(crate) fn input_buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, Usage::Input)
    }

    /// Memory that frames download.
    pub(crate) fn output_buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, Usage::Output)
    }

    fn allocate<T>(&self, len: usize, usage: Usage) -> Result<Buffer<T>> {
        let bytes = len.saturating_mul(size_of::<T>());
        self.admit(self.bytes_in_use().saturating_add(bytes), bytes)?;
        self.0.allocations.fetch_add(1, Ordering::Relaxed);
        let memory = self.0.backend.allocate(bytes, usage)?;
        Ok(Buffer::new(self, memory, len, bytes))
    }

    /// A buffer that holds `values`, for tables made at set-up.
    pub(crate) fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        buffer.overwrite(values)?;
        Ok(buffer)
    }
}

impl<T> Buffer<T> {
    pub(super) fn new(gpu: &Gpu, memory: Box<dyn Memory>, len: usize, counted: usize) -> Self {
        gpu.0.bytes_in_use.fetch_add(counted, Ordering::Relaxed);
        let gpu = gpu.clone();
        Self {
            memory: Arc::new(Allocation {
                memory,
                counted,
                gpu,
            }),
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
        self.memory.overwrite(bytemuck::cast_slice(values))
    }
}

impl Deref for Allocation {
    type Target = dyn Memory;

    fn deref(&self) -> &Self::Target {
        &*self.memory
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let in_use = &self.gpu.0.bytes_in_use;
        in_use.fetch_sub(self.counted, Ordering::Relaxed);
    }
}

//! Typed device memory.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use opencl3::command_queue::{enqueue_copy_buffer, enqueue_read_buffer, enqueue_write_buffer};
use opencl3::event::Event;
use opencl3::memory::{self, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_mem, cl_mem_flags};

use super::{DeviceError, During, Gpu};

/// `len` values of `T` on the device, undefined until written.
pub(crate) struct Buffer<T> {
    memory: memory::Buffer<u8>,
    len: usize,
    pub(super) gpu: Gpu,
    element: PhantomData<T>,
}

impl Gpu {
    /// Memory that only kernels touch from frame to frame.
    pub(crate) fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>, DeviceError> {
        Buffer::allocate(self, len, 0)
    }

    /// A buffer that holds `values`, for tables made at set-up.
    pub(crate) fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, DeviceError> {
        let buffer = self.buffer(values.len())?;
        buffer.overwrite(values)?;
        Ok(buffer)
    }
}

impl<T> Buffer<T> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.memory.get()
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.gpu
            .0
            .bytes_in_use
            .fetch_sub(self.bytes(), Ordering::Relaxed);
    }
}

impl<T: Pod> Buffer<T> {
    pub(super) fn allocate(
        gpu: &Gpu,
        len: usize,
        flags: cl_mem_flags,
    ) -> Result<Self, DeviceError> {
        let memory = raw_memory(gpu, len.saturating_mul(size_of::<T>()), flags)?;
        let buffer = Self {
            memory,
            len,
            gpu: gpu.clone(),
            element: PhantomData,
        };
        gpu.0
            .bytes_in_use
            .fetch_add(buffer.bytes(), Ordering::Relaxed);
        Ok(buffer)
    }

    /// Replaces the first values, and waits. Frames go through a [`HostBuffer`](super::HostBuffer).
    pub(crate) fn overwrite(&self, values: &[T]) -> Result<(), DeviceError> {
        assert!(values.len() <= self.len);
        if values.is_empty() {
            return Ok(());
        }
        let (queue, source) = (self.gpu.0.queue.get(), values.as_ptr().cast());
        // SAFETY: the call blocks, so `values` outlives the transfer, and they fit the buffer.
        let event = unsafe {
            enqueue_write_buffer(
                queue,
                self.handle(),
                CL_BLOCKING,
                0,
                size_of_val(values),
                source,
                0,
                std::ptr::null(),
            )
        };
        event
            .map(Event::new)
            .map(drop)
            .during("clEnqueueWriteBuffer")
    }

    /// Waits and reads everything back, for inspection. Frames go through a
    /// [`HostBuffer`](super::HostBuffer).
    pub(crate) fn to_vec(&self) -> Result<Vec<T>, DeviceError> {
        let mut values = vec![T::zeroed(); self.len];
        if self.len > 0 {
            let (queue, target) = (self.gpu.0.queue.get(), values.as_mut_ptr().cast());
            // SAFETY: the call blocks, `values` has the buffer's size, and any bytes are a `T`.
            let event = unsafe {
                enqueue_read_buffer(
                    queue,
                    self.handle(),
                    CL_BLOCKING,
                    0,
                    self.bytes(),
                    target,
                    0,
                    std::ptr::null(),
                )
            };
            event.map(Event::new).during("clEnqueueReadBuffer")?;
        }
        Ok(values)
    }

    /// Queues a copy of as many leading values as both buffers hold.
    pub(crate) fn copy_to(&self, target: &Self) -> Result<(), DeviceError> {
        let (queue, bytes) = (self.gpu.0.queue.get(), self.bytes().min(target.bytes()));
        // SAFETY: both handles are live, and the driver checks the ranges and their overlap.
        let event = unsafe {
            enqueue_copy_buffer(
                queue,
                self.handle(),
                target.handle(),
                0,
                0,
                bytes,
                0,
                std::ptr::null(),
            )
        };
        let event = event.map(Event::new).during("clEnqueueCopyBuffer")?;
        self.gpu.record("copy", 2 * bytes, event);
        Ok(())
    }
}

/// Allocates within the device's limits; `flags` must not name a host pointer.
pub(super) fn raw_memory(
    gpu: &Gpu,
    bytes: usize,
    flags: cl_mem_flags,
) -> Result<memory::Buffer<u8>, DeviceError> {
    let in_use = gpu.0.bytes_in_use.load(Ordering::Relaxed);
    gpu.admit(in_use.saturating_add(bytes), bytes)?;
    gpu.0.allocations.fetch_add(1, Ordering::Relaxed);
    // SAFETY: no host pointer is passed. OpenCL refuses a size of zero, hence the spare byte.
    let memory = unsafe {
        memory::Buffer::create(
            &gpu.0.context,
            CL_MEM_READ_WRITE | flags,
            bytes.max(1),
            std::ptr::null_mut(),
        )
    };
    memory.during("clCreateBuffer")
}

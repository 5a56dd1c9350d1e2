//! Buffers that carry a frame to or from the host.
//!
//! Where the device shares host memory, the buffer itself is mapped and nothing is copied.
//! Elsewhere a pinned staging area stays mapped, and transfers run from it at the bus's full rate.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl3::command_queue::{
    enqueue_map_buffer, enqueue_read_buffer, enqueue_unmap_mem_object, enqueue_write_buffer,
};
use opencl3::event::Event;
use opencl3::memory::{
    self, CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR, ClMem,
};
use opencl3::types::{CL_NON_BLOCKING, cl_map_flags, cl_mem};

use super::buffer::raw_memory;
use super::{Buffer, DeviceError, During, Gpu};

/// A [`Buffer`] that the host also writes or reads.
///
/// No kernel may use it between [`request`](Self::request) and [`read`](Self::read).
pub(crate) struct HostBuffer<T> {
    /// The host's view: the staging area for good, or the buffer itself while a read is pending.
    mapping: Option<Mapping>,
    /// The last transfer that touches the host's view.
    transfer: Option<Event>,
    requested: bool,
    staging: Option<memory::Buffer<u8>>,
    buffer: Buffer<T>,
}

impl Gpu {
    /// Memory for a frame's input or output.
    pub(crate) fn host_buffer<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>, DeviceError> {
        let shared = self.info().shares_host_memory;
        let flags = if shared { CL_MEM_ALLOC_HOST_PTR } else { 0 };
        let buffer = Buffer::allocate(self, len, flags)?;
        let (mut staging, mut mapping, mut transfer) = (None, None, None);
        if !shared {
            let pinned = raw_memory(self, buffer.bytes(), CL_MEM_ALLOC_HOST_PTR)?;
            let access = CL_MAP_READ | CL_MAP_WRITE;
            let (view, ready) = Mapping::new(self, pinned.get(), buffer.bytes(), access)?;
            (staging, mapping, transfer) = (Some(pinned), Some(view), Some(ready));
        }
        Ok(HostBuffer {
            mapping,
            transfer,
            requested: false,
            staging,
            buffer,
        })
    }
}

impl<T: Pod> HostBuffer<T> {
    /// Has `fill` write every value, then queues them for the device.
    pub(crate) fn write(&mut self, fill: impl FnOnce(&mut [T])) -> Result<(), DeviceError> {
        self.requested = false;
        if self.staging.is_none() {
            self.map(CL_MAP_WRITE_INVALIDATE_REGION)?;
        }
        let host = self.wait()?;
        // SAFETY: the mapping spans `len` values, is aligned for any OpenCL type, and no transfer
        // uses it now; `&mut self` excludes other views.
        fill(unsafe { std::slice::from_raw_parts_mut(host.cast(), self.len()) });
        if self.staging.is_none() {
            self.mapping = None;
            return Ok(());
        }
        let (queue, bytes) = (self.gpu.0.queue.get(), self.bytes().max(1));
        // SAFETY: the staging area is not touched again before `transfer` has ended.
        let event = unsafe {
            enqueue_write_buffer(
                queue,
                self.handle(),
                CL_NON_BLOCKING,
                0,
                bytes,
                host,
                0,
                null(),
            )
        };
        self.transfer = Some(Event::new(event.during("clEnqueueWriteBuffer")?));
        Ok(())
    }

    /// Queues the read-back without waiting for it, so that a frame waits only once.
    pub(crate) fn request(&mut self) -> Result<(), DeviceError> {
        match (&self.staging, &self.mapping) {
            (Some(_), Some(Mapping { host, .. })) => {
                let (queue, bytes) = (self.gpu.0.queue.get(), self.bytes().max(1));
                // SAFETY: the staging area is not touched again before `transfer` has ended.
                let event = unsafe {
                    enqueue_read_buffer(
                        queue,
                        self.handle(),
                        CL_NON_BLOCKING,
                        0,
                        bytes,
                        *host,
                        0,
                        null(),
                    )
                };
                self.transfer = Some(Event::new(event.during("clEnqueueReadBuffer")?));
            }
            _ => self.map(CL_MAP_READ)?,
        }
        self.requested = true;
        Ok(())
    }

    pub(super) fn is_requested(&self) -> bool {
        self.requested
    }

    /// Shows `view` the values of the last request, or of one made now.
    pub(crate) fn read<R>(&mut self, view: impl FnOnce(&[T]) -> R) -> Result<R, DeviceError> {
        if !self.requested {
            self.request()?;
        }
        self.requested = false;
        let host = self.wait()?;
        // SAFETY: as in `write`; any bytes are a valid `T`.
        let result = view(unsafe { std::slice::from_raw_parts(host.cast(), self.len()) });
        if self.staging.is_none() {
            self.mapping = None;
        }
        Ok(result)
    }

    fn map(&mut self, access: cl_map_flags) -> Result<(), DeviceError> {
        self.mapping = None;
        let (mapping, ready) = Mapping::new(&self.gpu, self.handle(), self.bytes(), access)?;
        (self.mapping, self.transfer) = (Some(mapping), Some(ready));
        Ok(())
    }

    /// Returns the host's view once the device has let go of it.
    fn wait(&mut self) -> Result<*mut c_void, DeviceError> {
        if let Some(transfer) = &self.transfer {
            transfer.wait().during("clWaitForEvents")?;
        }
        self.transfer = None;
        Ok(self.mapping.as_ref().expect("mapped by the caller").host)
    }
}

impl<T> Deref for HostBuffer<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

/// A mapped buffer, unmapped when dropped. It must be dropped before that buffer.
pub(super) struct Mapping {
    gpu: Gpu,
    memory: cl_mem,
    host: *mut c_void,
}

// SAFETY: OpenCL handles and mapped memory belong to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    /// The memory may be used once the returned event has ended.
    pub(super) fn new(
        gpu: &Gpu,
        memory: cl_mem,
        bytes: usize,
        access: cl_map_flags,
    ) -> Result<(Self, Event), DeviceError> {
        let (queue, mut host) = (gpu.0.queue.get(), null_mut());
        // SAFETY: `memory` is live, and the driver checks the range.
        let event = unsafe {
            enqueue_map_buffer(
                queue,
                memory,
                CL_NON_BLOCKING,
                access,
                0,
                bytes.max(1),
                &mut host,
                0,
                null(),
            )
        };
        let ready = Event::new(event.during("clEnqueueMapBuffer")?);
        Ok((
            Self {
                gpu: gpu.clone(),
                memory,
                host,
            },
            ready,
        ))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `host` came from mapping `memory`, and no view of it is left. The queue is in
        // order, so transfers that use it end first.
        let event = unsafe {
            enqueue_unmap_mem_object(self.gpu.0.queue.get(), self.memory, self.host, 0, null())
        };
        if let Err(error) = event.map(Event::new).during("clEnqueueUnmapMemObject") {
            self.gpu.defer(error);
        }
    }
}

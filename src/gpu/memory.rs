//! Device memory, and its way to and from the host.
//!
//! Where the device shares host memory, the buffer itself is mapped and nothing is copied.
//! Elsewhere a pinned staging area stays mapped, and transfers run from it at the bus's full rate.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use opencl3::command_queue::{
    enqueue_map_buffer, enqueue_read_buffer, enqueue_unmap_mem_object, enqueue_write_buffer,
};
use opencl3::event::Event;
use opencl3::memory::{
    self, CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR, ClMem,
};
use opencl3::types::{cl_bool, cl_event, cl_map_flags, cl_mem, cl_mem_flags};

use super::context::lock;
use super::{During, Gpu, Result};

/// For a call's `blocking`.
const QUEUED: cl_bool = opencl3::types::CL_NON_BLOCKING;

pub(super) struct Memory {
    /// The host's view between frames: the staging area, or an input that waits to be written.
    view: Mutex<Option<Mapping>>,
    buffer: memory::Buffer<u8>,
    bytes: usize,
    /// What counts against the device's memory.
    owned: usize,
    gpu: Gpu,
}

/// The host's view of a [`Memory`], which may be used once the frame has been waited for.
pub(super) struct Returning {
    view: Mapping,
    pub(super) ready: Option<Event>,
    /// Whether the next frame needs the view.
    is_kept: bool,
}

impl Memory {
    /// `flags` must not name a host pointer.
    pub(super) fn new(gpu: &Gpu, bytes: usize, flags: cl_mem_flags) -> Result<Self> {
        let buffer = allocate(gpu, bytes, flags)?;
        gpu.0.bytes_in_use.fetch_add(bytes, Ordering::Relaxed);
        Ok(Self::of(gpu, buffer, bytes, bytes))
    }

    /// The host's own memory, as a buffer.
    ///
    /// # Safety
    /// `host` must stay valid, and be changed by nothing else, until the device has finished with it.
    pub(super) unsafe fn lent(gpu: &Gpu, host: *mut [u8], access: cl_mem_flags) -> Result<Self> {
        let (bytes, flags) = (host.len(), access | memory::CL_MEM_USE_HOST_PTR);
        gpu.admit(bytes, bytes)?;
        // SAFETY: the caller's contract.
        let buffer = unsafe { memory::Buffer::create(&gpu.0.context, flags, bytes, host.cast()) };
        Ok(Self::of(gpu, buffer.during("clCreateBuffer")?, bytes, 0))
    }

    fn of(gpu: &Gpu, buffer: memory::Buffer<u8>, bytes: usize, owned: usize) -> Self {
        Self {
            view: Mutex::default(),
            buffer,
            bytes,
            owned,
            gpu: gpu.clone(),
        }
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.buffer.get()
    }

    /// Has `fill` write every byte, then queues them for the device. This waits only if the last
    /// frame has not left a view.
    pub(super) fn upload(&self, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        let view = self.take_view(CL_MAP_WRITE_INVALIDATE_REGION)?;
        // SAFETY: the view spans `bytes`, it is ours alone, and the last frame's transfers have ended.
        fill(unsafe { std::slice::from_raw_parts_mut(view.host.cast(), self.bytes) });
        if view.staging.is_none() {
            return view.unmap();
        }
        // SAFETY: the staging area is not touched again before the frame has been waited for.
        unsafe { self.write(view.host, self.bytes, QUEUED) }?;
        *lock(&self.view) = Some(view);
        Ok(())
    }

    /// Queues a copy to the buffer's start.
    ///
    /// # Safety
    /// `source` must hold `bytes` unchanged until the copy has ended.
    pub(super) unsafe fn write(
        &self,
        source: *const c_void,
        bytes: usize,
        blocking: cl_bool,
    ) -> Result<()> {
        let (queue, buffer) = (self.gpu.0.queue.get(), self.handle());
        // SAFETY: the caller's contract; the driver checks the range.
        let event =
            unsafe { enqueue_write_buffer(queue, buffer, blocking, 0, bytes, source, 0, null()) };
        event.map(release).during("clEnqueueWriteBuffer")
    }

    /// Queues what returns the memory to the host at a frame's end: to be read, to be written by the
    /// next frame, or both.
    pub(super) fn queue_return(&self, is_read: bool, is_input: bool) -> Result<Returning> {
        let (queue, buffer, bytes) = (self.gpu.0.queue.get(), self.handle(), self.bytes);
        let shares_memory = self.gpu.info().shares_host_memory;
        let (view, ready) = if shares_memory {
            let access = match (is_read, is_input) {
                (true, true) => CL_MAP_READ | CL_MAP_WRITE,
                (true, false) => CL_MAP_READ,
                (false, _) => CL_MAP_WRITE_INVALIDATE_REGION,
            };
            let (view, ready) = Mapping::new(&self.gpu, buffer, bytes, access)?;
            (view, Some(ready))
        } else {
            let view = self.take_view(CL_MAP_READ)?;
            // SAFETY: the staging area spans `bytes`, and is unmapped only later on this queue.
            let read = is_read.then(|| unsafe {
                enqueue_read_buffer(queue, buffer, QUEUED, 0, bytes, view.host, 0, null())
            });
            let ready = read.transpose().during("clEnqueueReadBuffer")?;
            (view, ready.map(Event::new))
        };
        let is_kept = is_input || !shares_memory;
        Ok(Returning {
            view,
            ready,
            is_kept,
        })
    }

    /// Shows `read` the bytes, which are aligned for any OpenCL type.
    ///
    /// # Safety
    /// `returning` must come from this memory, and its event must have ended well.
    pub(super) unsafe fn complete_return(
        &self,
        returning: Returning,
        read: impl FnOnce(&[u8]),
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        read(unsafe { std::slice::from_raw_parts(returning.view.host.cast(), self.bytes) });
        if !returning.is_kept {
            return returning.view.unmap();
        }
        *lock(&self.view) = Some(returning.view);
        Ok(())
    }

    fn take_view(&self, access: cl_map_flags) -> Result<Mapping> {
        if let Some(view) = lock(&self.view).take() {
            return Ok(view);
        }
        let (gpu, bytes) = (&self.gpu, self.bytes);
        let (view, ready) = if gpu.info().shares_host_memory {
            Mapping::new(gpu, self.handle(), bytes, access)?
        } else {
            let pinned = allocate(gpu, bytes, CL_MEM_ALLOC_HOST_PTR)?;
            let (mut view, ready) =
                Mapping::new(gpu, pinned.get(), bytes, CL_MAP_READ | CL_MAP_WRITE)?;
            view.staging = Some(pinned);
            (view, ready)
        };
        ready.wait().during("clWaitForEvents")?;
        Ok(view)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let in_use = &self.gpu.0.bytes_in_use;
        in_use.fetch_sub(self.owned, Ordering::Relaxed);
    }
}

fn release(event: cl_event) {
    drop(Event::new(event));
}

fn allocate(gpu: &Gpu, bytes: usize, flags: cl_mem_flags) -> Result<memory::Buffer<u8>> {
    gpu.admit(gpu.bytes_in_use().saturating_add(bytes), bytes)?;
    gpu.0.allocations.fetch_add(1, Ordering::Relaxed);
    let (context, flags) = (&gpu.0.context, memory::CL_MEM_READ_WRITE | flags);
    // SAFETY: no host pointer is passed. OpenCL refuses a size of zero, hence the spare byte.
    unsafe { memory::Buffer::create(context, flags, bytes.max(1), null_mut()) }
        .during("clCreateBuffer")
}

/// A mapped buffer, unmapped when dropped. It must be dropped before that buffer.
struct Mapping {
    gpu: Gpu,
    buffer: cl_mem,
    /// Null once it is unmapped.
    host: *mut c_void,
    /// The buffer, if that is a staging area.
    staging: Option<memory::Buffer<u8>>,
}

// SAFETY: OpenCL handles and mapped memory belong to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    /// The memory may be used once the returned event has ended.
    fn new(gpu: &Gpu, buffer: cl_mem, bytes: usize, access: cl_map_flags) -> Result<(Self, Event)> {
        let (queue, mut host) = (gpu.0.queue.get(), null_mut());
        // SAFETY: `buffer` is live, and the driver checks the range.
        let event = unsafe {
            enqueue_map_buffer(
                queue,
                buffer,
                QUEUED,
                access,
                0,
                bytes,
                &mut host,
                0,
                null(),
            )
        };
        let ready = Event::new(event.during("clEnqueueMapBuffer")?);
        let mapping = Self {
            gpu: gpu.clone(),
            buffer,
            host,
            staging: None,
        };
        Ok((mapping, ready))
    }

    fn unmap(mut self) -> Result<()> {
        self.release()
    }

    fn release(&mut self) -> Result<()> {
        let queue = self.gpu.0.queue.get();
        let host = std::mem::replace(&mut self.host, null_mut());
        // SAFETY: `host` came from mapping `buffer`, and no slice of it is left. The queue is in
        // order, so transfers that use it end first.
        let event = unsafe { enqueue_unmap_mem_object(queue, self.buffer, host, 0, null()) };
        event.map(release).during("clEnqueueUnmapMemObject")
    }
}

impl Drop for Mapping {
    /// Either the buffer is going too, or its frame has failed already.
    fn drop(&mut self) {
        if !self.host.is_null() {
            self.release().ok();
        }
    }
}

//! Device memory, and its way to and from the host.
//!
//! Where the device shares host memory, the buffer itself is mapped and nothing is copied.
//! Elsewhere a pinned staging area stays mapped, and transfers run from it at the bus's full rate.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use opencl3::command_queue::{
    enqueue_map_buffer, enqueue_read_buffer, enqueue_unmap_mem_object, enqueue_write_buffer,
};
use opencl3::event::Event;
use opencl3::memory::{
    self, CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR, ClMem,
};
use opencl3::types::{CL_BLOCKING, cl_bool, cl_event, cl_map_flags, cl_mem, cl_mem_flags};

use super::queue::{During, Queue, check_status};
use crate::gpu::backend::{self, Usage};
use crate::gpu::{Result, lock};

/// For a call's `blocking`.
const QUEUED: cl_bool = opencl3::types::CL_NON_BLOCKING;

pub(super) struct Memory {
    /// The host's view between frames: the staging area, or an input that waits to be written.
    view: Mutex<Option<Mapping>>,
    buffer: memory::Buffer<u8>,
    bytes: usize,
    /// Whether the host sees the buffer itself.
    is_mapped: bool,
    queue: Arc<Queue>,
}

/// The host's view of a [`Memory`], which may be used once the frame has been waited for.
struct Returning<'a> {
    view: Mapping,
    ready: Option<Event>,
    memory: &'a Memory,
    /// Whether the next frame needs the view.
    is_kept: bool,
}

impl Memory {
    pub(super) fn new(
        queue: &Arc<Queue>,
        bytes: usize,
        usage: Usage,
        is_mapped: bool,
    ) -> Result<Self> {
        let is_on_host = is_mapped && usage != Usage::Kernels;
        let buffer = allocate(
            queue,
            bytes,
            if is_on_host { CL_MEM_ALLOC_HOST_PTR } else { 0 },
        )?;
        Ok(Self::of(queue, buffer, bytes, is_mapped))
    }

    /// # Safety
    /// As [`backend::Backend::lend`].
    pub(super) unsafe fn lent(
        queue: &Arc<Queue>,
        host: *mut [u8],
        is_written: bool,
    ) -> Result<Self> {
        let access = if is_written {
            memory::CL_MEM_READ_WRITE
        } else {
            memory::CL_MEM_READ_ONLY
        };
        let (bytes, flags) = (host.len(), access | memory::CL_MEM_USE_HOST_PTR);
        // SAFETY: the caller's contract.
        let buffer = unsafe { memory::Buffer::create(&queue.context, flags, bytes, host.cast()) };
        Ok(Self::of(
            queue,
            buffer.during("clCreateBuffer")?,
            bytes,
            true,
        ))
    }

    fn of(queue: &Arc<Queue>, buffer: memory::Buffer<u8>, bytes: usize, is_mapped: bool) -> Self {
        Self {
            view: Mutex::default(),
            buffer,
            bytes,
            is_mapped,
            queue: queue.clone(),
        }
    }

    /// Queues a copy to the buffer's start.
    ///
    /// # Safety
    /// `source` must hold `bytes` unchanged until the copy has ended.
    unsafe fn write(&self, source: *const c_void, bytes: usize, blocking: cl_bool) -> Result<()> {
        let (queue, buffer) = (self.queue.lock(), self.buffer.get());
        // SAFETY: the caller's contract; the driver checks the range.
        let event = unsafe {
            enqueue_write_buffer(queue.get(), buffer, blocking, 0, bytes, source, 0, null())
        };
        event.map(release).during("clEnqueueWriteBuffer")
    }

    fn take_view(&self, access: cl_map_flags) -> Result<Mapping> {
        if let Some(view) = lock(&self.view).take() {
            return Ok(view);
        }
        let (queue, bytes) = (&self.queue, self.bytes);
        let (view, ready) = if self.is_mapped {
            Mapping::new(queue, self.buffer.get(), bytes, access)?
        } else {
            let pinned = allocate(queue, bytes, CL_MEM_ALLOC_HOST_PTR)?;
            let (mut view, ready) =
                Mapping::new(queue, pinned.get(), bytes, CL_MAP_READ | CL_MAP_WRITE)?;
            view.staging = Some(pinned);
            (view, ready)
        };
        ready.wait().during("clWaitForEvents")?;
        Ok(view)
    }
}

impl backend::Memory for Memory {
    fn handle(&self) -> usize {
        self.buffer.get().expose_provenance()
    }

    fn overwrite(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks, so `bytes` outlive the copy.
        unsafe { self.write(bytes.as_ptr().cast(), bytes.len(), CL_BLOCKING) }
    }

    /// This waits only if the last frame has not left a view.
    fn upload(&self, fill: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        let view = self.take_view(CL_MAP_WRITE_INVALIDATE_REGION)?;
        // SAFETY: the view spans `bytes`, it is ours alone, and the last frame's transfers have ended.
        fill(unsafe { std::slice::from_raw_parts_mut(view.host.cast(), self.bytes) });
        if self.is_mapped {
            return view.unmap();
        }
        // SAFETY: the staging area is not touched again before the frame has been waited for.
        unsafe { self.write(view.host, self.bytes, QUEUED) }?;
        *lock(&self.view) = Some(view);
        Ok(())
    }

    fn queue_return(
        &self,
        is_read: bool,
        is_input: bool,
    ) -> Result<Box<dyn backend::Returning + '_>> {
        let (buffer, bytes) = (self.buffer.get(), self.bytes);
        let (view, ready) = if self.is_mapped {
            let access = match (is_read, is_input) {
                (true, true) => CL_MAP_READ | CL_MAP_WRITE,
                (true, false) => CL_MAP_READ,
                (false, _) => CL_MAP_WRITE_INVALIDATE_REGION,
            };
            let (view, ready) = Mapping::new(&self.queue, buffer, bytes, access)?;
            (view, Some(ready))
        } else {
            let view = self.take_view(CL_MAP_READ)?;
            // SAFETY: the staging area spans `bytes`, and is unmapped only later on this queue.
            let read = is_read.then(|| unsafe {
                let queue = self.queue.lock();
                enqueue_read_buffer(queue.get(), buffer, QUEUED, 0, bytes, view.host, 0, null())
            });
            let ready = read.transpose().during("clEnqueueReadBuffer")?;
            (view, ready.map(Event::new))
        };
        Ok(Box::new(Returning {
            view,
            ready,
            memory: self,
            is_kept: is_input || !self.is_mapped,
        }))
    }
}

impl backend::Returning for Returning<'_> {
    unsafe fn complete(self: Box<Self>, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        if let Some(event) = &self.ready {
            check_status(event, "a read-back")?;
        }
        // SAFETY: the view spans `bytes`, and its transfer has ended well.
        read(unsafe { std::slice::from_raw_parts(self.view.host.cast(), self.memory.bytes) });
        if !self.is_kept {
            return self.view.unmap();
        }
        *lock(&self.memory.view) = Some(self.view);
        Ok(())
    }
}

fn release(event: cl_event) {
    drop(Event::new(event));
}

fn allocate(queue: &Queue, bytes: usize, flags: cl_mem_flags) -> Result<memory::Buffer<u8>> {
    let (context, flags) = (&queue.context, memory::CL_MEM_READ_WRITE | flags);
    // SAFETY: no host pointer is passed. OpenCL refuses a size of zero, hence the spare byte.
    unsafe { memory::Buffer::create(context, flags, bytes.max(1), null_mut()) }
        .during("clCreateBuffer")
}

/// A mapped buffer, unmapped when dropped. It must be dropped before that buffer.
struct Mapping {
    queue: Arc<Queue>,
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
    fn new(
        queue: &Arc<Queue>,
        buffer: cl_mem,
        bytes: usize,
        access: cl_map_flags,
    ) -> Result<(Self, Event)> {
        let mut host = null_mut();
        // SAFETY: `buffer` is live, and the driver checks the range.
        let event = unsafe {
            enqueue_map_buffer(
                queue.lock().get(),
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
            queue: queue.clone(),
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
        let queue = self.queue.lock();
        let host = std::mem::replace(&mut self.host, null_mut());
        // SAFETY: `host` came from mapping `buffer`, and no slice of it is left. The queue is in
        // order, so transfers that use it end first.
        let event = unsafe { enqueue_unmap_mem_object(queue.get(), self.buffer, host, 0, null()) };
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

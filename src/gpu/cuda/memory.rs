//! Device memory, and its way to and from the host.
//!
//! An integrated GPU writes its outputs straight into mapped host memory. It does not cache such
//! memory, so inputs, which kernels read many times, are copied as on any other GPU.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CUdeviceptr};

use super::context::{Context, call};
use crate::gpu::Result;
use crate::gpu::backend;

pub(super) struct Memory {
    address: CUdeviceptr,
    bytes: usize,
    /// Page-locked: the memory itself if it is mapped, or else a staging area, made when needed.
    host: OnceLock<*mut c_void>,
    is_mapped: bool,
    context: Arc<Context>,
}

// SAFETY: both kinds of memory belong to the context, not to a thread.
unsafe impl Send for Memory {}
// SAFETY: the host's side is touched only by the one frame that borrows the buffer's pipeline.
unsafe impl Sync for Memory {}

impl Memory {
    pub(super) fn new(context: &Arc<Context>, bytes: usize, is_mapped: bool) -> Result<Self> {
        let mut memory = Self {
            address: 0,
            bytes,
            host: OnceLock::new(),
            is_mapped,
            context: context.clone(),
        };
        // SAFETY: the host's memory is allocated as mappable. CUDA refuses a size of zero.
        memory.address = context.with(|_| unsafe {
            match is_mapped {
                true => call!(cuMemHostGetDevicePointer_v2(&out, memory.host()?, 0)),
                false => call!(cuMemAlloc_v2(&out, bytes.max(1))),
            }
        })?;
        Ok(memory)
    }

    fn host(&self) -> Result<*mut c_void> {
        if let Some(&host) = self.host.get() {
            return Ok(host);
        }
        let (bytes, flags) = (self.bytes.max(1), CU_MEMHOSTALLOC_DEVICEMAP);
        // SAFETY: the context is current.
        let host = self
            .context
            .with(|_| unsafe { call!(cuMemHostAlloc(&out, bytes, flags)) })?;
        Ok(*self.host.get_or_init(|| host))
    }

    /// Queues a copy to the buffer's start.
    ///
    /// # Safety
    /// `source` must hold `bytes` unchanged until the copy has ended.
    unsafe fn write(&self, source: *const c_void, bytes: usize) -> Result<()> {
        assert!(bytes <= self.bytes);
        // SAFETY: the caller's contract, and the check above.
        let copy =
            |stream| unsafe { call!(cuMemcpyHtoDAsync_v2(self.address, source, bytes, stream)) };
        self.context.with(copy)
    }
}

impl backend::Memory for Memory {
    fn handle(&self) -> usize {
        self.address as usize
    }

    fn overwrite(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the copy is waited for while `bytes` are borrowed.
        unsafe { self.write(bytes.as_ptr().cast(), bytes.len()) }?;
        self.context.wait()
    }

    fn upload(&self, fill: &mut dyn FnMut(&mut [u8])) -> Result<()> {
        let host = self.host()?;
        // SAFETY: the area spans `bytes`, and the last frame's transfers have ended.
        fill(unsafe { std::slice::from_raw_parts_mut(host.cast(), self.bytes) });
        if self.is_mapped {
            return Ok(());
        }
        // SAFETY: the area is not touched again before the frame has been waited for.
        unsafe { self.write(host, self.bytes) }
    }

    fn queue_return(&self, is_read: bool, _: bool) -> Result<Box<dyn backend::Returning + '_>> {
        let (host, bytes) = (self.host()?, self.bytes);
        if is_read && !self.is_mapped {
            // SAFETY: both sides span `bytes`, and are freed only after a wait.
            let copy =
                |stream| unsafe { call!(cuMemcpyDtoHAsync_v2(host, self.address, bytes, stream)) };
            self.context.with(copy)?;
        }
        Ok(Box::new(self))
    }
}

impl backend::Returning for &Memory {
    unsafe fn complete(self: Box<Self>, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        // SAFETY: the area spans `bytes`, and the device has finished with it.
        read(unsafe { std::slice::from_raw_parts(self.host()?.cast(), self.bytes) });
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(&host) = self.host.get() {
            // SAFETY: queued work has ended, and no slice of the area is left.
            self.context
                .release(|| unsafe { call!(cuMemFreeHost(host)) });
        }
        if !self.is_mapped && self.address != 0 {
            // SAFETY: queued work has ended.
            self.context
                .release(|| unsafe { call!(cuMemFree_v2(self.address)) });
        }
    }
}

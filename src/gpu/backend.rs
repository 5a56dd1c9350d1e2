//! What OpenCL and CUDA each provide. Handles are plain words, live for as long as their owner.

use std::ops::Range;
use std::time::Duration;

use super::grid::Slice;
use super::{Result, Source};

/// An open device, with one queue that runs in order.
pub(super) trait Backend: Send + Sync {
    /// The compiler's options that every program has.
    fn options(&self) -> String;

    fn build(&self, source: Source, options: &str) -> Result<Box<dyn Module>>;

    /// From what [`Module::binary`] gave.
    fn load(&self, binary: &[u8], options: &str) -> Result<Box<dyn Module>>;

    fn allocate(&self, bytes: usize, usage: Usage) -> Result<Box<dyn Memory>>;

    /// The host's own memory as a buffer. Only a CPU is asked for this.
    ///
    /// # Safety
    /// `host` must stay valid, and be changed by nothing else, until the device has finished with it.
    unsafe fn lend(&self, _host: *mut [u8], _is_written: bool) -> Result<Box<dyn Memory>> {
        unreachable!("only OpenCL has CPU devices")
    }

    /// Starts a frame.
    fn begin(&self, is_timed: bool) -> Result<Box<dyn Commands>>;
}

/// A built program.
pub(super) trait Module: Send + Sync {
    fn kernel(&self, name: &'static str) -> Result<Kernel>;

    fn binary(&self) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub(super) handle: usize,
    /// The most work-items that a group may have.
    pub(super) max_group: usize,
    /// Bytes of each work-item's variables that are in memory, not in registers.
    pub(super) scratch: usize,
}

/// One frame's launches.
pub(super) trait Commands {
    /// # Safety
    /// `kernel` and the buffers must be live and of this device, and `arguments` fit the kernel.
    unsafe fn launch(
        &mut self,
        name: &'static str,
        kernel: Kernel,
        slice: Slice,
        arguments: &[&[u8]],
    ) -> Result<()>;

    /// # Safety
    /// Both buffers must be live and of this device, and hold `bytes`.
    unsafe fn copy(&mut self, from: usize, to: usize, bytes: usize) -> Result<()>;

    /// Hands what is queued to the device as a job of its own.
    fn submit(&mut self) -> Result<()>;

    /// Waits for all that is queued.
    fn wait(&mut self) -> Result<()>;

    /// After the wait: when each launch and copy ran, or the first one's error. All times are zero
    /// unless the frame is timed.
    fn spans(&self) -> Result<Vec<Range<Duration>>>;
}

/// Who touches a buffer from frame to frame.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Kernels,
    /// The host too, and kernels read it many times.
    Input,
    /// The host reads it.
    Output,
}

pub(super) trait Memory: Send + Sync {
    /// What a kernel is passed.
    fn handle(&self) -> usize;

    /// Replaces the first bytes, and waits.
    fn overwrite(&self, bytes: &[u8]) -> Result<()>;

    /// Has `fill` write every byte, then queues them for the device.
    fn upload(&self, fill: &mut dyn FnMut(&mut [u8])) -> Result<()>;

    /// Queues what returns the memory to the host at a frame's end: to be read, to be written by the
    /// next frame, or both.
    fn queue_return(&self, is_read: bool, is_input: bool) -> Result<Box<dyn Returning + '_>>;
}

/// Memory on its way to the host.
pub(super) trait Returning {
    /// Shows `read` the bytes, which are aligned for any kernel's type.
    ///
    /// # Safety
    /// The queue must have been waited for.
    unsafe fn complete(self: Box<Self>, read: &mut dyn FnMut(&[u8])) -> Result<()>;
}

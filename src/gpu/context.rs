//! An open OpenCL device.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;

use super::{DeviceError, DeviceInfo, DeviceSettings, During, Profile, Result, cache};

/// An open OpenCL device of any kind, with its queue.
#[derive(Clone)]
pub(crate) struct Gpu(pub(super) Arc<Shared>);

pub(super) struct Shared {
    info: DeviceInfo,
    profile: Profile,
    pub(super) programs: Mutex<HashMap<cache::Key, Arc<opencl3::program::Program>>>,
    pub(super) bytes_in_use: AtomicUsize,
    pub(super) allocations: AtomicUsize,
    pub(super) queue: CommandQueue,
    pub(super) context: Context,
}

impl Gpu {
    pub(super) fn open(info: &DeviceInfo, settings: &DeviceSettings) -> Result<Self> {
        let profile = settings.profile_for(info)?;
        let context = Context::from_device(&info.handle).during("clCreateContext")?;
        // The Raspberry Pi's driver cannot time its kernels, and refuses a queue that would.
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .or_else(|_| CommandQueue::create_default(&context, 0))
            .during("clCreateCommandQueue")?;
        Ok(Self(Arc::new(Shared {
            info: settings.cap(info),
            profile,
            programs: Mutex::default(),
            bytes_in_use: AtomicUsize::new(0),
            allocations: AtomicUsize::new(0),
            queue,
            context,
        })))
    }

    /// The device, with its limits lowered to any that were forced.
    pub(crate) fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Which kernel variants to run; never [`Profile::Auto`].
    pub(crate) fn profile(&self) -> Profile {
        self.0.profile
    }

    /// The pixels that a work-item takes in `kernels/lanes.cl`: `on_cpu`, or one on a GPU.
    pub(crate) fn lanes(&self, on_cpu: usize) -> usize {
        match self.profile() {
            Profile::Cpu => on_cpu,
            _ => 1,
        }
    }

    /// Refuses work that needs `total` bytes, or `largest` bytes in one buffer, past the limits.
    pub(super) fn admit(&self, total: usize, largest: usize) -> Result<()> {
        let info = self.info();
        let what = "device memory (bytes; see `max_memory_mb`)";
        DeviceError::unless_within(what, total, info.memory)?;
        DeviceError::unless_within("one buffer (bytes)", largest, info.max_allocation)
    }

    /// How many buffers have been made so far.
    pub(crate) fn allocations(&self) -> usize {
        self.0.allocations.load(Ordering::Relaxed)
    }

    pub(super) fn bytes_in_use(&self) -> usize {
        self.0.bytes_in_use.load(Ordering::Relaxed)
    }
}

/// The guarded collections stay whole if a holder panics, so poison is ignored.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

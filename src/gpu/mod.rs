//! OpenCL devices, programs, buffers and timing. All of the crate's OpenCL `unsafe` is here.
//!
//! A frame is a run of writes, launches and read requests on one in-order queue, closed by one
//! `finish`. Buffers and kernels outlive frames.
#![allow(unsafe_code)]

mod buffer;
mod cache;
mod discovery;
mod error;
mod footprint;
mod host_buffer;
mod kernel;
mod loan;
mod output;
mod program;
mod settings;
#[cfg(test)]
pub(crate) mod testing;
mod timing;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;

pub(crate) use buffer::Buffer;
#[cfg(feature = "ros")]
pub(crate) use cache::POCL_FOLDER;
pub(crate) use cache::lend_pocl_a_folder;
pub(crate) use discovery::select;
pub use discovery::{DeviceInfo, DeviceKind, list_devices};
pub use error::DeviceError;
use error::During;
pub(crate) use footprint::Footprint;
pub(crate) use host_buffer::HostBuffer;
pub(crate) use kernel::{Arg, Grid, Kernel};
pub(crate) use output::{Output, Reach};
pub(crate) use program::{Defines, Program, Source, source};
pub use settings::{DeviceSettings, Profile};
pub use timing::{StageTime, Timings};

use crate::params::Table;

/// Where pipelines compute: an OpenCL device, or the plain Rust twins. Clones share one queue.
#[derive(Clone)]
pub struct Device {
    gpu: Option<Gpu>,
}

impl Device {
    /// Opens the device that `settings` ask for.
    ///
    /// # Errors
    /// If there is no such device; another one is never taken in its place.
    pub fn open(settings: &DeviceSettings) -> Result<Self, DeviceError> {
        settings.validate()?;
        if settings.device.eq_ignore_ascii_case("reference") {
            return Ok(Self::reference());
        }
        let devices = list_devices()?;
        let info = select(&devices, &settings.device)?;
        if settings.device.eq_ignore_ascii_case("auto") && info.kind != DeviceKind::Gpu {
            tracing::warn!(
                "no OpenCL GPU found, so falling back to {}. For a GPU, {}",
                info.name,
                discovery::missing_gpu_advice()
            );
        }
        Ok(Gpu::open(info, settings)?.into())
    }

    /// The sequential twins, which need no OpenCL.
    pub fn reference() -> Self {
        Self { gpu: None }
    }

    /// The device's name, or `reference`.
    pub fn name(&self) -> &str {
        self.gpu().map_or("reference", |gpu| &gpu.info().name)
    }

    /// Bytes held in buffers on the device.
    pub fn memory_in_use(&self) -> usize {
        self.gpu()
            .map_or(0, |gpu| gpu.0.bytes_in_use.load(Ordering::Relaxed))
    }

    /// `None` selects the twins.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// [`Gpu::finish`]; the twins have nothing to wait for.
    pub(crate) fn finish(&self) -> Result<Timings, DeviceError> {
        self.gpu().map_or(Ok(Timings::default()), Gpu::finish)
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self { gpu: Some(gpu) }
    }
}

/// Packed pixels that one pipeline hands to the next, wherever the [`Device`] keeps them.
#[derive(Clone, Copy)]
pub(crate) enum Plane<'a, T> {
    Device(&'a Buffer<T>),
    Host(&'a [T]),
}

impl<'a, T> Plane<'a, T> {
    /// Panics if the pipelines were built on different [`Device`]s.
    pub(crate) fn on_device(&self) -> &'a Buffer<T> {
        match self {
            Self::Device(buffer) => buffer,
            Self::Host(_) => unreachable!("a kernel was handed a twin's plane"),
        }
    }

    /// Panics if the pipelines were built on different [`Device`]s.
    pub(crate) fn on_host(&self) -> &'a [T] {
        match self {
            Self::Host(pixels) => pixels,
            Self::Device(_) => unreachable!("a twin was handed a kernel's plane"),
        }
    }
}

/// An open OpenCL device of any kind, with its queue.
#[derive(Clone)]
pub(crate) struct Gpu(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    profile: Profile,
    programs: Mutex<HashMap<cache::Key, Arc<opencl3::program::Program>>>,
    deferred: Mutex<Option<DeviceError>>,
    launches: Mutex<Vec<timing::Launch>>,
    bytes_in_use: AtomicUsize,
    allocations: AtomicUsize,
    queue: CommandQueue,
    context: Context,
}

impl Gpu {
    fn open(info: &DeviceInfo, settings: &DeviceSettings) -> Result<Self, DeviceError> {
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
            deferred: Mutex::default(),
            launches: Mutex::default(),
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

    /// Refuses work that needs `total` bytes, or `largest` bytes in one buffer, past the limits.
    fn admit(&self, total: usize, largest: usize) -> Result<(), DeviceError> {
        let info = self.info();
        DeviceError::unless_within(
            "device memory (bytes; see `max_memory_mb`)",
            total,
            info.memory,
        )?;
        DeviceError::unless_within("one buffer (bytes)", largest, info.max_allocation)
    }

    /// How many buffers have been made so far.
    pub(crate) fn allocations(&self) -> usize {
        self.0.allocations.load(Ordering::Relaxed)
    }

    /// Waits for all that is queued, and returns the times of the launches since the last call.
    pub(crate) fn finish(&self) -> Result<Timings, DeviceError> {
        let launches = std::mem::take(&mut *lock(&self.0.launches));
        self.0.queue.finish().during("clFinish")?;
        match lock(&self.0.deferred).take() {
            Some(error) => Err(error),
            None => Timings::from_launches(&launches),
        }
    }

    /// Keeps an error from a destructor for the next [`Gpu::finish`].
    fn defer(&self, error: DeviceError) {
        lock(&self.0.deferred).get_or_insert(error);
    }
}

/// The guarded collections stay whole if a holder panics, so poison is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;

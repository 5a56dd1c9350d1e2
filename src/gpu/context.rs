//! An open device.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::backend::{Backend, Module};
use super::cuda::Cuda;
use super::info::Handle;
use super::opencl::OpenCl;
use super::pace::Pace;
use super::proof::Proof;
use super::{DeviceError, DeviceInfo, DeviceSettings, Profile, Result, cache};

/// An open device of any kind, with its queue.
#[derive(Clone)]
pub(crate) struct Gpu(pub(super) Arc<Shared>);

pub(super) struct Shared {
    info: DeviceInfo,
    profile: Profile,
    pub(super) programs: Mutex<HashMap<cache::Key, Arc<dyn Module>>>,
    /// Those that no frame is using.
    pub(super) proofs: Mutex<Vec<Proof>>,
    pub(super) pace: Pace,
    pub(super) is_timed: AtomicBool,
    pub(super) bytes_in_use: AtomicUsize,
    pub(super) allocations: AtomicUsize,
    pub(super) backend: Box<dyn Backend>,
}

impl Gpu {
    pub(super) fn open(whole: &DeviceInfo, settings: &DeviceSettings) -> Result<Self> {
        let (profile, info) = (settings.profile_for(whole)?, settings.cap(whole)?);
        let backend: Box<dyn Backend> = match info.handle {
            Handle::OpenCl(device) => Box::new(OpenCl::open(&info, device)?),
            Handle::Cuda {
                device,
                architecture,
            } => {
                let part = Some(info.compute_units).filter(|&units| units < whole.compute_units);
                Box::new(Cuda::open(&info, device, architecture, part)?)
            }
        };
        // CUDA's GPUs can interrupt a job, as CPUs can, and so let it run for seconds.
        let has_deadline = profile != Profile::Cpu && !info.is_cuda();
        Ok(Self(Arc::new(Shared {
            pace: if has_deadline {
                Pace::of(info.compute_units)
            } else {
                Pace::unlimited()
            },
            info,
            profile,
            programs: Mutex::default(),
            proofs: Mutex::default(),
            is_timed: AtomicBool::new(false),
            bytes_in_use: AtomicUsize::new(0),
            allocations: AtomicUsize::new(0),
            backend,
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

//! What is known of a device before it is opened.

use std::fmt;

/// What kind of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor, integrated or discrete.
    Gpu,
    /// The host's cores.
    Cpu,
    /// An accelerator or a simulator.
    Other,
}

/// A device and its limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The position in [`list_devices`](super::list_devices), which the `device` parameter accepts.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// The name of its OpenCL platform, or `CUDA`.
    pub platform: String,
    /// The versions of its driver and its compiler.
    pub version: String,
    /// The kind of processor.
    pub kind: DeviceKind,
    /// Whether buffers live in the host's memory.
    pub shares_host_memory: bool,
    /// Compute units.
    pub compute_units: usize,
    /// Global memory, in bytes.
    pub memory: usize,
    /// The largest buffer, in bytes.
    pub max_allocation: usize,
    /// Local memory for one work-group, in bytes.
    pub local_memory: usize,
    /// The most work-items in a group.
    pub max_work_group: usize,
    pub(super) handle: Handle,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    OpenCl(opencl3::device::Device),
    Cuda { device: i32, architecture: i32 },
}

impl DeviceInfo {
    pub(super) fn is_cuda(&self) -> bool {
        matches!(self.handle, Handle::Cuda { .. })
    }

    pub(super) fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    /// Mesa's OpenCL.
    pub(super) fn is_rusticl(&self) -> bool {
        self.platform == "rusticl"
    }

    /// Mesa's older OpenCL, which stops at 1.1 and so builds none of our programs.
    pub(super) fn is_clover(&self) -> bool {
        self.platform == "Clover"
    }

    /// Mesa's software device silently leaves its loops after 65535 turns of one work-item.
    pub(super) fn cuts_loops_short(&self) -> bool {
        self.kind == DeviceKind::Cpu && self.is_rusticl()
    }

    /// NVIDIA's GPUs give a work-item up to 255 registers.
    pub(crate) fn is_nvidia(&self) -> bool {
        self.is_cuda() || self.platform == "NVIDIA CUDA"
    }

    /// The Raspberry Pi's GPU has few registers, and its driver does not report spills.
    pub(crate) fn is_v3d(&self) -> bool {
        self.name.starts_with("V3D")
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            DeviceKind::Gpu => "GPU",
            DeviceKind::Cpu => "CPU",
            DeviceKind::Other => "other",
        };
        write!(
            f,
            "{}: {} ({kind}, {})",
            self.index, self.name, self.platform
        )
    }
}

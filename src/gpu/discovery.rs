//! Lists the devices of all platforms, picks one, and explains an empty list.

use std::fmt;
use std::path::{Path, PathBuf};

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use rustix::fs::{Access, access};

use super::DeviceError;

const DRIVER_PACKAGES: &str = "intel-opencl-icd for Intel, mesa-opencl-icd for AMD and Mali, the \
                               vendor's driver for NVIDIA, or pocl-opencl-icd to run on the CPU";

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

/// An OpenCL device and its limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The position in [`list_devices`], which the `device` parameter accepts.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// The name of its platform.
    pub platform: String,
    /// Its OpenCL version and its driver's.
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
    pub(super) handle: Device,
}

impl DeviceInfo {
    /// Mesa's software device silently leaves its loops after 65535 turns of one work-item.
    pub(super) fn cuts_loops_short(&self) -> bool {
        self.kind == DeviceKind::Cpu && self.platform == "rusticl"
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

/// Lists the devices of all platforms.
///
/// # Errors
/// If there is none, with what to install or change.
pub fn list_devices() -> Result<Vec<DeviceInfo>, DeviceError> {
    // Drivers such as PoCL race when two threads make their first call at once.
    static FIRST_CALLS: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = FIRST_CALLS.lock();

    let platforms = get_platforms();
    if matches!(platforms, Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED))) {
        let advice = format!(
            "the loader libOpenCL.so.1 is missing; install ocl-icd-libopencl1 and a driver \
             ({DRIVER_PACKAGES})"
        );
        return Err(DeviceError::Unavailable { advice });
    }
    let mut devices = Vec::new();
    for platform in platforms.unwrap_or_default() {
        // A driver without its hardware fails here, and must not hide the other platforms.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            match describe(devices.len(), &platform, Device::new(id)) {
                Ok(info) => devices.push(info),
                Err(error) => tracing::warn!("skipping a device that answers with {error}"),
            }
        }
    }
    if devices.is_empty() {
        let advice = format!(
            "{}. PoCL also hides the CPU unless it can write to its cache: where the home folder \
             is read-only, set XDG_CACHE_HOME to a writable one",
            missing_gpu_advice()
        );
        return Err(DeviceError::Unavailable { advice });
    }
    Ok(devices)
}

fn describe(index: usize, platform: &Platform, handle: Device) -> Result<DeviceInfo, ClError> {
    let bytes = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
    let types = handle.dev_type()?;
    let item_limits = handle.max_work_item_sizes()?;
    Ok(DeviceInfo {
        index,
        name: handle.name()?.trim().to_owned(),
        platform: platform.name()?,
        version: format!(
            "{}, driver {}",
            handle.version()?.trim(),
            handle.driver_version()?
        ),
        kind: if types & CL_DEVICE_TYPE_GPU != 0 {
            DeviceKind::Gpu
        } else if types & CL_DEVICE_TYPE_CPU != 0 {
            DeviceKind::Cpu
        } else {
            DeviceKind::Other
        },
        // Deprecated since OpenCL 2.0, so a driver may decline to answer.
        shares_host_memory: handle.host_unified_memory().unwrap_or(false),
        compute_units: handle.max_compute_units()? as usize,
        memory: bytes(handle.global_mem_size()?),
        max_allocation: bytes(handle.max_mem_alloc_size()?),
        local_memory: bytes(handle.local_mem_size()?),
        max_work_group: (item_limits.into_iter().take(2))
            .fold(handle.max_work_group_size()?, usize::min),
        handle,
    })
}

/// The device that the `device` parameter names.
pub(crate) fn select<'a>(
    devices: &'a [DeviceInfo],
    wanted: &str,
) -> Result<&'a DeviceInfo, DeviceError> {
    let first = |kind| devices.iter().find(|device| device.kind == kind);
    let gpu = || {
        let gpus = devices
            .iter()
            .filter(|device| device.kind == DeviceKind::Gpu);
        gpus.min_by_key(|device| device.shares_host_memory)
    };
    let text = wanted.trim().to_lowercase();
    let found = match (text.as_str(), text.parse::<usize>()) {
        ("auto", _) => gpu().or(first(DeviceKind::Cpu)).or(devices.first()),
        ("gpu", _) => gpu(),
        ("cpu", _) => first(DeviceKind::Cpu),
        ("", _) => None,
        // Longer numbers are models, such as 630 or 4090.
        (_, Ok(index)) if index < 100 => devices.get(index),
        _ => devices.iter().find(|device| {
            [&device.name, &device.platform]
                .iter()
                .any(|name| name.to_lowercase().contains(&text))
        }),
    };
    found.ok_or_else(|| DeviceError::NotFound {
        wanted: wanted.to_owned(),
        present: devices.iter().map(ToString::to_string).collect(),
    })
}

/// Says which of ICD file, permission or driver keeps a GPU out of the list.
pub(super) fn missing_gpu_advice() -> String {
    let vendors =
        std::env::var_os("OCL_ICD_VENDORS").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let in_vendors = |what: &str| {
        format!(
            "{what} {}; install a driver ({DRIVER_PACKAGES})",
            vendors.display()
        )
    };
    let is_render_node = |path: &PathBuf| path.to_string_lossy().contains("renderD");
    let render_nodes: Vec<_> = entries("/dev/dri".as_ref())
        .filter(is_render_node)
        .collect();
    let denied = |node: &&PathBuf| access(*node, Access::READ_OK | Access::WRITE_OK).is_err();
    if vendors.is_absolute() && !vendors.is_file() && entries(&vendors).next().is_none() {
        in_vendors("no ICD file registers a driver in")
    } else if let Some(node) = render_nodes.iter().find(denied) {
        format!(
            "permission to open {} is missing; add the user to the `render` group and log in again",
            node.display()
        )
    } else if render_nodes.is_empty() {
        in_vendors(
            "/dev/dri has no render device (a container needs `--device /dev/dri`), and no GPU driver works in",
        )
    } else {
        in_vendors("no driver for this machine's GPU is among those in")
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

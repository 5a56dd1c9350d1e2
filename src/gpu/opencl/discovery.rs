//! The devices of all OpenCL platforms.

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};

use crate::gpu::info::{DeviceInfo, DeviceKind, Handle};

/// Its PCI vendor number.
const AMD: u32 = 0x1002;

/// AMD's integrated GPUs, by the chip that Mesa or ROCm puts in a device's name.
#[rustfmt::skip]
const APUS: [&str; 26] = [
    "kaveri", "kabini", "carrizo", "stoney", "raven", "raven2", "renoir", "vangogh", "rembrandt",
    "raphael_mendocino", "phoenix", "phoenix2", "gfx902", "gfx909", "gfx90c", "gfx1033", "gfx1035",
    "gfx1036", "gfx1037", "gfx1103", "gfx1103_r1", "gfx1103_r2", "gfx1150", "gfx1151", "gfx1152",
    "gfx1153",
];

pub(in crate::gpu) fn has_loader() -> bool {
    !matches!(get_platforms(), Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)))
}

pub(in crate::gpu) fn devices() -> Vec<DeviceInfo> {
    // Drivers such as PoCL race when two threads make their first call at once.
    static FIRST_CALLS: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = FIRST_CALLS.lock();

    let mut devices = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        // A driver without its hardware fails here, and must not hide the other platforms.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            match describe(&platform, Device::new(id)) {
                Ok(info) => devices.push(info),
                Err(error) => tracing::warn!("skipping a device that answers with {error}"),
            }
        }
    }
    devices
}

fn describe(platform: &Platform, handle: Device) -> Result<DeviceInfo, ClError> {
    let bytes = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
    let types = handle.dev_type()?;
    let item_limits = handle.max_work_item_sizes()?;
    let info = DeviceInfo {
        index: 0,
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
        handle: Handle::OpenCl(handle),
    };
    let is_amd = handle.vendor_id()? == AMD;
    Ok(if is_amd {
        correct_for_apu(info, system_memory())
    } else {
        info
    })
}

fn system_memory() -> usize {
    let system = rustix::system::sysinfo();
    (system.totalram as usize).saturating_mul(system.mem_unit as usize)
}

/// Drivers report an APU as a card whose memory is the little that the firmware set aside. Linux
/// also lets it use half of the system's.
pub(in crate::gpu) fn correct_for_apu(info: DeviceInfo, system_memory: usize) -> DeviceInfo {
    let name = info.name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    if !words.any(|word| APUS.contains(&word)) {
        return info;
    }
    DeviceInfo {
        shares_host_memory: true,
        memory: info.memory.max(system_memory / 2),
        ..info
    }
}

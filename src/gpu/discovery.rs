//! Lists the devices of both back ends, and finds those that the `device` parameter names.

use super::{DeviceError, DeviceInfo, DeviceKind, Result, cuda, missing_gpu_advice, opencl};

/// Lists the devices of all OpenCL platforms, then CUDA's.
///
/// # Errors
/// If there is none, with what to install or change.
pub fn list_devices() -> Result<Vec<DeviceInfo>, DeviceError> {
    let found = opencl::devices().into_iter().chain(cuda::devices());
    let devices = Vec::from_iter(
        found
            .enumerate()
            .map(|(index, info)| DeviceInfo { index, ..info }),
    );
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

/// The devices that the `device` parameter allows, best first; at least one.
pub(crate) fn candidates<'a>(
    devices: &'a [DeviceInfo],
    wanted: &str,
) -> Result<Vec<&'a DeviceInfo>> {
    let ranked = |is_allowed: fn(&DeviceInfo) -> bool| {
        let mut found = Vec::from_iter(devices.iter().filter(|d| is_allowed(d) && !d.is_clover()));
        found.sort_by_key(|device| match device.kind {
            DeviceKind::Gpu => (0, device.is_cuda(), device.shares_host_memory),
            DeviceKind::Cpu => (1, false, device.cuts_loops_short()),
            DeviceKind::Other => (2, false, false),
        });
        found
    };
    let text = wanted.trim().to_lowercase();
    let is_named = |device: &&DeviceInfo| {
        let names = [&device.name, &device.platform];
        names.iter().any(|name| name.to_lowercase().contains(&text))
    };
    let found = match (text.as_str(), text.parse::<usize>()) {
        ("auto", _) => ranked(|_| true),
        ("gpu", _) => ranked(|device| device.kind == DeviceKind::Gpu),
        ("cpu", _) => ranked(|device| device.kind == DeviceKind::Cpu),
        ("cuda", _) => ranked(DeviceInfo::is_cuda),
        ("", _) => Vec::new(),
        // Longer numbers are models, such as 630 or 4090.
        (_, Ok(index)) if index < 100 => Vec::from_iter(devices.get(index)),
        _ => Vec::from_iter(
            devices
                .iter()
                .filter(is_named)
                .min_by_key(|d| d.is_clover()),
        ),
    };
    if !found.is_empty() {
        return Ok(found);
    }
    Err(match text.as_str() {
        "auto" => DeviceError::Unavailable {
            advice: format!("Clover is too old, at OpenCL 1.1; {}", missing_gpu_advice()),
        },
        "cuda" => DeviceError::NoCuda {
            advice: cuda::obstacle()
                .unwrap_or_else(|| "NVIDIA's driver, libcuda.so.1, is missing".to_owned()),
        },
        _ => DeviceError::NotFound {
            wanted: wanted.to_owned(),
            present: devices.iter().map(ToString::to_string).collect(),
        },
    })
}

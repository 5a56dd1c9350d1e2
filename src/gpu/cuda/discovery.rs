//! CUDA's devices.

use std::ffi::CStr;
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUdevice_attribute::*};

use super::compiler;
use super::context::call;
use crate::gpu::Result;
use crate::gpu::info::{DeviceInfo, DeviceKind, Handle};

// SAFETY: loading NVIDIA's library has no effect until `cuInit`.
static HAS_DRIVER: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });

pub(in crate::gpu) fn devices() -> Vec<DeviceInfo> {
    let found = HAS_DRIVER.then(list).and_then(Result::ok);
    found.unwrap_or_default()
}

/// What keeps CUDA from working on a machine that has NVIDIA's driver.
pub(in crate::gpu) fn obstacle() -> Option<String> {
    if !*HAS_DRIVER {
        return None;
    }
    if compiler::version().is_none() {
        return Some(
            "NVIDIA's driver is there, but not its compiler libnvrtc.so: install cuda-nvrtc (on a \
             Jetson, nvidia-cuda), and have its folder in LD_LIBRARY_PATH"
                .to_owned(),
        );
    }
    let error = list().err()?;
    Some(format!(
        "{error}; on a Jetson the user must be in the groups `video` and `render`, and a container \
         needs `--runtime nvidia`"
    ))
}

fn list() -> Result<Vec<DeviceInfo>> {
    let Some(compiler) = compiler::version() else {
        return Ok(Vec::new());
    };
    // SAFETY: the driver is loaded, and `cuInit` may be repeated.
    let count = unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&out))) }?;
    (0..count)
        .map(|number| describe(number, compiler))
        .collect()
}

fn describe(number: i32, [major, minor]: [i32; 2]) -> Result<DeviceInfo> {
    let mut name = [0_u8; 256];
    // SAFETY: the driver is started, and is given the name's length.
    let (device, memory, driver) = unsafe {
        let device = call!(cuDeviceGet(&out, number))?;
        call!(cuDeviceGetName(
            name.as_mut_ptr().cast(),
            name.len() as i32 - 1,
            device
        ))?;
        let memory = call!(cuDeviceTotalMem_v2(&out, device))?;
        (device, memory, call!(cuDriverGetVersion(&out))?)
    };
    // SAFETY: the driver gave `device`.
    let get = |attribute| unsafe { call!(cuDeviceGetAttribute(&out, attribute, device)) };
    let architecture = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    let driver = format!("{}.{}", driver / 1000, driver % 1000 / 10);
    Ok(DeviceInfo {
        index: 0,
        name: name.to_string_lossy().into_owned(),
        platform: "CUDA".to_owned(),
        version: format!("sm_{architecture}, driver for CUDA {driver}, NVRTC {major}.{minor}"),
        kind: DeviceKind::Gpu,
        shares_host_memory: get(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        memory,
        max_allocation: memory,
        local_memory: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)? as usize,
        max_work_group: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
        handle: Handle::Cuda {
            device,
            architecture,
        },
    })
}

//! Devices for tests.
//!
//! Tests named `*_equals_reference` compare kernels with the reference on small, awkward sizes.
//! `scripts/test kernels` runs them again on Oclgrind and rusticl, and hands every program that
//! they build to Intel's compiler.

use super::cache::Key;
use super::{Device, DeviceInfo, DeviceSettings, Gpu, Profile, Source, list_devices, select};

/// The device that `auto` takes, or the one that `PARALLAX_TEST_DEVICE` names.
pub(crate) fn device() -> Device {
    device_with(|_| ())
}

pub(crate) fn device_with(change: impl FnOnce(&mut DeviceSettings)) -> Device {
    let mut settings = DeviceSettings::default();
    if let Ok(device) = std::env::var("PARALLAX_TEST_DEVICE") {
        settings.device = device;
    }
    change(&mut settings);
    // A device that refuses the CPU's kernels never runs them, so it is tested with its own.
    let refuses_cpu = |devices: Vec<_>| {
        select(&devices, &settings.device).is_ok_and(DeviceInfo::cuts_loops_short)
    };
    if settings.device_profile == Profile::Cpu && list_devices().is_ok_and(refuses_cpu) {
        settings.device_profile = Profile::Auto;
    }
    Device::open(&settings).expect("tests need an OpenCL device")
}

/// [`device`] in each kernel profile, and under the work-group limits of weak GPUs.
pub(crate) fn variants() -> impl Iterator<Item = (String, Device)> {
    use Profile::{Cpu, Discrete, Integrated};
    [
        (Cpu, 0),
        (Discrete, 0),
        (Integrated, 0),
        (Integrated, 64),
        (Integrated, 12),
    ]
    .into_iter()
    .map(|(profile, limit)| {
        let device = device_with(|settings| {
            settings.device_profile = profile;
            settings.max_work_group = limit;
        });
        (format!("profile {profile}, max_work_group {limit}"), device)
    })
}

/// Oclgrind 21.10 widens a true vector comparison to 255, not 1, and the optimiser makes such code
/// of the CPU's census. Nor does it know the marks that inlining leaves in unoptimised code.
pub(super) fn simulator_options(gpu: &Gpu, source: Source) -> &'static str {
    let is_cpu_census = gpu.profile() == Profile::Cpu && source.name.contains("census_transform");
    match gpu.info().platform == "Oclgrind" && is_cpu_census {
        true => " -cl-opt-disable -Dalways_inline=unused",
        false => "",
    }
}

/// Saves what an Intel GPU would be given to compile in the folder `PARALLAX_DUMP_PROGRAMS`.
pub(super) fn dump_program(gpu: &Gpu, source: Source, options: &str, key: &Key) {
    let Some(folder) = std::env::var_os("PARALLAX_DUMP_PROGRAMS") else {
        return;
    };
    if gpu.profile() == Profile::Integrated && gpu.info().max_work_group >= 256 {
        let path = std::path::Path::new(&folder).join(key.to_string());
        std::fs::write(path.with_extension("cl"), source.text).unwrap();
        std::fs::write(path.with_extension("options"), options).unwrap();
        std::fs::write(path.with_extension("name"), source.name).unwrap();
    }
}

//! Devices for tests.
//!
//! Tests named `*_equals_reference` compare kernels with the reference on small, awkward sizes.
//! `scripts/test kernels` runs them again on Oclgrind and rusticl, and hands every program that
//! they build to Intel's and NVIDIA's compilers.

use super::cache::Key;
use super::{
    Defines, Device, DeviceSettings, Gpu, Grid, Profile, Source, candidates, cuda, list_devices,
};

const SMALLEST_GROUP: usize = 12;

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
    let devices = list_devices().expect("tests need a device");
    let mut info = candidates(&devices, &settings.device).unwrap()[0].clone();
    // So a graphics card also maps its memory, as the devices of those profiles do.
    info.shares_host_memory |=
        matches!(settings.device_profile, Profile::Integrated | Profile::Cpu);
    // A device that refuses the CPU's kernels never runs them, so it is tested with its own.
    if settings.profile_for(&info).is_err() {
        settings.device_profile = Profile::Auto;
    }
    Device::unchecked(&info, &settings).unwrap()
}

/// [`device`] in each kernel profile, and under the work-group limits of weak GPUs.
pub(crate) fn variants() -> impl Iterator<Item = (String, Device)> {
    use Profile::{Cpu, Discrete, Integrated};
    [
        (Cpu, 0),
        (Discrete, 0),
        (Integrated, 0),
        (Integrated, 64),
        (Integrated, SMALLEST_GROUP),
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

/// The weakest of the [`variants`] also stands for the slowest GPU, and cuts each launch in slices.
pub(super) fn budget(gpu: &Gpu, grid: Grid) -> Option<u64> {
    let is_cut = gpu.info().max_work_group == SMALLEST_GROUP && !gpu.info().is_cuda();
    is_cut.then(|| grid.instructions() / 5)
}

/// Oclgrind 21.10 widens a true vector comparison to 255, not 1, and the optimiser makes such code
/// of the CPU's census and refinement. Nor does it know the marks that inlining leaves in
/// unoptimised code.
pub(super) fn simulator_options(gpu: &Gpu, source: Source) -> &'static str {
    let compares = ["census_transform", "refinement"]
        .iter()
        .any(|name| source.name.contains(name));
    match gpu.info().platform == "Oclgrind" && gpu.profile() == Profile::Cpu && compares {
        true => " -cl-opt-disable -Dalways_inline=unused",
        false => "",
    }
}

/// Saves what an integrated GPU would be given to compile in the folder `PARALLAX_DUMP_PROGRAMS`.
pub(super) fn dump_program(gpu: &Gpu, source: Source, defines: &Defines, key: &Key) {
    let Some(folder) = std::env::var_os("PARALLAX_DUMP_PROGRAMS") else {
        return;
    };
    if gpu.profile() == Profile::Integrated && gpu.info().max_work_group >= 256 {
        let path = std::path::Path::new(&folder).join(key.to_string());
        std::fs::write(path.with_extension("cl"), source.text).unwrap();
        let options = [
            ("opencl", &*gpu.0.backend.options()),
            ("cuda", cuda::options()),
        ];
        for (extension, options) in options {
            std::fs::write(
                path.with_extension(extension),
                [options, &defines.0].concat(),
            )
            .unwrap();
        }
        std::fs::write(path.with_extension("name"), source.name).unwrap();
    }
}

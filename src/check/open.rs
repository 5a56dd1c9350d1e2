//! Opens the first device that passes its check, and remembers how each did.

use super::case::{CASES, Case, Pipeline};
use crate::gpu::{
    Cache, Device, DeviceError, DeviceInfo, DeviceKind, DeviceSettings, Key, Result, candidates,
    list_devices, missing_gpu_advice,
};
use crate::params::Table;

/// What the cache holds for a device that passed. Anything else says what differed.
const PASSED: &[u8] = b"passed";

impl Device {
    /// Opens the device that `settings` ask for. The first time that a device and its driver are
    /// used, they must give the reference's bits for a small stereo pair.
    ///
    /// # Errors
    /// If there is no such device, or it fails the check. Only `auto`, `gpu`, `cpu` and `cuda` then
    /// take the next one that they allow.
    pub fn open(settings: &DeviceSettings) -> Result<Self, DeviceError> {
        Self::open_for(settings, Pipeline::Stereo)
    }

    /// [`open`](Self::open) with the check of this pipeline.
    pub(crate) fn open_for(settings: &DeviceSettings, pipeline: Pipeline) -> Result<Self> {
        settings.validate()?;
        if settings.device.eq_ignore_ascii_case("reference") {
            return Ok(Self::reference());
        }
        let devices = list_devices()?;
        let info = choose(&devices, &settings.device, |info| {
            Checker::new(info, settings)?.first_use(pipeline)
        })?;
        let has_gpu = candidates(&devices, "gpu").is_ok();
        if settings.device.eq_ignore_ascii_case("auto") && info.kind != DeviceKind::Gpu && !has_gpu
        {
            let (name, advice) = (&info.name, missing_gpu_advice());
            tracing::warn!("no OpenCL GPU found, so falling back to {name}. For a GPU, {advice}");
        }
        Self::unchecked(info, settings)
    }
}

/// The first device that `wanted` allows and that passes `check`.
pub(crate) fn choose<'a>(
    devices: &'a [DeviceInfo],
    wanted: &str,
    check: impl Fn(&DeviceInfo) -> Result<()>,
) -> Result<&'a DeviceInfo> {
    let allowed = candidates(devices, wanted)?;
    for pair in allowed.windows(2) {
        match check(pair[0]) {
            Ok(()) => return Ok(pair[0]),
            Err(error @ DeviceError::Settings(_)) => return Err(error),
            Err(error) => tracing::warn!(
                "device {} is refused, so {} is next: {error}",
                pair[0],
                pair[1]
            ),
        }
    }
    let last = allowed[allowed.len() - 1];
    check(last).map(|()| last)
}

/// Checks one device, with the kernel variants that some settings choose.
pub(crate) struct Checker<'a> {
    info: &'a DeviceInfo,
    settings: DeviceSettings,
    variants: String,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(info: &'a DeviceInfo, settings: &DeviceSettings) -> Result<Self> {
        Ok(Self {
            info,
            variants: format!(
                "{} {}",
                settings.profile_for(info)?,
                settings.max_work_group
            ),
            // A user's limits on memory are for their own frames.
            settings: DeviceSettings {
                max_memory_mb: 0,
                max_allocation_mb: 0,
                ..settings.clone()
            },
        })
    }

    /// The result of the pipeline's first case, which is run unless it is known.
    pub(crate) fn first_use(&self, pipeline: Pipeline) -> Result<()> {
        let case = CASES.iter().find(|case| case.pipeline == pipeline);
        let case = case.expect("each pipeline has a case");
        self.known(case).unwrap_or_else(|| {
            tracing::info!("checking {} against the reference, once", self.info.name);
            self.run(case)
        })
    }

    pub(crate) fn known(&self, case: &Case) -> Option<Result<()>> {
        let stored = Cache::of_user().load(&self.key(case))?;
        Some(self.judge(&stored))
    }

    /// Runs a case, and stores the result. A fault is not stored, since it may pass.
    pub(crate) fn run(&self, case: &Case) -> Result<()> {
        let difference = case.difference(&Device::unchecked(self.info, &self.settings)?)?;
        let result = difference.as_ref().map_or(PASSED, String::as_bytes);
        Cache::of_user().store(&self.key(case), || Some(result.to_vec()));
        self.judge(result)
    }

    fn key(&self, case: &Case) -> Key {
        let Case { pipeline, name, .. } = case;
        let check = format!("{pipeline} {name} {}", self.variants);
        Key::new(self.info, env!("PARALLAX_KERNELS"), &check)
    }

    fn judge(&self, result: &[u8]) -> Result<()> {
        if result == PASSED {
            return Ok(());
        }
        Err(DeviceError::Wrong {
            device: self.info.name.clone(),
            report: String::from_utf8_lossy(result).into_owned(),
        })
    }
}

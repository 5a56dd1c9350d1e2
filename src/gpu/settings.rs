//! The parameters that choose a device and its limits.

use super::{DeviceInfo, DeviceKind};
use crate::params::{ParameterError, Rules, choice, parameters};

choice! {
    /// A family of kernel variants. Every family computes the same function on every device.
    pub enum Profile {
        /// By the kind of device.
        Auto = "auto",
        /// For a GPU with its own fast memory: the most parallel work.
        Discrete = "discrete",
        /// For a GPU that shares host memory: the fewest bytes.
        Integrated = "integrated",
        /// For CPU cores: explicit vectors and no barriers.
        Cpu = "cpu",
    }
}

parameters! {
    /// Which device to open, and how much of it to use.
    pub struct DeviceSettings {
        /// `auto` (a GPU if there is one), `gpu`, `cpu`, `cuda`, `reference` (plain Rust, no driver),
        /// an index from `parallax devices`, or part of a device's name.
        device: String = "auto".to_owned(), start_only;
        /// Forces the kernel variants made for one kind of device.
        device_profile: Profile = Profile::Auto, start_only;
        /// Frames that need more device memory, in MB, are refused; 0 allows all that there is. An
        /// integrated GPU takes its memory from the rest of the robot.
        max_memory_mb: usize = 4000, 0..=1_000_000, start_only;
        /// Caps the largest buffer, in MB; 0 takes the device's limit.
        max_allocation_mb: usize = 0, 0..=1_000_000, start_only;
        /// Caps the work-items in a group; 0 takes the device's limit.
        max_work_group: usize = 0, 0..=65536, start_only;
        /// With CUDA, uses only this many multiprocessors; 0 takes all.
        max_compute_units: usize = 0, 0..=65536, start_only;
    }
}

impl Rules for DeviceSettings {}

impl DeviceSettings {
    pub(crate) fn profile_for(&self, info: &DeviceInfo) -> Result<Profile, ParameterError> {
        Ok(match self.device_profile {
            Profile::Auto if info.cuts_loops_short() => Profile::Integrated,
            Profile::Cpu if info.cuts_loops_short() => {
                let reason = format!(
                    "{} cuts the long loops of `cpu` short; use `auto`",
                    info.name
                );
                return Err(ParameterError::invalid("device_profile", reason));
            }
            Profile::Cpu if info.is_cuda() => {
                let reason = "CUDA cannot build the kernels of `cpu`; use `auto`";
                return Err(ParameterError::invalid("device_profile", reason));
            }
            Profile::Auto if info.kind == DeviceKind::Cpu => Profile::Cpu,
            Profile::Auto if info.shares_host_memory => Profile::Integrated,
            Profile::Auto => Profile::Discrete,
            forced => forced,
        })
    }

    pub(super) fn cap(&self, info: &DeviceInfo) -> Result<DeviceInfo, ParameterError> {
        if self.max_compute_units > 0 && !info.is_cuda() {
            let reason = "only CUDA can use part of a GPU; set `device:=cuda`";
            return Err(ParameterError::invalid("max_compute_units", reason));
        }
        let capped = |limit: usize, cap| if cap == 0 { limit } else { limit.min(cap) };
        let bytes = |megabytes: usize| megabytes.saturating_mul(1_000_000);
        Ok(DeviceInfo {
            compute_units: capped(info.compute_units, self.max_compute_units),
            memory: capped(info.memory, bytes(self.max_memory_mb)),
            max_allocation: capped(info.max_allocation, bytes(self.max_allocation_mb)),
            max_work_group: capped(info.max_work_group, self.max_work_group),
            ..info.clone()
        })
    }
}

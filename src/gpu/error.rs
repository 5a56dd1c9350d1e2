//! What can go wrong with a device.

use opencl3::error_codes::error_text;

use crate::params::ParameterError;

pub(crate) type Result<T, E = DeviceError> = std::result::Result<T, E>;

/// A failure to find, open or use a device.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// The device settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// No device can be reached.
    #[error("no OpenCL device: {advice}")]
    Unavailable {
        /// Which of loader, driver or permission is missing, and how to add it.
        advice: String,
    },
    /// `cuda` was asked for, and has no device.
    #[error("no CUDA device: {advice}")]
    NoCuda {
        /// Which of driver, compiler or permission is missing.
        advice: String,
    },
    /// No device fits the `device` parameter.
    #[error("no OpenCL device matches `{wanted}`; present: {}", present.join("; "))]
    NotFound {
        /// The parameter's value.
        wanted: String,
        /// The devices that are there.
        present: Vec<String>,
    },
    /// The driver's compiler rejected a program.
    #[error("{device} failed to build {program} with `{options}`:\n{log}")]
    Build {
        /// The device's name.
        device: String,
        /// The program's source files.
        program: String,
        /// The build options.
        options: String,
        /// The compiler's log.
        log: String,
    },
    /// The work does not fit the device. Smaller input may still work.
    #[error("the work is past the limit on {what}: it needs {needed}, and {limit} are allowed")]
    Limit {
        /// The resource and its unit.
        what: String,
        /// How much was asked for.
        needed: usize,
        /// How much there is.
        limit: usize,
    },
    /// An OpenCL call failed; the device has to be opened anew.
    #[error("OpenCL: {call} failed with {} ({code})", error_text(*code))]
    Call {
        /// The function, or the kernel that was running.
        call: &'static str,
        /// The OpenCL error code.
        code: i32,
    },
    /// A CUDA call failed; the device has to be opened anew.
    #[error("CUDA: {call} failed with {error}")]
    Cuda {
        /// The function, or the kernel that was launched.
        call: &'static str,
        /// The error's name.
        error: String,
    },
    /// The driver reported success, but skipped a kernel or cut it short.
    #[error(
        "the device finished {finished} of the {launched} work-groups of {kernel}, and its driver reported no error"
    )]
    Incomplete {
        /// The first such kernel.
        kernel: &'static str,
        /// Its work-groups in this frame.
        launched: u32,
        /// Those that reached their end.
        finished: u32,
    },
    /// The device's results for a known input are not the reference's.
    #[error(
        "{device} computes wrongly: {report}. `parallax devices --check` tries it again, and prints what a bug report needs"
    )]
    Wrong {
        /// The device's name.
        device: String,
        /// What differs.
        report: String,
    },
}

impl DeviceError {
    pub(crate) fn unless_within(what: impl ToString, needed: usize, limit: usize) -> Result<()> {
        if needed > limit {
            let what = what.to_string();
            return Err(Self::Limit {
                what,
                needed,
                limit,
            });
        }
        Ok(())
    }
}

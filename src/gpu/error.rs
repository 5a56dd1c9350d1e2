//! What can go wrong with a device.

use opencl3::error_codes::{ClError, error_text};

use crate::params::ParameterError;

pub(crate) type Result<T, E = DeviceError> = std::result::Result<T, E>;

/// A failure to find, open or use an OpenCL device.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// The device settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// No OpenCL device can be reached.
    #[error("no OpenCL device: {advice}")]
    Unavailable {
        /// Which of loader, driver or permission is missing, and how to add it.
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

/// Names the OpenCL call behind a result.
pub(super) trait During<T> {
    fn during(self, call: &'static str) -> Result<T>;
}

impl<T, E: Into<ClError>> During<T> for Result<T, E> {
    fn during(self, call: &'static str) -> Result<T> {
        self.map_err(|error| DeviceError::Call {
            call,
            code: error.into().0,
        })
    }
}

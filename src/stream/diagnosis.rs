//! Errors and warnings, each with its cause and fix.

use std::fmt;

use serde::Serialize;

use crate::gpu::DeviceError;
use crate::params::ParameterError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The outputs are sound, and this is worth knowing.
    Info,
    /// The outputs may be wrong or incomplete.
    Warning,
    /// There are no outputs, or none in metres.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Diagnosis {
    pub(crate) severity: Severity,
    /// The kind of fault, for programs; `docs/diagnostics.md` lists them.
    pub(crate) code: &'static str,
    /// The cause, then the fix.
    pub(crate) message: String,
}

impl Diagnosis {
    pub(crate) fn info(code: &'static str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Info, code, message)
    }

    pub(crate) fn warning(code: &'static str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub(crate) fn error(code: &'static str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// Text from a message may be quoted in `message`, and must not break a log line.
    fn new(severity: Severity, code: &'static str, message: impl fmt::Display) -> Self {
        let message = message.to_string().replace(char::is_control, " ");
        Self {
            severity,
            code,
            message,
        }
    }

    /// Whether it is a warning or an error.
    pub(crate) fn is_grave(&self) -> bool {
        self.severity > Severity::Info
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether the two differ in no more than their figures.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        fn words(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|c| c.is_alphabetic())
        }
        self.code == other.code && words(&self.message).eq(words(&other.message))
    }
}

/// Why a frame gave nothing, or a processor refused its settings.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The input is at fault, and the next frame may do.
    #[error("{}", .0.message)]
    Refused(Diagnosis),
    #[error(transparent)]
    Settings(#[from] ParameterError),
    #[error(transparent)]
    Device(#[from] DeviceError),
}

impl Failure {
    pub(crate) fn refused(code: &'static str, message: impl fmt::Display) -> Self {
        Self::Refused(Diagnosis::error(code, message))
    }

    pub(super) fn diagnosis(&self) -> Diagnosis {
        match self {
            Self::Refused(diagnosis) => diagnosis.clone(),
            Self::Settings(error) => Diagnosis::error("settings", error),
            Self::Device(error @ DeviceError::Limit { .. }) => Diagnosis::error(
                "device_limit",
                format_args!("{error}; use smaller images, or settings that need less"),
            ),
            Self::Device(error) => Diagnosis::error(
                "device_failed",
                format_args!(
                    "{error}; the device is opened anew for the next frame. If this recurs, look \
                     for GPU resets in dmesg, or choose another `device`"
                ),
            ),
        }
    }
}

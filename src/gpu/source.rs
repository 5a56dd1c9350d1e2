//! The text of a program, and the macros that specialise it.

use std::fmt::{Display, Write};

use super::DeviceError;

/// Files under `kernels/`, joined in order into one program. Made by [`source!`].
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub(crate) name: &'static str,
    pub(crate) text: &'static str,
}

impl Source {
    pub(super) fn rejected(
        self,
        device: &str,
        options: &str,
        log: &str,
        error: impl Display,
    ) -> DeviceError {
        DeviceError::Build {
            device: device.to_owned(),
            program: self.name.to_owned(),
            options: options.to_owned(),
            log: format!("{}\n{error}", log.trim_end_matches('\0').trim()),
        }
    }
}

/// Compiles files under `kernels/` into the binary, after the two that every program starts with.
/// Build logs keep their names and line numbers.
macro_rules! source {
    ($($file:literal),+ $(,)?) => {
        $crate::gpu::Source {
            name: concat!($($file, " "),+).trim_ascii_end(),
            text: $crate::gpu::source!(@text "dialect.h", "common.cl", $($file),+),
        }
    };
    (@text $($file:literal),+) => {
        concat!($(
            "#line 1 \"", $file, "\"\n",
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file))
        ),+)
    };
}
pub(crate) use source;

/// OpenCL takes this through `dialect.h`, and CUDA as an option.
pub(super) const UNFUSED: &str = " -DUNFUSED";

/// The macros that specialise a program.
#[derive(Clone, Default)]
pub(crate) struct Defines(pub(super) String);

impl Defines {
    /// Adds `-D name=value`. Values are numbers or identifiers, never a user's text.
    pub(crate) fn with(mut self, name: &str, value: impl Display) -> Self {
        write!(self.0, " -D{name}={value}").expect("a String takes any text");
        self
    }

    /// Rounds each product before anything is added to it, as Rust does.
    pub(crate) fn unfused(self) -> Self {
        Self(self.0 + UNFUSED)
    }

    /// Defines `name` as 1 or 0.
    pub(crate) fn flag(self, name: &str, on: bool) -> Self {
        self.with(name, u8::from(on))
    }
}

/// Declares constants for the reference, and `defines`, which makes each a macro for the kernels.
macro_rules! kernel_constants {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)+) => {
        $($(#[$doc])* pub(super) const $name: $type = $value;)+

        pub(super) fn defines() -> $crate::gpu::Defines {
            $crate::gpu::Defines::default()$(.with(
                stringify!($name),
                format_args!("({:?}{})", $name, if stringify!($type) == "f32" { "f" } else { "" }),
            ))+
        }
    };
}
pub(crate) use kernel_constants;

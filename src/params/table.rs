//! The macros that declare a table and its enumerations.

/// Declares a settings struct and its [`Table`](super::Table); add an
/// `impl` [`Rules`](super::Rules) beside it.
///
/// A row is `name: type = default`, then optionally `, min ..= max`, `step n` and `, start_only`.
/// Its doc comment is the meaning that users read. Rows under `nested` embed another table, with
/// a prefix on its names.
macro_rules! parameters {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $table:ident {
            $(
                $(#[doc = $meaning:literal])+
                $name:ident: $type:ty = $default:expr
                $(, $min:literal ..= $max:literal $(step $step:literal)?)?
                $(, $start_only:ident)?;
            )*
        }
        $(nested {
            $($(#[$nested_doc:meta])* $nested:ident: $nested_type:ty = $prefix:literal;)*
        })?
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        $visibility struct $table {
            $($(#[doc = $meaning])+ $visibility $name: $type,)*
            $($($(#[$nested_doc])* $visibility $nested: $nested_type,)*)?
        }

        impl Default for $table {
            fn default() -> Self {
                Self {
                    $($name: $default,)*
                    $($($nested: Default::default(),)*)?
                }
            }
        }

        #[allow(unused_imports, unused_mut, unused_variables, reason = "rows and nesting are optional")]
        const _: () = {
            use $crate::params::{
                Bounds, Field, Overrides, ParameterError, Rules, Spec, Table, Value, parameters,
            };

            impl Table for $table {
                fn specs() -> Vec<Spec> {
                    let defaults = Self::default();
                    let mut specs = vec![$(Spec {
                        name: stringify!($name).to_owned(),
                        kind: <$type>::KIND,
                        default: defaults.$name.to_value(),
                        bounds: parameters!(@bounds $($min, $max $(, $step)?)?),
                        meaning: concat!($($meaning),+).trim().to_owned(),
                        start_only: parameters!(@flag $($start_only)?),
                    }),*];
                    $($(specs.extend(<$nested_type>::specs().into_iter().map(|mut spec| {
                        spec.name.insert_str(0, $prefix);
                        spec
                    }));)*)?
                    specs
                }

                fn get(&self, name: &str) -> Option<Value> {
                    $(if name == stringify!($name) {
                        return Some(self.$name.to_value());
                    })*
                    None$($(.or_else(|| self.$nested.get(name.strip_prefix($prefix)?)))*)?
                }

                fn resolve_prefixed(
                    overrides: &Overrides,
                    prefix: &str,
                ) -> Result<Self, ParameterError> {
                    // By reference: optimising, Rust 1.95 hands two moved and equal defaults the
                    // same memory, and their strings are freed twice.
                    let lay_over = |settings: &mut Self| -> Result<(), ParameterError> {
                        $(let name = format!("{prefix}{}", stringify!($name));
                        if let Some(value) = overrides.get(&name) {
                            let bounds = parameters!(@bounds $($min, $max $(, $step)?)?);
                            settings.$name = Field::accept(&name, value, bounds)?;
                        })*
                        $($(settings.$nested =
                            Table::resolve_prefixed(overrides, &[prefix, $prefix].concat())?;)*)?
                        Ok(())
                    };
                    let mut given = Self::default();
                    lay_over(&mut given)?;
                    let mut settings = Self::baseline(&given);
                    lay_over(&mut settings)?;
                    settings.check()?;
                    Ok(settings)
                }

                fn validate(&self) -> Result<(), ParameterError> {
                    $(let bounds = parameters!(@bounds $($min, $max $(, $step)?)?);
                    <$type>::accept(stringify!($name), &self.$name.to_value(), bounds)?;)*
                    $($(self.$nested.validate()?;)*)?
                    self.check()
                }
            }
        };
    };
    (@bounds) => { None };
    (@bounds $min:literal, $max:literal) => { parameters!(@bounds $min, $max, 0) };
    (@bounds $min:literal, $max:literal, $step:literal) => {
        Some(Bounds { min: f64::from($min), max: f64::from($max), step: f64::from($step) })
    };
    (@flag) => { false };
    (@flag start_only) => { true };
}
pub(crate) use parameters;

/// Declares an enumeration that a parameter selects by name, in any letter case.
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $choice:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        $visibility enum $choice {
            $($(#[$variant_attribute])* $variant,)+
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $name,)+
                })
            }
        }

        impl $crate::params::Field for $choice {
            const KIND: $crate::params::Kind = $crate::params::Kind::Choice(&[$($name),+]);

            fn from_value(value: &$crate::params::Value) -> Option<Self> {
                match value.to_string().to_lowercase().as_str() {
                    $($name => Some(Self::$variant),)+
                    _ => None,
                }
            }

            fn to_value(&self) -> $crate::params::Value {
                $crate::params::Value::Text(self.to_string())
            }
        }
    };
}
pub(crate) use choice;

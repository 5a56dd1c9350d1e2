//! What a table says of one parameter, and the Rust types that a parameter may have.

use super::{ParameterError, Value};

/// One row of a table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spec {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) default: Value,
    pub(crate) bounds: Option<Bounds>,
    pub(crate) meaning: String,
    /// Read once; a running node refuses to change it.
    pub(crate) start_only: bool,
}

/// The type that ROS sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Bool,
    Integer,
    Real,
    Text,
    /// Text that is one of these names.
    Choice(&'static [&'static str]),
}

/// An inclusive range; with a `step` above zero, only `min` plus its multiples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) step: f64,
}

impl Bounds {
    fn admit(self, number: f64) -> bool {
        (self.min..=self.max).contains(&number)
            && (self.step == 0.0 || (number - self.min) % self.step == 0.0)
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} to {}", self.min, self.max)?;
        if self.step > 1.0 {
            write!(f, " in steps of {}", self.step)?;
        }
        Ok(())
    }
}

/// A type that a table's field may have.
pub(crate) trait Field: Sized {
    const KIND: Kind;

    fn from_value(value: &Value) -> Option<Self>;

    fn to_value(&self) -> Value;

    /// Converts `value` for the parameter `name`, or says what would be accepted.
    fn accept(name: &str, value: &Value, bounds: Option<Bounds>) -> Result<Self, ParameterError> {
        let in_bounds = bounds.is_none_or(|b| value.as_number().is_some_and(|n| b.admit(n)));
        Self::from_value(value)
            .filter(|_| in_bounds)
            .ok_or_else(|| {
                let kind = match Self::KIND {
                    Kind::Bool => "true or false".to_owned(),
                    Kind::Integer => "a whole number".to_owned(),
                    Kind::Real => "a number".to_owned(),
                    Kind::Text => "text".to_owned(),
                    Kind::Choice(names) => format!("one of {}", names.join(", ")),
                };
                let range = bounds.map(|b| format!(" from {b}")).unwrap_or_default();
                let is_quoted =
                    matches!(value, Value::Text(text) if text.parse().is_ok_and(f64::is_finite));
                let hint = if is_quoted { ", without quotes" } else { "" };
                ParameterError::invalid(
                    name,
                    format!("got `{value}`, expected {kind}{range}{hint}"),
                )
            })
    }
}

impl Field for bool {
    const KIND: Kind = Kind::Bool;

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Bool(value) => Some(*value),
            // ROS reads YAML 1.1, where these words are booleans too.
            Value::Text(text) => match text.to_lowercase().as_str() {
                "true" | "yes" | "y" | "on" => Some(true),
                "false" | "no" | "n" | "off" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }
}

macro_rules! integer_fields {
    ($($type:ty),*) => {$(
        impl Field for $type {
            const KIND: Kind = Kind::Integer;

            fn from_value(value: &Value) -> Option<Self> {
                let whole = value.as_number().filter(|number| number.fract() == 0.0)?;
                Self::try_from(whole as i64).ok()
            }

            fn to_value(&self) -> Value {
                Value::Integer(*self as i64)
            }
        }
    )*};
}
integer_fields!(i32, u32, usize);

impl Field for f64 {
    const KIND: Kind = Kind::Real;

    fn from_value(value: &Value) -> Option<Self> {
        value.as_number().filter(|number| number.is_finite())
    }

    fn to_value(&self) -> Value {
        Value::Real(*self)
    }
}

impl Field for String {
    const KIND: Kind = Kind::Text;

    /// Any scalar will do, since YAML reads the `0` of `device:=0` as a number.
    fn from_value(value: &Value) -> Option<Self> {
        Some(value.to_string())
    }

    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }
}

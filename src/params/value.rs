//! A parameter's value, before a table gives it a type.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One value, in the types that ROS parameters have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl Value {
    /// Reads the right-hand side of `name:=value` as ROS does: a YAML scalar.
    pub(crate) fn parse(text: &str) -> Self {
        yaml_serde::from_str(text)
            .ok()
            .and_then(|yaml| Self::from_yaml(&yaml))
            .unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    /// Converts a scalar; anything else gives `None`.
    pub(crate) fn from_yaml(yaml: &yaml_serde::Value) -> Option<Self> {
        use yaml_serde::Value as Yaml;
        match yaml {
            Yaml::Bool(value) => Some(Self::Bool(*value)),
            Yaml::Number(n) => n.as_i64().map(Self::Integer).or(n.as_f64().map(Self::Real)),
            Yaml::String(text) => Some(Self::Text(text.clone())),
            _ => None,
        }
    }

    /// The value of either kind of number.
    pub(crate) fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Real(value) => Some(value),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
            Self::Text(text) => text.fmt(f),
        }
    }
}

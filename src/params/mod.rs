//! The parameter tables' machinery.
//!
//! A `parameters!` table states each name, type, default, range and meaning once. It yields a
//! settings struct, and the `Spec`s behind ROS descriptors, `-p`, params files, validation and
//! the reference page.

mod error;
mod given;
mod spec;
mod table;
mod value;

use std::collections::BTreeMap;

pub use error::ParameterError;
#[cfg(feature = "ros")]
pub(crate) use given::is_dump;
pub(crate) use given::lay_over;
pub(crate) use spec::{Bounds, Field, Kind, Spec};
pub(crate) use table::{choice, parameters};
pub(crate) use value::Value;

/// The values that a user gave explicitly, by name. They beat defaults and presets.
pub(crate) type Overrides = BTreeMap<String, Value>;

/// A settings struct made by [`parameters!`].
pub(crate) trait Table: Default {
    /// Every parameter, those of nested tables included.
    fn specs() -> Vec<Spec>;

    /// The value in force, if the table has this name.
    fn get(&self, name: &str) -> Option<Value>;

    /// Applies `overrides` over the defaults and checks the result. Only names that start with
    /// `prefix` count, and those that the table lacks are left to [`check_name`].
    fn resolve_prefixed(overrides: &Overrides, prefix: &str) -> Result<Self, ParameterError>;

    /// Checks settings that were filled in by hand.
    fn validate(&self) -> Result<(), ParameterError>;

    /// [`Table::resolve_prefixed`] for a table that is not nested.
    fn resolve(overrides: &Overrides) -> Result<Self, ParameterError> {
        Self::resolve_prefixed(overrides, "")
    }
}

/// What a table's rows cannot say.
pub(crate) trait Rules: Default {
    /// The settings that explicit values are laid over. `given` already holds them, so that a
    /// preset can be read from it.
    fn baseline(_given: &Self) -> Self {
        Self::default()
    }

    /// Checks what involves more than one parameter.
    fn check(&self) -> Result<(), ParameterError> {
        Ok(())
    }
}

/// Finds `name` among `specs`, or suggests what may have been meant.
pub(crate) fn check_name<'a>(specs: &'a [Spec], name: &str) -> Result<&'a Spec, ParameterError> {
    const CLOSE: f64 = 0.6;
    specs.iter().find(|spec| spec.name == name).ok_or_else(|| {
        let likeness = |spec: &Spec| {
            strsim::normalized_damerau_levenshtein(&spec.name.to_lowercase(), &name.to_lowercase())
        };
        let closest = specs
            .iter()
            .filter(|spec| likeness(spec) >= CLOSE)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        ParameterError::Unknown {
            name: name.to_owned(),
            suggestion: closest.map(|spec| spec.name.clone()),
        }
    })
}

/// Settings for the device checks and the tests, from words such as `name:=value` or `name=value`.
pub(crate) fn resolve<T: Table>(assignments: &str) -> Result<T, ParameterError> {
    let specs = T::specs();
    let overrides = assignments.split_whitespace().map(|word| {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let spec = check_name(&specs, name.trim_end_matches(':'))?;
        Ok((spec.name.clone(), Value::parse(value)))
    });
    T::resolve(&overrides.collect::<Result<_, ParameterError>>()?)
}

#[cfg(test)]
mod tests;

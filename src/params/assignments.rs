//! Settings from one line of text, for the device checks and the tests.

use super::{ParameterError, Table, Value, check_name};

/// From words of the form `name:=value` or `name=value`.
pub(crate) fn resolve<T: Table>(assignments: &str) -> Result<T, ParameterError> {
    let specs = T::specs();
    let overrides = assignments.split_whitespace().map(|word| {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let spec = check_name(&specs, name.trim_end_matches(':'))?;
        Ok((spec.name.clone(), Value::parse(value)))
    });
    T::resolve(&overrides.collect::<Result<_, ParameterError>>()?)
}

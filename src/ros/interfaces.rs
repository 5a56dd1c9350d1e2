//! Between the parameter tables and the messages of `rcl_interfaces`.

use std::collections::BTreeSet;

use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, ListParametersResult, Parameter, ParameterDescriptor,
    ParameterType, ParameterValue,
};
use r2r::rcl_interfaces::srv::ListParameters;

use super::logging::without_nul;
use super::parameters::{Parameters, values};
use crate::params::{Kind, ParameterError, Spec, Table, Value};

pub(super) fn messages<S: Table>(
    all: &Parameters<S>,
    chosen: impl Fn(&str) -> bool,
) -> Vec<Parameter> {
    let specs = all.specs().iter().filter(|spec| chosen(&spec.name));
    let message = |spec: &Spec| Parameter {
        name: spec.name.clone(),
        value: to_ros(all.get(&spec.name)),
    };
    specs.map(message).collect()
}

pub(super) fn to_ros(value: Option<Value>) -> ParameterValue {
    let mut ros = ParameterValue {
        type_: type_code(value.as_ref()),
        ..Default::default()
    };
    match value {
        None => {}
        Some(Value::Bool(value)) => ros.bool_value = value,
        Some(Value::Integer(value)) => ros.integer_value = value,
        Some(Value::Real(value)) => ros.double_value = value,
        Some(Value::Text(text)) => ros.string_value = without_nul(&text),
    }
    ros
}

pub(super) fn type_code(value: Option<&Value>) -> u8 {
    match value {
        None => ParameterType::PARAMETER_NOT_SET as u8,
        Some(Value::Bool(_)) => ParameterType::PARAMETER_BOOL as u8,
        Some(Value::Integer(_)) => ParameterType::PARAMETER_INTEGER as u8,
        Some(Value::Real(_)) => ParameterType::PARAMETER_DOUBLE as u8,
        Some(Value::Text(_)) => ParameterType::PARAMETER_STRING as u8,
    }
}

pub(super) fn from_ros(
    Parameter { name, value }: &Parameter,
) -> Result<(String, Value), ParameterError> {
    let readings = [
        Value::Bool(value.bool_value),
        Value::Integer(value.integer_value),
        Value::Real(value.double_value),
        Value::Text(value.string_value.clone()),
    ];
    let is_meant = |reading: &Value| type_code(Some(reading)) == value.type_;
    let value = readings.into_iter().find(is_meant);
    let value = value.ok_or_else(|| ParameterError::invalid(name, "it takes a single value"))?;
    Ok((name.clone(), value))
}

pub(super) fn describe(specs: &[Spec], name: &str) -> ParameterDescriptor {
    let mut descriptor = ParameterDescriptor {
        name: name.to_owned(),
        ..Default::default()
    };
    let Some(spec) = specs.iter().find(|spec| spec.name == name) else {
        return descriptor;
    };
    descriptor.type_ = type_code(Some(&spec.default));
    descriptor.description = spec.meaning.clone();
    descriptor.read_only = spec.start_only;
    match (spec.kind, spec.bounds) {
        (Kind::Integer, Some(bounds)) => descriptor.integer_range.push(IntegerRange {
            from_value: bounds.min as i64,
            to_value: bounds.max as i64,
            step: (bounds.step as u64).max(1),
        }),
        (Kind::Real, Some(bounds)) => descriptor.floating_point_range.push(FloatingPointRange {
            from_value: bounds.min,
            to_value: bounds.max,
            step: bounds.step,
        }),
        (Kind::Choice(_), _) => {
            descriptor.additional_constraints = format!("one of {}", values(spec))
        }
        _ => {}
    }
    descriptor
}

/// The names under any of the prefixes, at most `depth` levels down; 0 is any depth.
pub(super) fn list(specs: &[Spec], request: &ListParameters::Request) -> ListParametersResult {
    let shallow =
        |rest: &str| request.depth == 0 || rest.split('.').count() as u64 <= request.depth;
    let is_listed = |name: &&str| {
        let under = |prefix: &String| {
            let rest = name
                .strip_prefix(prefix)
                .and_then(|rest| rest.strip_prefix('.'));
            name == prefix || rest.is_some_and(shallow)
        };
        request.prefixes.iter().any(under) || request.prefixes.is_empty() && shallow(name)
    };
    let names = specs
        .iter()
        .map(|spec| spec.name.as_str())
        .filter(is_listed);
    let prefixes: BTreeSet<_> = names
        .clone()
        .filter_map(|name| Some(name.rsplit_once('.')?.0))
        .collect();
    ListParametersResult {
        names: names.map(str::to_owned).collect(),
        prefixes: prefixes.into_iter().map(str::to_owned).collect(),
    }
}

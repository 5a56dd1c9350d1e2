//! Which of the values that users set count as their choice.
//!
//! `ros2 param dump` lists every parameter. Were all of them taken as given, no preset would have
//! anything left to set.

use super::{Kind, Overrides, Spec, Table, Value};

/// Lays `layer`, which is one section of a file or one request, over `given`. A layer that names
/// most of the table is a dump: its values that are only its own presets' defaults are not given.
pub(crate) fn lay_over<T: Table>(given: &mut Overrides, layer: &Overrides) {
    given.extend(layer.clone());
    let specs = T::specs();
    if !is_dump(&specs, layer) {
        return;
    }
    let (presets, others): (Vec<_>, Vec<_>) = specs.iter().partition(|spec| is_preset(spec));
    let chosen = presets.iter().filter_map(|p| layer.get_key_value(&p.name));
    let chosen: Overrides = chosen
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    let Ok(defaults) = T::resolve(&chosen) else {
        return;
    };
    for Spec { name, .. } in others {
        if layer.contains_key(name) && layer.get(name) == defaults.get(name).as_ref() {
            given.remove(name);
        }
    }
    for preset in presets {
        warn_if_overridden(preset, &chosen, &defaults, layer);
    }
}

/// Whether `layer` names most of the parameters.
pub(crate) fn is_dump(specs: &[Spec], layer: &Overrides) -> bool {
    let named = specs.iter().filter(|spec| layer.contains_key(&spec.name));
    2 * named.count() > specs.len()
}

fn is_preset(spec: &Spec) -> bool {
    spec.name.ends_with("preset")
}

/// A dump in which only the preset was edited still holds the values of the old one.
fn warn_if_overridden<T: Table>(preset: &Spec, chosen: &Overrides, own: &T, layer: &Overrides) {
    let Kind::Choice(choices) = preset.kind else {
        return;
    };
    for choice in choices {
        let mut presets = chosen.clone();
        presets.insert(preset.name.clone(), Value::parse(choice));
        let Ok(other) = T::resolve(&presets) else {
            continue;
        };
        let differing = (layer.iter())
            .filter(|(name, _)| **name != preset.name && other.get(name) != own.get(name));
        let is_others = |(name, value): (&String, &Value)| other.get(name).as_ref() == Some(value);
        let names = Vec::from_iter(differing.clone().map(|(name, _)| name.as_str()));
        if !names.is_empty() && differing.into_iter().all(is_others) {
            tracing::warn!(
                "these are given the values of {} `{choice}`, which beat those of the one that is \
                 chosen; remove them to have it whole: {}",
                preset.name,
                names.join(", ")
            );
        }
    }
}

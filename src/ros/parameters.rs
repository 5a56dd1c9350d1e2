//! A node's parameters: those of its table, those of every node, and its topics' QoS.

use serde_json::json;

use crate::params::{
    self, Kind, Overrides, ParameterError, Rules, Spec, Table, Value, check_name, parameters,
};

parameters! {
    /// What ROS expects of every node.
    struct NodeSettings {
        /// Accepted, and changes nothing: outputs take their inputs' stamps, and watchdogs run on
        /// the steady clock.
        use_sim_time: bool = false;
    }
}

impl Rules for NodeSettings {}

#[derive(Clone)]
pub(super) struct Parameters<S> {
    pub(super) settings: S,
    node: NodeSettings,
    specs: Vec<Spec>,
    /// What users set, which stays in force when a preset changes.
    given: Overrides,
    /// The values of the tables that were [declared](Self::declare).
    declared: Overrides,
}

impl<S: Table> Parameters<S> {
    pub(super) fn own_specs() -> Vec<Spec> {
        [S::specs(), NodeSettings::specs()].concat()
    }

    pub(super) fn new(given: Overrides) -> Result<Self, ParameterError> {
        Ok(Self {
            settings: S::resolve(&given)?,
            node: NodeSettings::resolve(&given)?,
            specs: Self::own_specs(),
            given,
            declared: Overrides::new(),
        })
    }

    /// Adds a table under `prefix` that is read once, unless it is there, and returns its settings.
    pub(super) fn declare<T: Table>(
        &mut self,
        prefix: &str,
        defaults: &T,
    ) -> Result<T, ParameterError> {
        let rows = |table: &T| -> Overrides {
            let names = T::specs().into_iter().map(|spec| spec.name);
            let rows =
                names.filter_map(|name| Some((format!("{prefix}{name}"), table.get(&name)?)));
            rows.collect()
        };
        let mut values = rows(defaults);
        values.extend(self.given.clone());
        let settings = T::resolve_prefixed(&values, prefix)?;
        let rows = rows(&settings);
        if rows.keys().all(|name| self.declared.contains_key(name)) {
            return Ok(settings);
        }
        self.declared.extend(rows);
        self.specs.extend(T::specs().into_iter().map(|spec| Spec {
            name: format!("{prefix}{}", spec.name),
            start_only: true,
            ..spec
        }));
        Ok(settings)
    }

    /// Logs what was given at the start, and warns of names that nothing has declared.
    pub(super) fn report(&self) {
        let mut known = Vec::new();
        for (name, value) in &self.given {
            match check_name(&self.specs, name) {
                Ok(_) => known.push(format!("{name}:={value}")),
                Err(unknown) => tracing::warn!("ignoring {unknown}"),
            }
        }
        if !known.is_empty() {
            tracing::info!("parameters: {}", known.join(" "));
        }
    }

    pub(super) fn given(&self) -> &Overrides {
        &self.given
    }

    pub(super) fn specs(&self) -> &[Spec] {
        &self.specs
    }

    pub(super) fn get(&self, name: &str) -> Option<Value> {
        let own = self.settings.get(name).or_else(|| self.node.get(name));
        own.or_else(|| self.declared.get(name).cloned())
    }

    /// Whether a running node has this parameter, and may have it set.
    pub(super) fn check_live(&self, name: &str, value: &Value) -> Result<(), ParameterError> {
        // The same value may be set again, so that a dump of the parameters loads.
        if check_name(&self.specs, name)?.start_only && self.get(name).as_ref() != Some(value) {
            let reason = "it is read once, so restart the node to change it";
            return Err(ParameterError::invalid(name, reason));
        }
        Ok(())
    }

    /// These parameters with all of `changes`, if a running node can take them together.
    pub(super) fn with(&self, changes: &Overrides) -> Result<Self, ParameterError> {
        (changes.iter()).try_for_each(|(name, value)| self.check_live(name, value))?;
        let mut given = self.given.clone();
        params::lay_over::<S>(&mut given, changes);
        // Whether these were given was settled at the start too.
        for Spec { name, .. } in self.specs.iter().filter(|spec| spec.start_only) {
            given.remove(name);
            given.extend(
                self.given
                    .get(name)
                    .map(|value| (name.clone(), value.clone())),
            );
        }
        Ok(Self {
            specs: self.specs.clone(),
            declared: self.declared.clone(),
            ..Self::new(given)?
        })
    }
}

/// What a parameter may be, in words.
pub(super) fn values(spec: &Spec) -> String {
    match (spec.kind, spec.bounds) {
        (Kind::Bool, _) => "true, false".to_owned(),
        (Kind::Choice(names), _) => names.join(", "),
        (Kind::Text, _) => "text".to_owned(),
        (Kind::Integer | Kind::Real, Some(bounds)) => bounds.to_string(),
        (Kind::Integer, None) => "a whole number".to_owned(),
        (Kind::Real, None) => "a number".to_owned(),
    }
}

/// The form from which the launch files make their arguments.
pub(super) fn to_json(specs: &[Spec]) -> serde_json::Value {
    let row = |spec: &Spec| {
        json!({
            "name": spec.name,
            "default": json_value(&spec.default),
            "values": values(spec),
            "meaning": spec.meaning,
            "start_only": spec.start_only,
        })
    };
    specs.iter().map(row).collect()
}

/// JSON is YAML too, in which text stays text.
pub(super) fn json_value(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(value) => json!(value),
        Value::Integer(value) => json!(value),
        Value::Real(value) => json!(value),
        Value::Text(value) => json!(value),
    }
}

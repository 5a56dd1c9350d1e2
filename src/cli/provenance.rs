//! The version, device and parameters that made a result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use crate::bag::{Bag, CustomData};
use crate::params::{Overrides, Table, Value};

const VERSION: &str = "parallax_version";
const DEVICE: &str = "parallax_device";
const PARAMETERS: &str = "parallax_parameters";

type ParamsFile = BTreeMap<String, BTreeMap<String, Overrides>>;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Provenance {
    pub(super) version: String,
    pub(super) device: String,
    /// Every one, with the value that was in force.
    pub(super) parameters: Overrides,
    /// The names of those that are not at their defaults.
    #[serde(skip)]
    pub(super) changed: BTreeSet<String>,
}

impl Provenance {
    pub(super) fn new<T: Table>(settings: &T) -> Self {
        let mut own = Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            ..Self::default()
        };
        for spec in T::specs() {
            let value = settings
                .get(&spec.name)
                .expect("the table has its own names");
            own.changed
                .extend((value != spec.default).then(|| spec.name.clone()));
            own.parameters.insert(spec.name, value);
        }
        own
    }

    /// Notes the files that are in force, whether the parameter, a flag or a folder has named them.
    pub(super) fn set_calibration(&mut self, paths: &[PathBuf]) {
        if !paths.is_empty() {
            let names = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(",");
            self.changed.insert("calibration_files".to_owned());
            self.parameters
                .insert("calibration_files".to_owned(), Value::Text(names));
        }
    }

    /// `None` unless parallax has written it into the bag.
    pub(crate) fn of_bag(bag: &Bag) -> Option<Self> {
        let mut data = bag.custom_data();
        let file: ParamsFile = yaml_serde::from_str(data.get(PARAMETERS)?).ok()?;
        Some(Self {
            version: data.remove(VERSION)?,
            device: data.remove(DEVICE)?,
            parameters: file.into_values().next()?.into_values().next()?,
            changed: BTreeSet::new(),
        })
    }

    pub(super) fn custom_data(&self) -> CustomData {
        let entries = [
            (VERSION, self.version.clone()),
            (DEVICE, self.device.clone()),
            (PARAMETERS, self.params_file()),
        ];
        entries.map(|(key, text)| (key.to_owned(), text)).into()
    }

    /// The parameters as `--params-file` takes them.
    pub(super) fn params_file(&self) -> String {
        let section = [("ros__parameters".to_owned(), self.parameters.clone())];
        let file = ParamsFile::from([("/**".to_owned(), section.into())]);
        yaml_serde::to_string(&file).expect("YAML holds any scalar")
    }

    /// What is not the same in `other`: each name with its two values.
    pub(super) fn differences(&self, other: &Self) -> Vec<(String, [String; 2])> {
        let both = [self, other];
        let names = BTreeSet::from_iter(both.iter().flat_map(|own| own.parameters.keys()));
        let values = |name: &String| {
            let value = |own: &Self| {
                own.parameters
                    .get(name)
                    .map_or("absent".into(), Value::to_string)
            };
            (format!("`{name}`"), both.map(value))
        };
        let origin = [
            (
                "the version".to_owned(),
                both.map(|own| own.version.clone()),
            ),
            ("the device".to_owned(), both.map(|own| own.device.clone())),
        ];
        let all = origin.into_iter().chain(names.into_iter().map(values));
        all.filter(|(_, [a, b])| a != b).collect()
    }
}

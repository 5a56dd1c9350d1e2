//! ROS 2 params files.

use std::path::{Path, PathBuf};

use yaml_serde::Value as Yaml;

use super::{Overrides, Value};

#[derive(Debug, thiserror::Error)]
#[error("params file {}: {reason}", path.display())]
pub(crate) struct ParamsFileError {
    path: PathBuf,
    reason: String,
}

/// The parameters under one node key, such as `/**` or `/front/stereo`.
#[derive(Debug, PartialEq)]
pub(crate) struct Section {
    pub(crate) node_key: String,
    pub(crate) values: Overrides,
}

/// Reads every section of a file, in order.
pub(crate) fn read(path: &Path) -> Result<Vec<Section>, ParamsFileError> {
    std::fs::read_to_string(path)
        .map_err(|error| error.to_string())
        .and_then(|text| parse(&text))
        .map_err(|reason| ParamsFileError {
            path: path.to_owned(),
            reason,
        })
}

fn parse(text: &str) -> Result<Vec<Section>, String> {
    let yaml = yaml_serde::from_str(text.trim_start_matches('\u{feff}'));
    let mut sections = Vec::new();
    collect_sections(&yaml.map_err(|error| error.to_string())?, "", &mut sections)?;
    Ok(sections)
}

fn entries(yaml: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    let entries = yaml.as_mapping().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((Value::from_yaml(key)?.to_string(), value)))
}

fn collect_sections(yaml: &Yaml, node_key: &str, out: &mut Vec<Section>) -> Result<(), String> {
    if !yaml.is_mapping() && !yaml.is_null() {
        return Err(
            "values belong under a node key and `ros__parameters`, as in \
                    `/**: {ros__parameters: {name: value}}`"
                .to_owned(),
        );
    }
    for (key, child) in entries(yaml) {
        if key == "ros__parameters" {
            let mut values = Overrides::new();
            collect_values(child, "", &mut values)?;
            let node_key = node_key.to_owned();
            out.push(Section { node_key, values });
        } else {
            collect_sections(child, &format!("{node_key}/{}", key.trim_matches('/')), out)?;
        }
    }
    Ok(())
}

fn collect_values(yaml: &Yaml, prefix: &str, out: &mut Overrides) -> Result<(), String> {
    for (key, child) in entries(yaml) {
        let name = format!("{prefix}{key}");
        if child.is_mapping() {
            collect_values(child, &format!("{name}."), out)?;
        } else {
            let value = Value::from_yaml(child).ok_or(format!("`{name}` needs a single value"))?;
            out.insert(name, value);
        }
    }
    Ok(())
}

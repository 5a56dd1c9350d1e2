//! ROS 2 params files.

use std::fmt;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use yaml_serde::Value as Yaml;

use super::{FileError, InFile, read_text, without_yaml_markers};
use crate::params::{Overrides, Value};

/// The parameters under one node key, such as `/**` or `/front/stereo`.
#[derive(Debug, PartialEq)]
pub(crate) struct Section {
    pub(crate) node_key: String,
    pub(crate) values: Overrides,
}

/// Reads every section of a file, in order.
pub(crate) fn read_params(path: &Path) -> Result<Vec<Section>, FileError> {
    parse(&read_text(path)?).in_file(path)
}

fn parse(text: &str) -> Result<Vec<Section>, String> {
    let tree = yaml_serde::from_str(&without_yaml_markers(text));
    let mut sections = Vec::new();
    collect_sections(&tree.map_err(|error| error.to_string())?, "", &mut sections)?;
    Ok(sections)
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Tree {
    Branch(Entries),
    Leaf(Yaml),
}

/// A mapping that may repeat a key, as ROS allows and as joining two files does.
struct Entries(Vec<(String, Tree)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, child)) = map.next_entry::<Yaml, Tree>()? {
            self.0.push((value_of(&key).to_string(), child));
        }
        Ok(self)
    }
}

impl Tree {
    fn entries(&self) -> Result<&[(String, Self)], String> {
        match self {
            Self::Branch(entries) => Ok(&entries.0),
            Self::Leaf(Yaml::Null) => Ok(&[]),
            Self::Leaf(_) => Err(
                "values belong under a node key and `ros__parameters`, as in \
                 `/**: {ros__parameters: {name: value}}`"
                    .to_owned(),
            ),
        }
    }
}

/// No table takes a list, but other nodes in the same file may. So a list is kept as text, and is
/// refused only if it is meant for us.
fn value_of(yaml: &Yaml) -> Value {
    Value::from_yaml(yaml)
        .unwrap_or_else(|| Value::Text(serde_json::to_string(yaml).unwrap_or_default()))
}

fn collect_sections(tree: &Tree, node_key: &str, out: &mut Vec<Section>) -> Result<(), String> {
    for (key, child) in tree.entries()? {
        if key == "ros__parameters" {
            let mut values = Overrides::new();
            collect_values(child, "", &mut values)?;
            let node_key = node_key.to_owned();
            out.push(Section { node_key, values });
        } else if node_key.is_empty() {
            collect_sections(child, key, out)?;
        } else {
            let (parent, name) = (node_key.trim_end_matches('/'), key.trim_matches('/'));
            collect_sections(child, &format!("{parent}/{name}"), out)?;
        }
    }
    Ok(())
}

fn collect_values(tree: &Tree, prefix: &str, out: &mut Overrides) -> Result<(), String> {
    for (key, child) in tree.entries()? {
        let name = format!("{prefix}{key}");
        match child {
            Tree::Branch(_) => collect_values(child, &format!("{name}."), out)?,
            Tree::Leaf(Yaml::Null) => return Err(format!("`{name}` has no value")),
            Tree::Leaf(yaml) => drop(out.insert(name, value_of(yaml))),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flatten(text: &str) -> Vec<String> {
        let sections = parse(text).unwrap();
        let rows = sections.iter().flat_map(|section| {
            let values = section.values.iter();
            values.map(|(name, value)| format!("{} {name}={value}", section.node_key))
        });
        rows.collect()
    }

    #[test]
    fn nested_keys_and_names_are_joined() {
        let text = "/front:\n  stereo:\n    ros__parameters:\n      qos: {/a: {depth: 2}}\n\
                    stereo:\n  ros__parameters: {gain: 1.5}";
        assert_eq!(
            flatten(text),
            ["/front/stereo qos./a.depth=2", "stereo gain=1.5"]
        );
    }

    #[test]
    fn a_file_joined_from_others_is_read_whole() {
        let text = "%YAML:1.0\r\n# Mine\r\n/**:\r\n  ros__parameters:\r\n    a: 1\r\n\r\n\
                    map:\r\n  ros__parameters:\r\n    layers: [x, y]\r\n\
                    /**:\r\n  ros__parameters:\r\n    a: 2\r\n";
        assert_eq!(
            flatten(text),
            ["/** a=1", r#"map layers=["x","y"]"#, "/** a=2"]
        );
        assert!(flatten("# Nothing yet\n").is_empty());
    }

    #[test]
    fn a_refusal_names_the_cause() {
        assert!(parse("a: 1").unwrap_err().contains("`ros__parameters`"));
        let no_value = parse("/**: {ros__parameters: {a: }}");
        assert_eq!(no_value.unwrap_err(), "`a` has no value");
        assert!(parse("/**:\n\ta: 1").unwrap_err().contains("line 2"));
    }
}

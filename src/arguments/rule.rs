//! A remapping or a parameter on the command line.

use anyhow::{Context, Result};

/// `[node:]name:=value`, the form of both a remapping and a parameter.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) node: Option<String>,
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Rule {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (target, value) = text
            .split_once(":=")
            .with_context(|| format!("write `{text}` as NAME:=VALUE"))?;
        let target = target.replace("rostopic://", "");
        let (node, name) = match target.split_once(':') {
            Some((node, name)) => (Some(node.to_owned()), name),
            None => (None, target.as_str()),
        };
        Ok(Self {
            node,
            name: name.to_owned(),
            value: value.to_owned(),
        })
    }
}

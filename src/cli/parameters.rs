//! `-p` and `--params-file`, as a node takes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::UsageError;
use crate::files::{self, Section};
use crate::params::{self, Overrides, Spec, Table, Value};

#[derive(clap::Args)]
pub(super) struct ParameterArgs {
    /// Set a parameter. This beats any params file.
    #[arg(short = 'p', long = "param", value_name = "NAME:=VALUE", value_parser = assignment)]
    assignments: Vec<(String, Value)>,
    /// Read parameters from a ROS 2 params file. A later file beats an earlier one.
    #[arg(long = "params-file", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl ParameterArgs {
    /// The explicit values for the table `T`. An unknown name is an error after `-p`, and a warning
    /// in a file, which may be meant for a node with more parameters.
    pub(super) fn overrides<T: Table>(&self) -> anyhow::Result<Overrides> {
        let specs = T::specs();
        let mut overrides = Overrides::new();
        for path in &self.files {
            overrides.extend(read(path, &specs)?);
        }
        for (name, value) in &self.assignments {
            params::check_name(&specs, name)?;
            overrides.insert(name.clone(), value.clone());
        }
        Ok(overrides)
    }

    pub(super) fn resolve<T: Table>(&self) -> anyhow::Result<T> {
        Ok(T::resolve(&self.overrides::<T>()?)?)
    }
}

/// A command has no node name, so every section counts, and those of two nodes must agree.
fn read(path: &Path, specs: &[Spec]) -> anyhow::Result<Overrides> {
    let (mut overrides, mut owners) = (Overrides::new(), HashMap::new());
    let sections = files::read_params(path).context("params file")?;
    let path = path.display();
    for Section { node_key, values } in sections {
        for (name, value) in values {
            if let Err(unknown) = params::check_name(specs, &name) {
                tracing::warn!("{path}: ignoring {unknown}");
                continue;
            }
            let owner = (node_key.clone(), value.clone());
            if node_key != "/**"
                && let Some((other_key, other)) = owners.insert(name.clone(), owner)
                && other_key != node_key
                && other != value
            {
                bail!(UsageError(format!(
                    "{path}: `{name}` is {other} for `{other_key}`, but {value} for `{node_key}`; \
                     pass a file for one node"
                )));
            }
            overrides.insert(name, value);
        }
    }
    Ok(overrides)
}

fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once(":=").ok_or("write it as NAME:=VALUE")?;
    Ok((name.trim().to_owned(), Value::parse(value)))
}

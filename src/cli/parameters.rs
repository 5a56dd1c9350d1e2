//! `-p` and `--params-file`, as a node takes them.

use std::path::PathBuf;

use crate::params::{self, Overrides, Table, Value};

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
            for (name, value) in params::file::read(path)?.into_iter().flat_map(|s| s.values) {
                match params::check_name(&specs, &name) {
                    Ok(_) => drop(overrides.insert(name, value)),
                    Err(unknown) => tracing::warn!("{}: ignoring {unknown}", path.display()),
                }
            }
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

fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once(":=").ok_or("write it as NAME:=VALUE")?;
    Ok((name.trim().to_owned(), Value::parse(value)))
}

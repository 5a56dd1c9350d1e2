//! The `--ros-args` of the command line.
//!
//! rcl reads and checks them too, but r2r neither shows the remapped names and log levels nor
//! matches wildcard node keys.

mod file;
mod names;
mod rule;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use tracing::level_filters::LevelFilter;

pub(crate) use file::ParamsFile;
pub(crate) use names::NodeName;
#[cfg(feature = "ros")]
pub(crate) use names::is_topic_name;
pub(crate) use rule::Rule;

use crate::files::Section;
use crate::params::{Overrides, Table, Value};

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) request: Option<Request>,
    pub(crate) disable_rosout: bool,
    pub(crate) remappings: Vec<Rule>,
    /// Params files and `-p` in the order given.
    parameters: Vec<ParamsFile>,
    /// By logger; the default level has an empty name.
    log_levels: Vec<(String, String)>,
}

/// What to print instead of running.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    Help,
    Parameters,
    Inputs,
    Outputs,
}

impl Arguments {
    /// `words` follow the program's name.
    pub(crate) fn parse(words: impl Iterator<Item = OsString>) -> Result<Self> {
        let words: Result<Vec<_>, _> = words.map(OsString::into_string).collect();
        let mut words = words
            .map_err(|word| anyhow!("{word:?} is not UTF-8"))?
            .into_iter();
        let mut arguments = Self::default();
        let mut for_ros = false;
        while let Some(word) = words.next() {
            let mut operand = || {
                words
                    .next()
                    .with_context(|| format!("`{word}` needs a value"))
            };
            match word.as_str() {
                "-h" | "--help" => arguments.request = Some(Request::Help),
                "--parameters" => arguments.request = Some(Request::Parameters),
                "--inputs" => arguments.request = Some(Request::Inputs),
                "--outputs" => arguments.request = Some(Request::Outputs),
                "--ros-args" => for_ros = true,
                "--" => for_ros = false,
                _ if !for_ros => bail!(
                    "unexpected argument `{word}`; write `--ros-args -p NAME:=VALUE` for a \
                     parameter and `--ros-args -r FROM:=TO` for a topic"
                ),
                "-r" | "--remap" => arguments.remappings.push(Rule::parse(&operand()?)?),
                "-p" | "--param" => {
                    let Rule { node, name, value } = Rule::parse(&operand()?)?;
                    let section = Section {
                        node_key: node.unwrap_or_else(|| "/**".to_owned()),
                        values: [(name, Value::parse(&value))].into(),
                    };
                    arguments.parameters.push(ParamsFile {
                        path: None,
                        sections: vec![section],
                    });
                }
                "--params-file" => {
                    let file = ParamsFile::read(Path::new(&operand()?));
                    arguments.parameters.push(file.context("params file")?);
                }
                "--log-level" => {
                    let text = operand()?;
                    let (logger, level) = text.split_once(":=").unwrap_or(("", &text));
                    let entry = (logger.to_owned(), level.to_lowercase());
                    arguments.log_levels.push(entry);
                }
                "--disable-rosout-logs" => arguments.disable_rosout = true,
                "--enable-rosout-logs" => arguments.disable_rosout = false,
                _ => {}
            }
        }
        Ok(arguments)
    }

    /// The values meant for `node` under its own name or an alias. A later one beats an earlier.
    pub(crate) fn overrides<T: Table>(&self, node: &NodeName, aliases: &[&str]) -> Overrides {
        let mut overrides = Overrides::new();
        for file in &self.parameters {
            file.apply::<T>(node, aliases, &mut overrides);
        }
        overrides
    }

    /// The node that is called `name` unless it is remapped, for use before ROS has started.
    pub(crate) fn node_name(&self, name: &str) -> NodeName {
        let remapped = |special: &str| {
            let rule = self.remappings.iter().find(|rule| rule.name == special);
            rule.map(|rule| rule.value.as_str())
        };
        let name = remapped("__node").unwrap_or(name);
        NodeName::new(remapped("__ns").unwrap_or_default(), name.to_owned())
    }

    /// The level given for `logger`, or else for its nearest ancestor, or else for all.
    pub(crate) fn log_level(&self, logger: &str) -> LevelFilter {
        let covers = |name: &str| {
            let rest = logger.strip_prefix(name);
            name.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let covering = self.log_levels.iter().filter(|(name, _)| covers(name));
        let nearest = covering.max_by_key(|(name, _)| name.len());
        match nearest.map(|(_, level)| level.as_str()) {
            Some("debug") => LevelFilter::DEBUG,
            Some("warn") => LevelFilter::WARN,
            Some("error") => LevelFilter::ERROR,
            Some("fatal") => LevelFilter::OFF,
            _ => LevelFilter::INFO,
        }
    }
}

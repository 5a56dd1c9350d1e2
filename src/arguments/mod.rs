//! The `--ros-args` of the command line.
//!
//! rcl reads and checks them too, but r2r neither shows the remapped names and log levels nor
//! matches wildcard node keys.

mod names;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use tracing::level_filters::LevelFilter;

pub(crate) use names::NodeName;

use crate::files::{self, Section};
use crate::params::{Overrides, Value};

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) request: Option<Request>,
    pub(crate) disable_rosout: bool,
    pub(crate) remappings: Vec<Rule>,
    /// Params files and `-p` in the order given, the latter as files without a path.
    parameters: Vec<(Option<PathBuf>, Vec<Section>)>,
    /// By logger; the default level has an empty name.
    log_levels: Vec<(String, String)>,
}

/// What to print instead of running.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    Help,
    Parameters,
}

/// `[node:]name:=value`, the form of both a remapping and a parameter.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) node: Option<String>,
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Rule {
    fn parse(text: &str) -> Result<Self> {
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
                    arguments.parameters.push((None, vec![section]));
                }
                "--params-file" => {
                    let path = PathBuf::from(operand()?);
                    let sections = files::read_params(&path).context("params file")?;
                    arguments.parameters.push((Some(path), sections));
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
    pub(crate) fn overrides(&self, node: &NodeName, aliases: &[&str]) -> Overrides {
        let mut overrides = Overrides::new();
        for (path, sections) in &self.parameters {
            let meant = |section: &&Section| node.answers_to(&section.node_key, aliases);
            overrides.extend(sections.iter().filter(meant).flat_map(|s| s.values.clone()));
            if let Some(path) = path
                && !sections.iter().any(|section| meant(&section))
            {
                let path = path.display();
                tracing::warn!("{path} has nothing for this node; key it `{node}` or `/**`");
            }
        }
        overrides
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

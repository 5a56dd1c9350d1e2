//! `-p` and `--params-file`, as a node takes them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::arguments::{NodeName, ParamsFile};
use crate::cli::usage::UsageError;
use crate::params::{self, Overrides, Table, Value};
use crate::stream::Processor;

#[derive(clap::Args)]
pub(super) struct ParameterArgs {
    /// Set a parameter. This beats any params file.
    #[arg(short = 'p', long = "param", value_name = "NAME:=VALUE", value_parser = assignment)]
    assignments: Vec<(String, Value)>,
    /// Read the node's sections of a ROS 2 params file. A later file beats an earlier one.
    #[arg(long = "params-file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The node whose sections are read, as in /front/stereo [default: found in the files].
    #[arg(long, value_name = "NAME", requires = "files")]
    node: Option<String>,
}

/// The node that a command stands for.
#[derive(Clone, Copy)]
pub(super) struct NodeKind<'a> {
    pub(super) name: &'a str,
    pub(super) aliases: &'a [&'a str],
    /// Where its topics are, if that is known.
    pub(super) namespace: Option<&'a str>,
    /// Whether it has a parameter of this name, even one that the command has no use for.
    pub(super) declares: fn(&str) -> bool,
}

impl NodeKind<'_> {
    pub(super) fn of<P: Processor>() -> Self {
        Self {
            name: P::NAME,
            aliases: P::ALIASES,
            namespace: None,
            declares: |name| P::Settings::default().get(name).is_some(),
        }
    }
}

impl ParameterArgs {
    /// The defaults, on the device of this index.
    pub(super) fn on_device(index: usize) -> Self {
        Self {
            assignments: vec![("device".to_owned(), Value::parse(&index.to_string()))],
            files: Vec::new(),
            node: None,
        }
    }

    /// The explicit values for the table `T`. An unknown name is an error after `-p`, and a warning
    /// in a file, as it is for a node.
    pub(super) fn overrides<T: Table>(&self, kind: NodeKind) -> anyhow::Result<Overrides> {
        let files = self.files.iter().map(|path| ParamsFile::read(path));
        let files = files
            .collect::<Result<Vec<_>, _>>()
            .context("params file")?;
        let node = match self.node.as_deref() {
            Some(name) => NodeName::parse(name),
            None => find_node(&files, kind)?,
        };
        let (specs, mut overrides) = (T::specs(), Overrides::new());
        for file in &files {
            file.apply::<T>(&node, kind.aliases, &mut overrides);
        }
        overrides.retain(|name, _| {
            let is_for_ros = name == "use_sim_time" || name.starts_with("qos_overrides.");
            let known = params::check_name(&specs, name);
            match &known {
                Err(_) if is_for_ros || (kind.declares)(name) => {}
                Err(unknown) => tracing::warn!("ignoring {unknown}"),
                Ok(_) => {}
            }
            known.is_ok()
        });
        for (name, value) in &self.assignments {
            params::check_name(&specs, name)?;
            overrides.insert(name.clone(), value.clone());
        }
        Ok(overrides)
    }

    /// The table `T` of a command that stands for the node of `P`.
    pub(super) fn resolve<P: Processor, T: Table>(&self) -> anyhow::Result<T> {
        Ok(T::resolve(&self.overrides::<T>(NodeKind::of::<P>())?)?)
    }
}

/// The node beside its topics, or else in the root, if the files name it there. Failing that, and
/// with no topics to go by, it is wherever they do name it.
fn find_node(files: &[ParamsFile], kind: NodeKind) -> anyhow::Result<NodeName> {
    let node_in = |namespace: &str| NodeName::new(namespace, kind.name.to_owned());
    let mut named = BTreeMap::<&str, Overrides>::new();
    for section in files.iter().flat_map(|file| &file.sections) {
        let name = NodeName::parse(&section.node_key);
        if name.name() == kind.name || kind.aliases.contains(&name.name()) {
            let values = named.entry(&section.node_key).or_default();
            values.extend(section.values.clone());
        }
    }
    let is_named = |node: &NodeName| named.keys().any(|key| node.answers_to(key, kind.aliases));
    let home = kind.namespace.unwrap_or("/");
    if let Some(node) = [home, "/"].map(node_in).into_iter().find(is_named) {
        return Ok(node);
    }
    let mut named = named.iter().filter(|_| home == "/");
    let Some((key, values)) = named.next() else {
        return Ok(node_in(home));
    };
    let node = node_in(NodeName::parse(key).namespace());
    for (other_key, others) in named.filter(|(key, _)| !node.answers_to(key, kind.aliases)) {
        let mut names = values.keys().chain(others.keys());
        if let Some(name) = names.find(|name| values.get(*name) != others.get(*name)) {
            let [value, other] =
                [values, others].map(|set| set.get(name).map_or("unset".into(), Value::to_string));
            bail!(UsageError(format!(
                "`{name}` is {value} for `{key}`, but {other} for `{other_key}`; pass --node with \
                 the one that is meant"
            )));
        }
    }
    tracing::info!("reading the parameters of {node}; --node chooses another");
    Ok(node)
}

fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once(":=").ok_or("write it as NAME:=VALUE")?;
    Ok((name.trim().to_owned(), Value::parse(value)))
}

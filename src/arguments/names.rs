//! ROS names: which keys of a params file mean this node, and where its topics end up.

use std::fmt;

use super::Rule;

/// A node's name and namespace, after remapping.
pub(crate) struct NodeName {
    name: String,
    /// Without a trailing slash, so the root is empty.
    namespace: String,
}

impl NodeName {
    pub(crate) fn new(namespace: &str, name: String) -> Self {
        let namespace = namespace.trim_end_matches('/').to_owned();
        Self { name, namespace }
    }

    /// From a full name, or from a key of a params file.
    pub(crate) fn parse(full_name: &str) -> Self {
        let mut segments = Vec::from_iter(segments(full_name));
        let name = segments.pop().unwrap_or_default().to_owned();
        let namespace = segments.iter().flat_map(|segment| ["/", segment]).collect();
        Self { name, namespace }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Whether a params file's key means this node, or one named by an alias in its place.
    ///
    /// `*` stands for one segment and `**` for any number. Unlike in rclcpp, a bare name holds in
    /// every namespace, so that a file keeps working when its node is pushed into one.
    pub(crate) fn answers_to(&self, key: &str, aliases: &[&str]) -> bool {
        let mut pattern: Vec<_> = segments(key).collect();
        if !key.contains('/') {
            pattern.insert(0, "**");
        }
        let mut names = aliases.iter().copied().chain([self.name.as_str()]);
        names.any(|name| {
            let path: Vec<_> = segments(&self.namespace).chain([name]).collect();
            fits(&pattern, &path)
        })
    }

    /// The absolute name that rcl gives `topic`: that of the first rule that fits, if any does.
    pub(crate) fn resolve(&self, topic: &str, remappings: &[Rule]) -> String {
        let topic = self.expand(topic);
        let for_us = |rule: &&Rule| rule.node.as_ref().is_none_or(|node| *node == self.name);
        let mut rules = remappings.iter().filter(for_us);
        let rule = rules.find(|rule| self.expand(&rule.name) == topic);
        rule.map_or(topic, |rule| self.expand(&rule.value))
    }

    fn expand(&self, topic: &str) -> String {
        match topic.strip_prefix('~') {
            Some(private) => format!("{self}{private}"),
            None if topic.starts_with('/') => topic.to_owned(),
            None => format!("{}/{topic}", self.namespace),
        }
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Whether rcl takes `name` for a topic: parts of letters, digits and underscores that start with
/// no digit, between single slashes.
pub(crate) fn is_topic_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let rest = name
        .strip_prefix("~/")
        .or(name.strip_prefix('/'))
        .unwrap_or(name);
    rest.split('/').all(is_part)
}

fn segments(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').filter(|segment| !segment.is_empty())
}

fn fits(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        (["**", rest @ ..], _) => (0..=path.len()).any(|skipped| fits(rest, &path[skipped..])),
        ([wanted, pattern @ ..], [segment, path @ ..]) => {
            (*wanted == "*" || wanted == segment) && fits(pattern, path)
        }
        _ => pattern.is_empty() && path.is_empty(),
    }
}

//! What a params file means for one node.

use std::path::{Path, PathBuf};

use super::NodeName;
use crate::files::{self, FileError, Section};
use crate::params::{self, Overrides, Table};

pub(crate) struct ParamsFile {
    /// `None` for a `-p`, which is a file of one value.
    pub(super) path: Option<PathBuf>,
    pub(crate) sections: Vec<Section>,
}

impl ParamsFile {
    pub(crate) fn read(path: &Path) -> Result<Self, FileError> {
        Ok(Self {
            path: Some(path.to_owned()),
            sections: files::read_params(path)?,
        })
    }

    /// Lays over `given` the values that are meant for `node`, under its own name or an alias.
    pub(crate) fn apply<T: Table>(&self, node: &NodeName, aliases: &[&str], given: &mut Overrides) {
        let is_meant = |section: &&Section| node.answers_to(&section.node_key, aliases);
        let mut meant = self.sections.iter().filter(is_meant).peekable();
        if let (Some(path), None) = (&self.path, meant.peek()) {
            let path = path.display();
            tracing::warn!("{path} has nothing for this node; key it `{node}` or `/**`");
        }
        meant.for_each(|section| params::lay_over::<T>(given, &section.values));
    }
}

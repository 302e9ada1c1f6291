//! The `upstreams` section.

use std::path::PathBuf;

use crate::{Node, Origin, Paths};

/// Another store, whose installs may be used but not changed.
#[derive(Clone, Debug)]
pub struct Upstream {
    /// Its key.
    pub name: String,
    /// Its root.
    pub install_tree: PathBuf,
    /// The root of its Tcl modules.
    pub tcl: Option<PathBuf>,
    /// The root of its Lmod modules.
    pub lmod: Option<PathBuf>,
    /// Where it was written.
    pub origin: Origin,
}

pub(crate) fn upstreams(node: &Node, paths: &Paths) -> Vec<Upstream> {
    let upstream = |(name, entry): (&str, &Node)| {
        let path = |keys: &[&str]| entry.at(keys).map(|path| paths.resolve_checked(path));
        Some(Upstream {
            name: name.to_owned(),
            install_tree: path(&["install_tree"])?,
            tcl: path(&["modules", "tcl"]),
            lmod: path(&["modules", "lmod"]),
            origin: entry.origin.clone(),
        })
    };
    node.entries().filter_map(upstream).collect()
}

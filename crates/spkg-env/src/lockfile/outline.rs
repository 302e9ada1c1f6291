//! What listing an environment needs of its lockfile.

use spkg_spec::{Name, Spec};

use super::{LockedRoot, Lockfile};

/// A lockfile without the content of its specs.
#[derive(Debug)]
pub struct Outline {
    /// The environment's own roots.
    pub roots: Vec<OutlinedRoot>,
    /// Those of the environments that it includes.
    pub included_roots: Vec<OutlinedRoot>,
    /// The hash of every spec, in no order.
    pub hashes: Vec<Name>,
}

/// A [`LockedRoot`], with only the hash of its answer.
#[derive(Debug)]
pub struct OutlinedRoot {
    /// The name of its group.
    pub group: Name,
    /// What was asked for.
    pub spec: Spec,
    /// The hash of the answer.
    pub hash: Name,
    /// Whether the answer is an external.
    pub is_external: bool,
}

impl From<&Lockfile> for Outline {
    fn from(lockfile: &Lockfile) -> Self {
        let outlined = |root: &LockedRoot| OutlinedRoot {
            group: root.group.clone(),
            spec: root.spec.clone(),
            hash: root.concrete.dag_hash().into(),
            is_external: root.concrete.is_external(),
        };
        let mut roots: Vec<_> = lockfile.all_roots().into_iter().map(outlined).collect();
        let specs = lockfile.specs().into_iter();
        Self {
            included_roots: roots.split_off(lockfile.roots.len()),
            roots,
            hashes: specs.map(|spec| spec.dag_hash().into()).collect(),
        }
    }
}

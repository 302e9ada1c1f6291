//! A git repository that configuration names.

use spkg_host::secrets::Address;

/// A git repository and what to check out of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitSource {
    /// Its address or path.
    pub url: Address,
    /// `None` is the default branch.
    pub revision: Option<Revision>,
}

/// What to check out. A commit outranks a tag, and a tag a branch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Revision {
    /// `commit`.
    Commit(String),
    /// `tag`.
    Tag(String),
    /// `branch`.
    Branch(String),
}

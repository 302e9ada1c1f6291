//! Binary caches in Spack's layouts: files named by their content (version 3), or OCI images.
//!
//! A [`Publisher`] packs and signs prefixes into a [`Cache`]. An [`Installer`] verifies, unpacks
//! and relocates them. A [`Catalog`] tells the solver what the caches hold.

use crate::build_info::BUILD_INFO;

mod archive;
mod build_info;
mod cache;
mod error;
mod images;
mod index;
mod indexing;
mod install;
mod keys;
mod layout;
mod mirror;
mod oci;
mod publish;
pub mod relocate;
mod upkeep;

pub use cache::Cache;
pub use error::{Error, Problem, Result};
pub use index::{Catalog, Patience};
pub use indexing::{Indexed, Listed};
pub use install::Installer;
pub use keys::{Key, KeyError, Keyring, SignatureError, Signer};
pub use mirror::Mirror;
pub use publish::{Publisher, Uploaded};
pub use upkeep::{Audit, Depth, Migrated, Pruning};

/// Whether a spec is of a kind that caches hold.
///
/// The compiler wrapper has Spack's hash but not Spack's files, so it must not pass between them.
pub fn is_cacheable(spec: &spkg_spec::ConcreteSpec) -> bool {
    !spec.is_external() && spec.name != "compiler-wrapper"
}

/// Whether a prefix came from a cache.
pub fn was_unpacked(prefix: &std::path::Path) -> bool {
    prefix.join(BUILD_INFO).exists()
}

//! Prefixes, the database, locks, upstreams and views, in Spack's formats.
//!
//! Read a [`Store`] through a snapshot, [`Installs`]. Add to it through a [`Claim`], which holds
//! the lock of one prefix from the start of a build to its commit. The prefixes are the truth and
//! the database is derived from them, so a process may be killed at any moment: the next one
//! finishes or undoes what it was doing.

mod arrivals;
mod claim;
mod database;
mod deprecate;
mod error;
mod files;
mod holder;
mod installs;
mod journal;
mod layout;
mod limits;
mod lock;
mod marks;
mod needs;
mod own_prefix;
mod permissions;
mod prefix;
mod recover;
mod reindex;
mod remove;
mod roots;
mod store;
mod transaction;
pub mod verify;
pub mod view;

pub use claim::{Claim, ClaimOptions, Claimed, Held, Hold};
pub use error::{Result, StoreError};
pub use files::{create_like_parent, remove_empty_parents, walk};
pub use holder::Holder;
pub use installs::{Install, Installs, State};
pub use layout::Layout;
pub use limits::LONGEST_PADDED_ROOT;
pub use lock::LockFile;
pub use permissions::{Access, Modes, PermissionRules, Permissions};
pub use prefix::METADATA;
pub use reindex::{Reindexed, Unrecovered};
pub use roots::{Keeper, Needs, Root, RootsLock, Running, Whereabouts};
pub use store::{Store, StoreSettings};

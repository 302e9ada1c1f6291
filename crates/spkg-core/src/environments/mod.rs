//! Making, changing, solving and removing environments.
//!
//! Whatever writes a manifest or a lockfile does so inside
//! [`Workspace::change_environment`](crate::Workspace::change_environment). A rollback takes the same
//! lock by itself, since it must work when the manifest cannot be read.

mod activate;
mod change;
mod create;
mod depfile;
mod history;
mod locking;
mod names;
mod rollback;
mod roots;
mod views;

pub use activate::{ActivateOptions, Activated, Place, ViewChoice, activate, deactivate};
pub use change::{ChangeOptions, change_specs};
pub use create::{CreateOptions, create};
pub use depfile::{DepfileOptions, depfile};
pub use history::{Entry, history, lockfiles_to_compare, names_lockfile};
pub(crate) use locking::save_lockfile;
pub use locking::{check_lockfile, concretize, plan_unlock, unlock};
pub use names::{Deletion, RenameOptions, plan_deletion, rename, track};
pub use rollback::{RollbackOptions, RolledBack, rollback};
pub use roots::{Removal, add_roots, remove_roots};
pub use views::{disable_view, enable_view};

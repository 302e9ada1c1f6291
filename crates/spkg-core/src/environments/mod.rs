//! Making, changing, solving and removing environments.
//!
//! Whatever writes a manifest or a lockfile does so inside
//! [`Workspace::change_environment`](crate::Workspace::change_environment).

mod activate;
mod create;
mod locking;
mod names;
mod roots;
mod views;

pub use activate::{ActivateOptions, Activated, Place, ViewChoice, activate, deactivate};
pub use create::{CreateOptions, create};
pub(crate) use locking::save_lockfile;
pub use locking::{check_lockfile, concretize};
pub use names::{Deletion, RenameOptions, plan_deletion, rename, track};
pub use roots::{Removal, add_roots, remove_roots};
pub use views::{disable_view, enable_view};

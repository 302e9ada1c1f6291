//! Changes to environment variables, as data, and their spelling in each shell.
//!
//! Builds, module files, `load` and `env activate` all describe what they do to the environment
//! as [`Changes`]. A list of changes can be stored, applied to [`Variables`], reversed, or turned
//! into commands for a [`Shell`].

mod change;
mod changes;
mod interactive;
mod paths;
mod shell;

pub use change::{Change, Op};
pub use changes::Changes;
pub use paths::{is_system_path, normalize_path};
pub use shell::{Shell, ShellError, is_variable_name};

/// The variables of an environment, by name.
pub type Variables = std::collections::BTreeMap<String, String>;

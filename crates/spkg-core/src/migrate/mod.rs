//! Moving a site from Spack: finding out what would happen, and taking Spack's place.

mod check;
mod script_check;
pub mod scripts;
mod setup;
mod shim;

pub use check::{CheckOptions, Finding, Subject, Verdict, check};
pub use script_check::{Parser, Reply, check_script};
pub use setup::{ModulePaths, module_paths, setup_changes};
pub use shim::make_shim;

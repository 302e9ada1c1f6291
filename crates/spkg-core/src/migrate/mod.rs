//! Moving a site from Spack: finding out what would happen, and taking Spack's place.

mod check;
pub mod scripts;
mod setup;
mod shim;

pub use check::{CheckOptions, Finding, Subject, Verdict, check};
pub use setup::{ModulePaths, module_paths, setup_changes};
pub use shim::make_shim;

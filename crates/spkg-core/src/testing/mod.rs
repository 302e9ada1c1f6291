//! Stand-alone tests: the `test_*` methods of recipes, run against packages that are installed.
//!
//! One [`run`] makes a [`Suite`], which is a folder in `config:test_stage` with Spack's files.

mod available;
mod outcome;
mod running;
mod suite;

pub use available::{installed_with_tests, packages_with_tests};
pub use outcome::{Tested, TestedSpec, summary};
pub use running::{TestOptions, run, variables};
pub use spkg_python::build::TestStatus;
pub use suite::{Progress, Suite, matching, named};

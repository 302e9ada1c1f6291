//! The test site, with the executable that this crate builds.

use std::ops::Deref;
use std::path::Path;

pub(crate) use spkg_test::Outcome;
use spkg_test::Site;

/// A [`Site`] that the tests here can add methods to. Those of its methods that chain are repeated,
/// so that a chain can go on with the added ones.
pub(crate) struct TestContext(Site);

impl Deref for TestContext {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0
    }
}

impl TestContext {
    pub(crate) fn new() -> Self {
        Self(Site::new(env!("CARGO_BIN_EXE_spkg")))
    }

    pub(crate) fn with_variable(self, name: &str, value: &str) -> Self {
        Self(self.0.with_variable(name, value))
    }

    /// Pretends to be one machine, so that hashes and targets are the same wherever tests run.
    pub(crate) fn with_fixed_host(self) -> Self {
        self.with_variable("SPKG_HOST", "linux-debian12-x86_64")
    }

    pub(crate) fn write(&self, relative: impl AsRef<Path>, text: &str) -> &Self {
        self.0.write(relative, text);
        self
    }

    pub(crate) fn write_program(&self, relative: &str, script: &str) -> &Self {
        self.0.write_program(relative, script);
        self
    }

    pub(crate) fn configure(&self, section: &str, yaml: &str) -> &Self {
        self.0.configure(section, yaml);
        self
    }

    pub(crate) fn recipe(&self, name: &str, body: &str) -> &Self {
        self.0.recipe(name, body);
        self
    }
}

//! What commands share. Each part is made on first use, by an accessor in a file of its own, so
//! that a command pays only for what it needs.

use std::sync::OnceLock;

use anyhow::Result;

use crate::cli::GlobalArgs;

/// One run of spkg.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) global: GlobalArgs,
}

impl Session {
    pub(crate) fn new(global: GlobalArgs) -> Self {
        Self {
            global,
            ..Self::default()
        }
    }
}

/// A value that is made on first use, by a function that may fail.
pub(crate) struct Lazy<T>(OnceLock<T>);

impl<T> Lazy<T> {
    pub(crate) fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.0.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.0.get_or_init(|| value))
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

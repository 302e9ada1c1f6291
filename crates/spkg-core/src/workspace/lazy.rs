//! A value that is made on first use, by a function that may fail.

use std::sync::OnceLock;

use crate::Result;

pub(super) struct Lazy<T>(OnceLock<T>);

impl<T> Lazy<T> {
    pub(super) fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        spkg_host::once(&self.0, make)
    }

    /// The value, if it has been made.
    pub(super) fn peek(&self) -> Option<&T> {
        self.0.get()
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

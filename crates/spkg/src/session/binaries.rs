//! Binary caches, as an install sees them.

use anyhow::Result;
use spkg_build::Binaries;

use super::Session;

impl Session {
    /// The mirrors that hold binaries. `unsigned` is the user's consent to check no signature.
    pub(crate) fn binaries(&self, _unsigned: bool) -> Result<Box<dyn Binaries + '_>> {
        Ok(Box::new(()))
    }
}

//! The machine and the user's folders.

use crate::Result;
use spkg_host::{Dirs, HostError};
use spkg_spec::Arch;

use super::Workspace;

impl Workspace {
    /// The machine that specs are for: this one, unless `SPKG_HOST` names another.
    pub fn host(&self) -> Result<&Arch> {
        self.host.get(|| Ok(detect()?))
    }

    /// spkg's folders under the XDG base directories.
    pub fn dirs(&self) -> Result<&Dirs> {
        self.dirs.get(|| Ok(Dirs::from_env()?))
    }
}

pub(super) fn detect() -> Result<Arch, HostError> {
    let replacement = std::env::var("SPKG_HOST").ok();
    spkg_host::detect_host(replacement.as_deref().filter(|text| !text.is_empty()))
}

//! What configuration may depend on, besides its files.

use std::path::PathBuf;

use spkg_host::secrets::Address;
use spkg_shell::Variables;

use crate::Remark;

/// The user, the machine and spkg's own folders.
pub struct Context {
    /// The environment variables.
    pub variables: Variables,
    /// Where relative paths on the command line start.
    pub current_dir: PathBuf,
    /// `~`.
    pub home: PathBuf,
    /// `$spkg`: the folder of the default store, environments and modules.
    pub root: PathBuf,
    /// Whether spkg stands in for the Spack of a checkout, which `root` then is.
    pub is_spack: bool,
    /// `$user_cache_path`.
    pub cache: PathBuf,
    /// The folder of the `user` scope.
    pub user_scope: PathBuf,
    /// The rest, which is asked for only when a file needs it.
    pub outside: Box<dyn Outside>,
}

/// What loading configuration asks of its caller.
pub trait Outside: Send + Sync {
    /// The machine that specs are for.
    fn machine(&self) -> Result<Machine, String>;

    /// The user's login name.
    fn user(&self) -> String;

    /// Gives a local copy of an included file or repository.
    fn fetch(&self, remote: &Remote) -> Result<PathBuf, String>;

    /// Tells the user of something that has no effect.
    fn warn(&self, remark: &Remark);

    /// Learns that a file of a scope or an environment has changed, so that what was read from
    /// them before is out of date.
    fn files_changed(&self) {}
}

/// What conditions and path variables know of the machine.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Such as `linux`.
    pub platform: String,
    /// Such as `debian12`.
    pub os: String,
    /// Such as `zen3`.
    pub target: String,
    /// Such as `x86_64`.
    pub target_family: String,
    /// The machine's name.
    pub hostname: String,
}

/// Included configuration that is not on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Remote {
    /// One file.
    File {
        /// Its address.
        url: Address,
        /// Its checksum.
        sha256: String,
    },
    /// A git repository.
    Git(crate::GitSource),
}

impl Machine {
    /// `platform-os-target`.
    pub fn arch(&self) -> String {
        format!("{}-{}-{}", self.platform, self.os, self.target)
    }
}

impl Context {
    /// An environment variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// `$spack`: the site's Spack tree if it has one, and otherwise spkg's own folder.
    pub fn spack_root(&self) -> PathBuf {
        match (self.variable("SPKG_ROOT"), self.variable("SPACK_ROOT")) {
            (None, Some(spack)) if !self.is_spack => self.current_dir.join(spack),
            _ => self.root.clone(),
        }
    }
}

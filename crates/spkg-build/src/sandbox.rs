//! `config:sandbox`: confines a build with Landlock, the part of Linux through which a process can
//! give up rights.
//!
//! The rules are drawn up here. The build's worker inherits them, and enters them itself, so that
//! Python can start with files that the build may not read.

use std::fmt;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, path_beneath_rules,
};
use spkg_config::Sandbox as Settings;

use crate::denials::Allowed;
use crate::{Error, Result};

/// Later versions of Landlock also govern devices and Unix sockets, which builds keep the use of.
const FILE_RIGHTS: ABI = ABI::V3;

/// What this machine's kernel holds a build to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Enforced {
    truncation: bool,
    tcp: bool,
}

impl Enforced {
    /// Refuses if the settings ask for more than the kernel has.
    pub fn here(settings: &Settings) -> Result<Self> {
        let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let governs = |right: AccessFs| strict().handle_access(right).is_ok();
        let available = governs(AccessFs::WriteFile).then(|| Self {
            truncation: governs(AccessFs::Truncate),
            tcp: strict().handle_access(AccessNet::ConnectTcp).is_ok(),
        });
        Self::within(available, settings.allow_network)
    }

    fn within(available: Option<Self>, allow_network: bool) -> Result<Self> {
        match available {
            None => Err(Error::NoLandlock),
            Some(Self { tcp: false, .. }) if !allow_network => Err(Error::NoLandlockForTcp),
            Some(available) => Ok(Self {
                tcp: !allow_network,
                ..available
            }),
        }
    }
}

impl fmt::Display for Enforced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.tcp {
            true => "Landlock confines reading and writing, and blocks TCP",
            false => "Landlock confines reading and writing, and leaves the network open",
        })?;
        if !self.truncation {
            f.write_str("; this kernel cannot stop a build from truncating a file")?;
        }
        Ok(())
    }
}

/// The rules for one build.
pub(crate) struct Sandbox {
    pub(crate) enforced: Enforced,
    rules: RulesetCreated,
    descriptor: OwnedFd,
    /// These include what is writable.
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl Sandbox {
    /// Allows what the settings do, and these paths. One that does not exist is passed over, since
    /// machines that differ share their settings.
    pub(crate) fn new(
        settings: &Settings,
        readable: Vec<PathBuf>,
        writable: Vec<PathBuf>,
    ) -> Result<Self> {
        let enforced = Enforced::here(settings)?;
        let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(FILE_RIGHTS))?;
        if enforced.tcp {
            ruleset = ruleset.handle_access(AccessNet::ConnectTcp | AccessNet::BindTcp)?;
        }
        let writable = [&writable[..], &settings.allow_write].concat();
        let readable = [&readable[..], &settings.allow_read, &writable].concat();
        let rules = ruleset
            .create()?
            .add_rules(path_beneath_rules(
                &readable,
                AccessFs::from_read(FILE_RIGHTS),
            ))?
            .add_rules(path_beneath_rules(
                &writable,
                AccessFs::from_all(FILE_RIGHTS),
            ))?;
        let descriptor = Option::from(rules.try_clone()?).ok_or(Error::NoLandlock)?;
        Ok(Self {
            enforced,
            rules,
            descriptor,
            readable,
            writable,
        })
    }

    /// What the worker must inherit.
    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }

    /// Allows more to be read. It takes effect if the worker has not yet entered the rules.
    pub(crate) fn allow_reading(&self, paths: &[PathBuf]) -> io::Result<()> {
        let more = path_beneath_rules(paths, AccessFs::from_read(FILE_RIGHTS));
        let added = self.rules.try_clone()?.add_rules(more);
        added.map(drop).map_err(io::Error::other)
    }

    /// Adds to a build's failure what the sandbox may have to do with it. `needed` is what the
    /// build is known to read, such as the prefixes of its externals.
    pub(crate) fn explain(&self, cause: Error, log: &Path, needed: &[PathBuf]) -> Error {
        let allowed = Allowed::new(&self.readable, &self.writable, !self.enforced.tcp);
        Error::Confined {
            denials: Box::new(allowed.denials(&cause.to_string(), log, needed)),
            cause: Box::new(cause),
        }
    }
}

/// Calls `start` on a thread that can write only in `folder`, as far as the kernel can see to that.
/// A process that it starts is held to the same for all its life.
pub fn writing_only_in<T: Send>(folder: &Path, start: impl FnOnce() -> T + Send) -> Result<T> {
    let confined = || {
        let writing = AccessFs::from_write(FILE_RIGHTS);
        Ruleset::default()
            .handle_access(writing)?
            .create()?
            .add_rules(path_beneath_rules([folder, "/dev/null".as_ref()], writing))?
            .restrict_self()?;
        Ok(start())
    };
    std::thread::scope(|scope| scope.spawn(confined).join()).unwrap_or(Err(Error::Bug))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_old_kernel_lacks_is_refused_or_said() {
        let old = Some(Enforced {
            truncation: false,
            tcp: false,
        });
        let refusal = |available, network| Enforced::within(available, network).unwrap_err();
        assert!(matches!(refusal(None, true), Error::NoLandlock));
        assert!(matches!(refusal(old, false), Error::NoLandlockForTcp));
        let said = Enforced::within(old, true).unwrap().to_string();
        assert!(said.contains("network open") && said.contains("truncating"));
    }
}

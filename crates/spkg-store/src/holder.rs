//! The process that holds a lock.

use std::fmt;

use nix::errno::Errno;
use serde::{Deserialize, Serialize};

/// The process that holds a lock, as far as it can be known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// Its process id.
    pub pid: Option<i32>,
    /// The machine that it runs on.
    pub host: Option<String>,
}

impl Holder {
    pub(crate) fn this_process() -> Self {
        let host = nix::unistd::gethostname().ok();
        Self {
            pid: Some(nix::unistd::getpid().as_raw()),
            host: host.map(|name| name.to_string_lossy().into_owned()),
        }
    }

    pub(crate) fn is_on_this_host(&self) -> bool {
        self.host.is_some() && self.host == Self::this_process().host
    }

    pub(crate) fn has_exited(&self) -> bool {
        let probe = |pid| nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), None);
        self.is_on_this_host() && self.pid.is_some_and(|pid| probe(pid) == Err(Errno::ESRCH))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.pid, &self.host) {
            (Some(pid), Some(host)) => write!(f, "process {pid} on {host}"),
            (Some(pid), None) => write!(f, "process {pid}"),
            (None, _) => f.write_str("another process"),
        }
    }
}

//! What loading configuration asks of the program.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nix::unistd::{Uid, User, gethostname};
use spkg_config::{Machine, Outside, Remark, Remote};

use crate::{Level, Notice, Reporter};

/// This process, and the caller that it reports to.
pub(super) struct Process {
    cache: PathBuf,
    insecure: bool,
    reporter: Arc<dyn Reporter>,
    changes: Arc<AtomicUsize>,
    fetched: Mutex<HashMap<Remote, PathBuf>>,
    machine: OnceLock<Result<Machine, String>>,
    user: OnceLock<String>,
    warned: Mutex<HashSet<Remark>>,
}

impl Process {
    pub(super) fn new(
        cache: PathBuf,
        insecure: bool,
        reporter: Arc<dyn Reporter>,
        changes: Arc<AtomicUsize>,
    ) -> Self {
        Self {
            cache,
            insecure,
            reporter,
            changes,
            fetched: Mutex::default(),
            machine: OnceLock::new(),
            user: OnceLock::new(),
            warned: Mutex::default(),
        }
    }
}

impl Outside for Process {
    fn machine(&self) -> Result<Machine, String> {
        let detect = || {
            let host = super::host::detect().map_err(|error| error.to_string())?;
            Ok(Machine {
                platform: host.platform.to_string(),
                os: host.os.to_string(),
                target: host.target.name().to_owned(),
                target_family: host.target.family().name().to_owned(),
                hostname: gethostname()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
            })
        };
        self.machine.get_or_init(detect).clone()
    }

    fn user(&self) -> String {
        let look_up = || {
            let mut named = ["LOGNAME", "USER"]
                .into_iter()
                .filter_map(|name| std::env::var(name).ok());
            let uid = Uid::current();
            (named.find(|name| !name.is_empty()))
                .or_else(|| Some(User::from_uid(uid).ok()??.name))
                .unwrap_or_else(|| uid.to_string())
        };
        self.user.get_or_init(look_up).clone()
    }

    fn fetch(&self, remote: &Remote) -> Result<PathBuf, String> {
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(path) = fetched.get(remote) {
            return Ok(path.clone());
        }
        // The `config` section cannot be consulted: it is what is being put together.
        let network = spkg_fetch::Network {
            verify_tls: !self.insecure,
            ..Default::default()
        };
        let copy = super::includes::local_copy(remote, &self.cache, &network, &*self.reporter);
        let path = copy.map_err(|error| format!("{error:#}"))?;
        fetched.insert(remote.clone(), path.clone());
        Ok(path)
    }

    fn warn(&self, remark: &Remark) {
        let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.insert(remark.clone()) {
            let text = format_args!("{}: {}", remark.origin, remark.message);
            self.reporter
                .notice(Notice::new(Level::Warning, text).with_hints(remark.hint.clone()));
        }
    }

    fn files_changed(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }
}

//! What a recipe relied on while it loaded, besides its own file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use nix::sched::sched_getaffinity;
use nix::sys::utsname::uname;
use nix::unistd::{Pid, getegid, geteuid, getgroups};
use serde::{Deserialize, Serialize};

use super::Context;
use super::stamp::{Stamp, digest, digest_of_path, status_of_path};

const WORKER: &str = env!("SPKG_PYTHON_FINGERPRINT");

/// An input as the worker reports it: its kind, its name, and its digest or value.
pub(super) type Reported = (Kind, String, Option<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    /// The content of a file or a folder, which may be absent.
    File,
    /// The metadata of one.
    Status,
    /// A fact about this machine or this process. See [`machine_fact`].
    Machine,
    /// An environment variable, which may be unset.
    Variable,
    /// Where `PATH` has a program, if anywhere.
    Program,
    /// Today's date.
    Date,
    /// Which repositories are in use.
    Repositories,
    /// The worker's own code. A recipe that fails to load may only lack a part of the API.
    Worker,
}

/// Something that recipes relied on, and how it then was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Input {
    kind: Kind,
    name: String,
    /// A digest, so that the index never holds a variable's value. `None` if there was nothing.
    state: Option<String>,
    stamp: Stamp,
}

impl Input {
    pub(super) fn new((kind, name, value): Reported, context: &Context) -> Self {
        let state = match kind {
            Kind::File | Kind::Status | Kind::Program => value,
            Kind::Machine => machine_fact(&name, context),
            Kind::Variable => value.map(|text| digest(text.as_bytes())),
            Kind::Date => Some(quarter_hour()),
            Kind::Repositories => Some(context.layout()),
            Kind::Worker => Some(WORKER.to_owned()),
        };
        Self {
            kind,
            name,
            state,
            stamp: Stamp::UNSURE,
        }
    }

    /// Names the input in this state.
    pub(super) fn id(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.kind, &self.name, &self.state).hash(&mut hasher);
        hasher.finish()
    }

    /// The file of a repository's module, if that is what this is.
    pub(super) fn file(&self) -> Option<PathBuf> {
        (self.kind == Kind::File).then(|| PathBuf::from(&self.name))
    }

    /// Takes the stamp of a file that was read at or after `read_at`.
    pub(super) fn settle(&mut self, read_at: SystemTime) {
        if let Some(path) = self.file() {
            self.stamp = Stamp::after_reading(&path, self.state.as_deref(), read_at);
        }
    }

    /// The quick check, which reads no file.
    pub(super) fn looks_unchanged(&self, context: &Context) -> bool {
        match self.kind {
            Kind::File => self.stamp.matches(self.name.as_ref()),
            Kind::Status => self.state == Some(status_of_path(self.name.as_ref())),
            Kind::Machine => self.state == machine_fact(&self.name, context),
            Kind::Variable => {
                let value = context.settings.variables.get(&self.name);
                self.state == value.map(|text| digest(text.as_bytes()))
            }
            Kind::Program => {
                let found = context.settings.find_program(self.name.as_ref());
                found == self.state.as_ref().map(PathBuf::from)
            }
            Kind::Date => self.state == Some(quarter_hour()),
            Kind::Repositories => self.state == Some(context.layout()),
            Kind::Worker => self.state.as_deref() == Some(WORKER),
        }
    }

    /// The input with a fresh stamp, unless it has changed.
    pub(super) fn confirmed(&self, context: &Context) -> Option<Self> {
        let mut input = self.clone();
        if !self.looks_unchanged(context) {
            let read_at = SystemTime::now();
            if digest_of_path(&self.file()?) != self.state {
                return None;
            }
            input.settle(read_at);
        }
        Some(input)
    }
}

/// A digest of the fact that `watching.py` calls `name`.
fn machine_fact(name: &str, context: &Context) -> Option<String> {
    let fact = match name {
        "name" => format!("{:?}", uname().ok()?.nodename()),
        "kernel" => uname()
            .map(|it| format!("{:?}", [it.release(), it.version()]))
            .ok()?,
        "user" => format!("{:?}", (geteuid(), getegid(), getgroups())),
        "directory" => format!("{:?}", std::env::current_dir().ok()?),
        "processors" => format!("{:?}", sched_getaffinity(Pid::from_raw(0))),
        // The names of all variables. Each value that was read is an input of its own.
        _ => format!("{:?}", context.settings.variables.keys()),
    };
    Some(digest(fact.as_bytes()))
}

/// In every time zone, the date changes as a quarter of an hour begins.
fn quarter_hour() -> String {
    let elapsed = UNIX_EPOCH.elapsed().unwrap_or_default();
    (elapsed.as_secs() / (15 * 60)).to_string()
}

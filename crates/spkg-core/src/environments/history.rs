//! Listing and comparing an environment's generations.

use std::path::Path;

use serde_json::{Value, json};
use spkg_env::{Cause, Change, Generation, History, LOCKFILE, Lockfile};

use crate::words::counted;
use crate::workspace::unbuilt_roots;
use crate::{Context, Result, Workspace};

/// One line of an environment's history.
pub struct Entry {
    pub generation: Generation,
    pub is_current: bool,
    /// Whether some of what it served has been uninstalled.
    pub is_uninstalled: bool,
    pub lockfile: Lockfile,
    /// The lockfile that was in service before.
    pub before: Lockfile,
}

impl Entry {
    /// How its lockfile differs from the one that was in service before.
    pub fn changes(&self) -> Vec<Change<'_>> {
        self.lockfile.changes_since(&self.before)
    }

    /// What it changed, in a line.
    pub fn summary(&self) -> String {
        const MOST_NAMED: usize = 3;
        let changes = self.changes();
        let count = |is_kind: fn(&&Change) -> bool| changes.iter().filter(is_kind).count();
        let mut updates = changes.iter().filter_map(|change| match change {
            Change::Updated(old, new) if old.version != new.version => {
                Some(format!("{} {} -> {}", new.name, old.version, new.version))
            }
            Change::Updated(_, new) => Some(format!("{} reconfigured", new.name)),
            _ => None,
        });
        let mut parts: Vec<_> = updates.by_ref().take(MOST_NAMED).collect();
        let counts = [
            (updates.count(), "updated besides"),
            (count(|it| matches!(it, Change::Added(_))), "added"),
            (count(|it| matches!(it, Change::Removed(_))), "removed"),
            (count(|it| matches!(it, Change::Rehashed(..))), "rebuilt"),
        ];
        for (count, verb) in counts.into_iter().filter(|(count, _)| *count > 0) {
            parts.push(format!("{} {verb}", counted(count, "package")));
        }
        if parts.is_empty() {
            parts.push("the same packages".to_owned());
        }
        let cause = match self.generation.cause {
            Cause::Installed => String::new(),
            Cause::Restored(number) => format!("rollback to {number}: "),
            Cause::SetAside => "edits set aside, never installed: ".to_owned(),
        };
        let gone = if self.is_uninstalled {
            " (no longer installed)"
        } else {
            ""
        };
        format!("{cause}{}{gone}", parts.join(", "))
    }

    pub fn to_json(&self) -> Value {
        let generation = &self.generation;
        let (cause, restored) = match generation.cause {
            Cause::Installed => ("install", None),
            Cause::Restored(number) => ("rollback", Some(number)),
            Cause::SetAside => ("set-aside", None),
        };
        json!({
            "generation": generation.number,
            "time": generation.time,
            "author": generation.author,
            "cause": cause,
            "restored": restored,
            "current": self.is_current,
            "uninstalled": self.is_uninstalled,
            "changes": Value::from_iter(self.changes().iter().map(Change::to_json)),
        })
    }
}

/// The generations of the active environment, the oldest first.
pub fn history(workspace: &Workspace) -> Result<Vec<Entry>> {
    let environment = workspace.require_environment("env history")?;
    let (history, installs) = (environment.history(), workspace.store()?.installs()?);
    let (mut entries, mut served, current) = (Vec::new(), Lockfile::default(), history.current());
    for generation in history.list()? {
        let lockfile = history.lockfile(generation.number).unwrap_or_else(|error| {
            let consequence = format!("generation {} is shown as empty", generation.number);
            workspace.reporter().warn_of(consequence, error);
            Lockfile::default()
        });
        let before = served.clone();
        if generation.cause != Cause::SetAside {
            served = lockfile.clone();
        }
        let is_uninstalled =
            unbuilt_roots(&lockfile, &installs).any(|root| generation.served(root));
        entries.push(Entry {
            is_current: current == Some(generation.number),
            is_uninstalled,
            generation,
            lockfile,
            before,
        });
    }
    Ok(entries)
}

/// Whether a word of a command line stands for a lockfile, and not for a spec.
pub fn names_lockfile(word: &str) -> bool {
    word.parse::<u64>().is_ok() || Path::new(word).extension().is_some_and(|it| it == "lock")
}

/// The lockfiles that two words stand for: the numbers of generations, files, or environments. By
/// default the first is the one in service, and the second is the active environment's own.
pub fn lockfiles_to_compare(
    workspace: &Workspace,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<(Lockfile, Lockfile)> {
    let environment = || workspace.require_environment("env diff");
    let from = match from {
        Some(word) => lockfile_named(workspace, word)?,
        None => environment()?.served()?.clone(),
    };
    let to = match to {
        Some(word) => lockfile_named(workspace, word)?,
        None => environment()?.lockfile()?.clone(),
    };
    Ok((from, to))
}

fn lockfile_named(workspace: &Workspace, word: &str) -> Result<Lockfile> {
    if let Ok(number) = word.parse() {
        let folder = workspace.require_environment_folder("env diff")?;
        let history = History::of(&folder);
        return Ok(history.lockfile(history.get(number)?.number)?);
    }
    let path = match workspace.context()?.current_dir.join(word) {
        file if names_lockfile(word) || file.exists() && !file.is_dir() => file,
        _ => workspace.find_environment(word)?.join(LOCKFILE),
    };
    Lockfile::read(&path)?.with_context(|| format!("there is no `{}`", path.display()))
}

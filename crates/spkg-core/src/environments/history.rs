//! Listing and comparing an environment's generations.

use std::path::Path;

use spkg_env::{Cause, Generation, History, LOCKFILE, Lockfile};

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

/// The lockfile that a word stands for: the number of a generation, a file, or an environment.
pub fn lockfile_named(workspace: &Workspace, word: &str) -> Result<Lockfile> {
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

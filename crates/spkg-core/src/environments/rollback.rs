//! Putting an earlier generation back in service.

use std::path::Path;

use spkg_config::{MANIFEST, Transaction};
use spkg_env::{Cause, Files, Generation, History, LOCKFILE};

use crate::words::brief;
use crate::workspace::{Advance, unbuilt_roots};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default)]
pub struct RollbackOptions {
    /// Without one, the last change is undone: an upgrade that was not installed, or else the
    /// generation in service.
    pub generation: Option<u64>,
    /// Restore the files even if packages have been uninstalled. The next install then switches.
    pub allow_missing: bool,
}

/// What a rollback did.
#[derive(Debug)]
pub struct RolledBack {
    /// The generation whose files were restored.
    pub restored: u64,
    /// The one that was in service.
    pub left: u64,
    /// Whether views and modules serve what was restored.
    pub is_served: bool,
    /// The new generation that holds the edits which were never installed.
    pub set_aside: Option<u64>,
}

/// Restores the manifest, the lockfile, the views and the modules. Nothing is solved or built, and
/// the present manifest need not be valid.
pub fn rollback(workspace: &Workspace, options: &RollbackOptions) -> Result<RolledBack> {
    let folder = workspace.require_environment_folder("env rollback")?;
    let transaction = workspace.config_in(None)?.lock_environment(&folder)?;
    let history = History::of(&folder);
    let Some(left) = history.current() else {
        return Err(Error::refused("the environment has no generations yet")
            .hint("each `spkg install` that completes records one"));
    };
    let (working, served) = (history.working_files()?, history.files(left)?);
    let target = match options.generation {
        Some(number) => history.get(number)?,
        None => history.get(last_state(history, left, &working, &served)?)?,
    };
    let wanted = history.files(target.number)?;
    let is_known = |part: fn(&Files) -> &Option<Vec<u8>>| {
        part(&working).is_none() || [part(&served), part(&wanted)].contains(&part(&working))
    };
    let mut set_aside = None;
    if !is_known(|files| &files.manifest) || !is_known(|files| &files.lockfile) {
        set_aside = Some(set_edits_aside(workspace, history, &transaction, &working)?);
    }
    let is_served = write_files(&folder, &transaction, &wanted)
        .and_then(|()| switch(workspace, &transaction, &target, wanted == served, options))
        .inspect_err(|_| workspace.undo(&transaction))?;
    Ok(RolledBack {
        restored: target.number,
        left,
        is_served,
        set_aside,
    })
}

/// The generation to restore if none is named.
fn last_state(history: History, current: u64, working: &Files, served: &Files) -> Result<u64> {
    for earlier in history.earlier()? {
        let files = history.files(earlier.number)?;
        if files != *served {
            // It has the earlier lockfile already if a rollback was killed.
            let is_upgrading = ![&served.lockfile, &files.lockfile].contains(&&working.lockfile);
            return Ok(if is_upgrading {
                current
            } else {
                earlier.number
            });
        }
    }
    if working == served {
        return Err(Error::refused(
            "there is no earlier generation to go back to",
        ));
    }
    Ok(current)
}

/// A rollback that was refused may have saved the same edits already.
fn set_edits_aside(
    workspace: &Workspace,
    history: History,
    transaction: &Transaction,
    working: &Files,
) -> Result<u64> {
    if let Some(last) = history.list()?.pop()
        && history.files(last.number)? == *working
    {
        return Ok(last.number);
    }
    let generation = Generation::new(workspace.context()?.outside.user(), Cause::SetAside);
    Ok(history.record(transaction, working, &generation)?)
}

fn write_files(folder: &Path, transaction: &Transaction, files: &Files) -> Result<()> {
    for (name, bytes) in [(MANIFEST, &files.manifest), (LOCKFILE, &files.lockfile)] {
        if let Some(bytes) = bytes {
            transaction.write(&folder.join(name), bytes.clone())?;
        }
    }
    Ok(())
}

/// Has views and modules follow the restored files if they can, and says whether they do.
fn switch(
    workspace: &Workspace,
    transaction: &Transaction,
    target: &Generation,
    is_current: bool,
    options: &RollbackOptions,
) -> Result<bool> {
    workspace.context()?.outside.files_changed();
    if target.cause == Cause::SetAside {
        // These files were never installed, and need not even be valid.
        return Ok(false);
    }
    let lockfile = workspace.require_environment("env rollback")?.lockfile()?;
    let roots = lockfile.all_roots().into_iter();
    let roots: Vec<_> = roots.map(|root| root.concrete.clone()).collect();
    let _kept = workspace.keep_while_running(&roots)?;
    let installs = workspace.store()?.installs()?;
    let missing = brief(unbuilt_roots(lockfile, &installs).filter(|root| target.served(root)));
    let advance = if is_current {
        Advance::WhenComplete
    } else if missing.is_empty() {
        Advance::AsRestored(target.number)
    } else if options.allow_missing {
        return workspace.update_views_within(transaction).map(|()| false);
    } else {
        let number = target.number;
        let reason = format!("generation {number} needs what has been uninstalled:\n{missing}");
        return Err(Error::refused(reason).hint(format!(
            "run `spkg env rollback --allow-missing {number}`, and then `spkg install`"
        )));
    };
    workspace.advance_within(transaction, advance)?;
    Ok(true)
}

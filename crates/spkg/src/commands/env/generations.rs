//! `spkg env history`, `diff` and `rollback`.

use serde_json::{Value, json};
use spkg_core::environments::{self, Entry, RollbackOptions, lockfile_named};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_env::{Cause, Change, Served};
use spkg_host::time::format_time;

use crate::changes;

#[derive(Debug, clap::Args)]
pub(super) struct History {
    /// Print JSON, with every change
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Diff {
    /// A generation's number, a lockfile or an environment [default: the generation in service]
    from: Option<String>,

    /// The same [default: the active environment's spack.lock]
    to: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Rollback {
    /// The generation to restore [default: the state before the last upgrade or rollback]
    #[arg(value_name = "N")]
    generation: Option<u64>,

    /// Restore the files even if packages are gone; `spkg install` then builds those and switches
    #[arg(long)]
    allow_missing: bool,
}

pub(super) fn history(args: &History, workspace: &Workspace) -> Result<()> {
    let entries = environments::history(workspace)?;
    if args.json {
        outln!("{}", Value::from_iter(entries.iter().map(to_json)));
        return Ok(());
    }
    let authors = entries
        .iter()
        .map(|it| it.generation.author.chars().count());
    let width = authors.max().unwrap_or(0);
    for entry in &entries {
        let (generation, mark) = (&entry.generation, if entry.is_current { '*' } else { ' ' });
        let (number, author) = (generation.number, &generation.author);
        let time = format_time(generation.time as f64);
        outln!(
            "{mark} {number:3}  {time}  {author:width$}  {}",
            summary(entry)
        );
    }
    if entries.is_empty() {
        status!("There are no generations yet; each `spkg install` that completes records one");
    } else if let Served::Earlier(_) = workspace.require_environment("env history")?.generation()? {
        status!("spack.lock has changes that are not in service; `spkg env diff` shows them");
    }
    Ok(())
}

fn summary(entry: &Entry) -> String {
    const MOST_NAMED: usize = 3;
    let changes = entry.lockfile.changes_since(&entry.before);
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
    let cause = match entry.generation.cause {
        Cause::Installed => String::new(),
        Cause::Restored(number) => format!("rollback to {number}: "),
        Cause::SetAside => "edits set aside, never installed: ".to_owned(),
    };
    let gone = if entry.is_uninstalled {
        " (no longer installed)"
    } else {
        ""
    };
    format!("{cause}{}{gone}", parts.join(", "))
}

fn to_json(entry: &Entry) -> Value {
    let generation = &entry.generation;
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
        "current": entry.is_current,
        "uninstalled": entry.is_uninstalled,
        "changes": changes::to_json(&entry.lockfile.changes_since(&entry.before)),
    })
}

pub(super) fn diff(args: &Diff, workspace: &Workspace) -> Result<()> {
    let environment = || workspace.require_environment("env diff");
    let from = match &args.from {
        Some(word) => lockfile_named(workspace, word)?,
        None => environment()?.served()?.clone(),
    };
    let to = match &args.to {
        Some(word) => lockfile_named(workspace, word)?,
        None => environment()?.lockfile()?.clone(),
    };
    changes::print_all(&to.changes_since(&from), args.json);
    Ok(())
}

pub(super) fn rollback(args: &Rollback, workspace: &Workspace) -> Result<()> {
    let options = RollbackOptions {
        generation: args.generation,
        allow_missing: args.allow_missing,
    };
    let done = environments::rollback(workspace, &options)?;
    let (restored, left) = (done.restored, done.left);
    if !done.is_served {
        status!("Restored the files of generation {restored}; `spkg install` puts them in service");
    } else if restored == left {
        status!("Restored the files of generation {restored}, which stays in service");
    } else {
        status!("Restored generation {restored}; `spkg env rollback {left}` undoes that");
    }
    if let Some(number) = done.set_aside {
        status!(
            "Kept the edits that were never installed; `spkg env rollback {number}` brings them back"
        );
    }
    Ok(())
}

//! `spkg env history`, `diff` and `rollback`.

use serde_json::Value;
use spkg_core::environments::{self, Entry, RollbackOptions};
use spkg_core::{Result, Workspace};
use spkg_env::Served;
use spkg_host::time::format_time;

use crate::{changes, output};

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
        outln!("{}", Value::from_iter(entries.iter().map(Entry::to_json)));
        return Ok(());
    }
    let width = output::widest(entries.iter().map(|it| &it.generation.author));
    for entry in &entries {
        let (generation, mark) = (&entry.generation, if entry.is_current { '*' } else { ' ' });
        let (number, author) = (generation.number, &generation.author);
        let time = format_time(generation.time as f64);
        outln!(
            "{mark} {number:3}  {time}  {author:width$}  {}",
            entry.summary()
        );
    }
    if entries.is_empty() {
        status!("There are no generations yet; each `spkg install` that completes records one");
    } else if let Served::Earlier(_) = workspace.require_environment("env history")?.generation()? {
        status!("spack.lock has changes that are not in service; `spkg env diff` shows them");
    }
    Ok(())
}

pub(super) fn diff(args: &Diff, workspace: &Workspace) -> Result<()> {
    let (from, to) = (args.from.as_deref(), args.to.as_deref());
    let (from, to) = environments::lockfiles_to_compare(workspace, from, to)?;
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

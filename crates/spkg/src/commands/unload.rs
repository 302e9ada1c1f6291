//! `spkg unload`.

use spkg_core::installed::Selector;
use spkg_core::{Context, Result, WithHint, Workspace};
use spkg_modules::run::LOADED_HASHES;
use spkg_shell::{Changes, Op};
use spkg_spec::ConcreteSpec;

use super::load::loaded_hashes;
use crate::shell::ShellArgs;
use crate::specs::SpecArgs;

/// Take loaded packages out of this shell's environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    shell: ShellArgs,

    /// Unload everything, which is also what naming no spec does
    #[arg(short, long, conflicts_with = "specs")]
    all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let (hashes, installs) = (loaded_hashes(workspace)?, workspace.store()?.installs()?);
    let selector =
        Selector::everywhere(workspace).accepting(|found| hashes.contains(&found.spec.dag_hash()));
    let mut leaving = Vec::new();
    for query in args.specs.parse(workspace)? {
        let is_loaded = !selector.any(std::slice::from_ref(&query))?.is_empty();
        is_loaded
            .then_some(())
            .with_context(|| format!("`{query}` is not loaded"))
            .hint("see `spkg load --list`")?;
        leaving.push(selector.one(&query, None)?.spec);
    }
    let shell = args.shell.require("unload")?;
    let of = |spec: &ConcreteSpec| workspace.run_environment(std::slice::from_ref(spec), None);
    let (mut changes, mut staying) = (Changes::new(), Vec::new());
    for hash in hashes.iter().copied() {
        let spec = installs.get(hash)?.map(|install| install.spec);
        if leaving.is_empty() || spec.as_ref().is_some_and(|spec| leaving.contains(spec)) {
            changes.extend(
                spec.as_ref()
                    .map(of)
                    .transpose()?
                    .unwrap_or_default()
                    .reversed(),
            );
            changes.remove_path(LOADED_HASHES, hash);
        } else {
            staying.extend(spec);
        }
    }
    // A variable that a package which stays has also set gets that package's value back.
    let unset: Vec<_> = changes
        .iter()
        .filter(|c| c.op == Op::Unset)
        .map(|c| c.name.clone())
        .collect();
    for spec in staying.iter().rev().filter(|_| !unset.is_empty()) {
        changes.extend(
            of(spec)?
                .into_iter()
                .filter(|c| c.op == Op::Set && unset.contains(&c.name)),
        );
    }
    out!("{}", changes.script(shell, workspace.variables()?)?);
    Ok(())
}

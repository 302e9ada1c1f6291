//! What the commands that fetch, stage and build have in common.

mod interrupt;
mod progress;
mod targets;

pub(crate) use interrupt::Interrupt;
pub(crate) use progress::Progress;
pub(crate) use targets::{one_target, targets};

use std::io::{self, IsTerminal};

use spkg_build::{BuildOptions, Builder, SourcesBySpec, sources_of};
use spkg_core::{Error, Result, Workspace};
use spkg_fetch::{Source, Sources};
use spkg_recipe::Generation;
use spkg_spec::ConcreteSpec;

use crate::output;

/// Whether to take sources that cannot be verified; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct ChecksumArgs {
    /// Accept sources that have no checksum or commit
    #[arg(short = 'n', long)]
    pub(crate) no_checksum: bool,
}

/// What a build keeps of the user's environment; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct DirtyArgs {
    /// Unset variables that would change the build, whatever `config:dirty` says
    #[arg(long, conflicts_with = "dirty")]
    clean: bool,

    /// Keep all of your environment variables in the build
    #[arg(long)]
    dirty: bool,
}

impl DirtyArgs {
    pub(crate) fn is_dirty(self, workspace: &Workspace) -> Result<bool> {
        Ok(self.dirty || !self.clean && workspace.config()?.settings()?.dirty)
    }
}

/// Does something with the sources of each spec that has any, once the user has agreed to them.
pub(crate) fn with_sources(
    workspace: &Workspace,
    specs: &[ConcreteSpec],
    checksum: ChecksumArgs,
    act: impl Fn(&Builder, &ConcreteSpec, &Progress) -> Result<String>,
) -> Result<()> {
    let sources = sources_of(workspace.recipes()?, specs)?;
    let options = BuildOptions {
        allow_unverified: consent_to_unverified(workspace, &sources, checksum.no_checksum)?,
        ..BuildOptions::default()
    };
    let builder = workspace.builder(&options, sources, workspace.default_jobs()?)?;
    let progress = Progress::new(Interrupt::catch_briefly()?);
    for spec in specs.iter().filter(|spec| !spec.is_external()) {
        let done = act(&builder, spec, &progress);
        progress.forget(spec);
        progress.interrupt.check()?;
        status!("{}", done?);
    }
    Ok(())
}

/// Fails unless every source can be verified or the user accepts those that cannot.
/// Returns whether the user does.
pub(crate) fn consent_to_unverified(
    workspace: &Workspace,
    sources: &SourcesBySpec,
    given: bool,
) -> Result<bool> {
    if given || !workspace.config()?.settings()?.checksum {
        return Ok(true);
    }
    let mut lines = Vec::new();
    for (spec, sources) in sources {
        let doubtful = sources
            .unverifiable()
            .chain(bare_tag(workspace, spec, sources)?);
        lines.extend(doubtful.map(|source| format!("{}@{}: {source}", spec.name, spec.version)));
    }
    lines.sort();
    lines.dedup();
    let problem = "no checksum or commit vouches for these sources";
    consent(
        problem,
        &lines,
        "add one to the recipe, or accept them with `--no-checksum`",
    )?;
    Ok(!lines.is_empty())
}

/// The main source, if the recipe names only a tag for it. The commit that the solve found behind
/// the tag vouches for nothing: the tag may have been moved before.
fn bare_tag<'a>(
    workspace: &Workspace,
    spec: &ConcreteSpec,
    sources: &'a Sources,
) -> Result<Option<&'a Source>> {
    if !matches!(&sources.main, Some(Source::Git(git)) if git.tag.is_some()) {
        return Ok(None);
    }
    let recipe = workspace.recipes()?.of_node(spec)?;
    let declared = recipe.version(&spec.version);
    let is_bare = declared.is_some_and(|version| version.commit.is_none());
    Ok(sources.main.as_ref().filter(|_| is_bare))
}

/// Fails if a spec's version is deprecated and the user does not accept that.
pub(crate) fn consent_to_deprecated<'a>(
    workspace: &Workspace,
    specs: impl Iterator<Item = &'a ConcreteSpec>,
) -> Result<()> {
    let mut lines = Vec::new();
    for spec in specs {
        let recipe = workspace.recipes()?.of_node(spec)?;
        let is_deprecated = recipe
            .version(&spec.version)
            .is_some_and(|version| version.deprecated);
        if is_deprecated && recipe.generation == Generation::Current && spec.dev_path().is_none() {
            lines.push(format!("{}@{}", spec.name, spec.version));
        }
    }
    consent(
        "these versions are deprecated",
        &lines,
        "concretize again, or accept them with `--deprecated`",
    )
}

/// Only a person can agree here: a script's `-y` or `yes |` is meant for other questions.
fn consent(problem: &str, items: &[String], hint: &str) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let problem = format!("{problem}:\n  {}", items.join("\n  "));
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Err(Error::refused(problem.to_string()).hint(hint));
    }
    warning!("{problem}");
    output::confirm("Go on anyway?", false)
}

//! `spkg mirror create`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use spkg_core::mirror::{self, Scope, read_specs};
use spkg_core::{Result, Workspace, ensure};
use spkg_spec::Spec;

use crate::building::Interrupt;
use crate::failure;
use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Download sources into a folder, to serve as a mirror where there is no network
#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("what").args(["all", "file", "specs"]).required(true)))]
pub(super) struct Args {
    /// The folder, or an `s3://` address; by default the source cache
    #[arg(short, long, value_parser = folder)]
    directory: Option<PathBuf>,
    /// Everything in the active environment; without one, every version of every package
    #[arg(short, long)]
    all: bool,
    /// Read the specs from this file
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Include all dependencies
    #[arg(short = 'D', long)]
    dependencies: bool,
    /// How many versions of each spec, or `all`
    #[arg(short = 'n', long, value_name = "N", value_parser = count, default_value = "1", conflicts_with = "all")]
    versions_per_spec: usize,
    /// Leave out what satisfies one of these specs
    #[arg(long, value_name = "SPECS")]
    exclude_specs: Option<String>,
    /// Leave out what satisfies a spec in this file
    #[arg(long, value_name = "FILE")]
    exclude_file: Option<PathBuf>,
    /// Leave out sources that have no checksum or commit
    #[arg(long)]
    skip_unstable_versions: bool,
    /// Accept sources that have no checksum or commit
    #[arg(long, conflicts_with = "skip_unstable_versions")]
    pub(super) no_checksum: bool,
    /// Include packages whose sources may not be redistributed
    #[arg(long)]
    private: bool,
    /// Spack accepts it here, where no lockfile is changed.
    #[arg(long, hide = true)]
    force: bool,
    /// Download at most this many at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    specs: SpecArgs,
    #[command(flatten)]
    solve: SolveArgs,
}

impl Args {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let mut excluded = Spec::parse_many(self.exclude_specs.as_deref().unwrap_or_default())?;
        if let Some(file) = &self.exclude_file {
            excluded.extend(read_specs(file)?);
        }
        let options = mirror::Options {
            scope: match &self.file {
                _ if self.all => Scope::All,
                Some(file) => Scope::Specs(read_specs(file)?),
                None => Scope::Specs(self.specs.parse(workspace)?),
            },
            folder: self.directory,
            excluded,
            dependencies: self.dependencies,
            further_versions: self.versions_per_spec - 1,
            skip_unstable_versions: self.skip_unstable_versions,
            no_checksum: self.no_checksum,
            private: self.private,
            jobs: self.jobs,
            solve: self.solve.options(),
        };
        let interrupt = Interrupt::catch_briefly()?;
        let created = mirror::create(workspace, &options, &|| interrupt.has_arrived())?;
        let (lacking, errors): (Vec<_>, Vec<_>) = created.failures.into_iter().unzip();
        errors.iter().for_each(failure::print);
        interrupt.check()?;
        let (folder, added, present) = (created.folder.display(), created.added, created.present);
        status!(
            "{folder}: {added} added, {present} already present, {} failed",
            lacking.len()
        );
        ensure!(
            lacking.is_empty(),
            "the mirror lacks {}",
            lacking.join(", ")
        );
        Ok(())
    }
}

fn count(text: &str) -> Result<usize, &'static str> {
    match text {
        "all" => Ok(usize::MAX),
        _ => text
            .parse()
            .map(NonZeroUsize::get)
            .map_err(|_| "expected a positive number, or `all`"),
    }
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    match text.contains("://") && !text.starts_with("s3://") {
        true => Err("name a bucket or a folder, and copy a folder to its server"),
        false => Ok(text.into()),
    }
}

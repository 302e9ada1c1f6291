//! `spkg deprecate`.

use spkg_core::concretize::{SolveOptions, concretize_specs};
use spkg_core::install::{InstallOptions, LockfileUse};
use spkg_core::{Error, Result, Workspace, deprecate};
use spkg_spec::Spec;

use super::install;
use crate::output;
use crate::specs::SpecArgs;

/// Given two specs, delete the first and make its prefix a link to that of the second
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,
    /// Do the same for the libraries that it links (the default)
    #[arg(short, long, conflicts_with = "no_dependencies")]
    dependencies: bool,
    /// Replace only the package named
    #[arg(short = 'D', long)]
    no_dependencies: bool,
    /// Install the second package first
    #[arg(short, long, conflicts_with = "no_install_deprecator")]
    install_deprecator: bool,
    /// Fail unless it is installed (the default)
    #[arg(short = 'I', long)]
    no_install_deprecator: bool,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Ok([old, mut new]) = <[Spec; 2]>::try_from(args.specs.parse(workspace)?) else {
        return Err(Error::usage("this command takes exactly two specs"));
    };
    if args.install_deprecator {
        let options = InstallOptions {
            specs: vec![new.clone()],
            lockfile: LockfileUse::Ignore,
            ..InstallOptions::default()
        };
        install::carry_out(&options, &install::Reporting::default(), workspace)?;
        let solved = concretize_specs(workspace, &options.specs, &SolveOptions::default())?;
        new = solved.first().map_or(new, |it| it.to_hash_spec());
    }
    let pairs = deprecate::plan(workspace, &old, &new, !args.no_dependencies)?;
    for (old, new) in &pairs {
        status!(
            "{} will be deprecated in favour of {}",
            old.label(),
            new.label()
        );
    }
    output::confirm("Do you want to proceed?", args.yes_to_all)?;
    deprecate::apply(workspace, &pairs)
}

//! `spkg buildcache install`

use spkg_core::install::{self, CacheUse, InstallOptions};
use spkg_core::{Error, Result, Workspace, caches};

use crate::building::{Interrupt, Progress};
use crate::specs::SpecArgs;

/// Install specs that the indexes of the binary mirrors list, with no solve and no build
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Install them again if they are installed
    #[arg(short, long)]
    force: bool,
    /// Install all that match, and not only one
    #[arg(short, long)]
    multiple: bool,
    /// Accept any signature, or none
    #[arg(short, long)]
    unsigned: bool,
    /// Include specs that this machine cannot run
    #[arg(short, long)]
    otherarch: bool,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(super) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let queries = args.specs.parse(workspace)?;
    if queries.is_empty() {
        return Err(Error::usage("there is no spec to install"));
    }
    let roots = caches::matching(workspace, &queries, args.multiple, args.otherarch)?;
    let options = InstallOptions {
        overwrite: args.force,
        unsigned: args.unsigned,
        root_cache: CacheUse::Only,
        dependency_cache: CacheUse::Only,
        ..InstallOptions::default()
    };
    let plan = install::plan_for(workspace, &options, roots)?;
    for (spec, prefix) in plan.present()? {
        Progress::print_installed(&spec, &prefix, "");
    }
    let interrupt = Interrupt::catch_briefly()?;
    let installed = plan.prepare()?.run(Progress::new(interrupt.clone()))?;
    interrupt.check()?;
    installed.into_result().map(drop)
}

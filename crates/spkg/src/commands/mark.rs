//! `spkg mark`.

use spkg_core::installed::{Selector, specs_of};
use spkg_core::words::{brief, counted};
use spkg_core::{Result, Workspace};
use spkg_store::State;

use crate::specs::SpecArgs;

/// Mark packages as asked for, which keeps them from `gc`, or as mere dependencies
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("all")))]
#[command(group(clap::ArgGroup::new("as").required(true).args(["explicit", "implicit"])))]
pub(crate) struct Args {
    /// Mark every match of each spec; with no spec, everything
    #[arg(short, long)]
    all: bool,

    /// Mark them as asked for
    #[arg(short, long)]
    explicit: bool,

    /// Mark them as installed only as dependencies
    #[arg(short, long)]
    implicit: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let selector = Selector::everywhere(workspace)
        .accepting(|install| install.upstream.is_none() && install.state == State::Installed);
    let mut found = selector.each(&args.specs.parse(workspace)?, args.all)?;
    found.retain(|install| install.explicit != args.explicit);
    let specs = specs_of(found);
    let word = if args.explicit {
        "explicit"
    } else {
        "implicit"
    };
    if specs.is_empty() {
        status!("Everything that matches is already {word}");
        return Ok(());
    }
    status!(
        "Marking {} as {word}:\n{}",
        counted(specs.len(), "package"),
        brief(&specs)
    );
    workspace.store()?.mark(&specs, args.explicit)?;
    workspace.update_enabled_modules(&specs)
}

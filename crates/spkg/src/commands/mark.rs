//! `spkg mark`.

use spkg_core::words::{brief, counted};
use spkg_core::{Result, Workspace, gc};

use crate::specs::SpecArgs;

/// Mark packages as explicit, which keeps them from `gc`, or as mere dependencies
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
    let specs = gc::mark(
        workspace,
        &args.specs.parse(workspace)?,
        args.all,
        args.explicit,
    )?;
    let word = if args.explicit {
        "explicit"
    } else {
        "implicit"
    };
    match specs.len() {
        0 => status!("Everything that matches is already {word}"),
        count => status!(
            "Marked {} as {word}:\n{}",
            counted(count, "package"),
            brief(&specs)
        ),
    }
    Ok(())
}

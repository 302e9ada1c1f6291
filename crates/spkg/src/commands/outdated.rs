//! `spkg outdated`.

use serde_json::Value;
use spkg_core::outdated::{self, Outdated, Standing};
use spkg_core::{Result, Workspace};

use crate::output::{DIM, WARNING, paint};
use crate::specs::SpecArgs;

/// List the packages that have a newer release or a deprecated version, and what holds each back
///
/// It looks at the active environment's lockfile, or else at all that is installed.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print JSON, with every newer release
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let found = outdated::list(workspace, &args.specs.parse(workspace)?)?;
    if args.json {
        outln!("{}", Value::from_iter(found.iter().map(Outdated::to_json)));
    } else if found.is_empty() {
        status!("Nothing is outdated");
    } else {
        found.iter().for_each(print);
    }
    Ok(())
}

fn print(outdated: &Outdated) {
    let spec = &outdated.spec;
    out!(
        "{} {}@{}",
        paint(DIM, spec.short_hash()),
        spec.name,
        spec.version
    );
    match outdated.standing {
        Standing::Listed => {}
        Standing::Deprecated => out!(" {}", paint(WARNING, "(deprecated)")),
        Standing::Unlisted => out!(" {}", paint(WARNING, "(not in the recipes)")),
    }
    match outdated.newer.first() {
        Some(newest) => outln!(" -> {newest}"),
        None => outln!(),
    }
    for hold in &outdated.holds {
        outln!("    held back: {hold}");
    }
}

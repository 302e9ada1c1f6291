//! `spkg gc`.

use spkg_core::roots::{self, Standing};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace, gc};

use crate::removal;
use crate::specs::SpecArgs;

/// Remove the packages that nothing needs any more
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Remove even explicit packages, unless some environment needs them
    #[arg(short = 'E', long)]
    except_any_environment: bool,

    /// As `-E`, and also keep what the environment in this folder needs (repeatable)
    #[arg(short = 'e', long, value_name = "ENV")]
    except_environment: Vec<String>,

    /// Keep what was needed only to build
    #[arg(short = 'b', long)]
    keep_build_dependencies: bool,

    /// List the environments and running installs that keep packages, and remove nothing
    #[arg(long, conflicts_with_all = ["forget", "specs"])]
    list_roots: bool,

    /// Stop keeping packages for an environment that is gone, and remove nothing (repeatable)
    #[arg(long, value_name = "ENV", conflicts_with = "specs")]
    forget: Vec<String>,

    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if args.list_roots {
        return list_roots(workspace);
    }
    if !args.forget.is_empty() {
        for name in &args.forget {
            roots::forget(workspace, name)?;
            status!("Dropped the store's record of `{name}`");
        }
        return Ok(());
    }
    let options = gc::Options {
        queries: args.specs.parse(workspace)?,
        only_environments: args.except_any_environment,
        environments: args.except_environment,
        keep_build_dependencies: args.keep_build_dependencies,
    };
    let plan = gc::plan(workspace, &options)?;
    removal::confirm(&plan, args.yes_to_all, workspace)?;
    if gc::apply(workspace, &options, &plan)?.is_empty() {
        status!("There are no unused packages");
    }
    Ok(())
}

fn list_roots(workspace: &Workspace) -> Result<()> {
    for user in roots::list(workspace)? {
        let standing = match user.standing {
            Standing::Current => "current",
            Standing::Running => "running",
            Standing::Unreadable | Standing::Unknown(_) => "unreadable",
            Standing::Missing | Standing::Deleted => "missing",
        };
        outln!(
            "{standing:10} {} ({})",
            user.name,
            counted(user.needs.all.len(), "spec")
        );
    }
    Ok(())
}

//! `spkg undevelop`.

use spkg_config::Section;
use spkg_core::{Error, Result, Workspace};

use crate::specs::SpecArgs;

/// Stop building packages from a working copy, which stays where it is
#[derive(Debug, clap::Args)]
#[command(mut_arg("specs", |arg| arg.required_unless_present("all")))]
pub(crate) struct Args {
    /// Stop for every package
    #[arg(short, long, conflicts_with = "specs")]
    all: bool,

    /// Leave the lockfile for the next `concretize` or `install` to bring up to date
    #[arg(long)]
    no_modify_concrete_specs: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    workspace.or_restore_environment(|| undevelop(&args, workspace))
}

fn undevelop(args: &Args, workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("undevelop")?;
    let developed: Vec<_> = environment
        .develop()?
        .into_iter()
        .map(|entry| entry.name)
        .collect();
    let names = match args.all {
        true => developed.clone(),
        false => args
            .specs
            .parse(workspace)?
            .into_iter()
            .filter_map(|spec| spec.name)
            .collect(),
    };
    if let Some(name) = names.iter().find(|name| !developed.contains(name)) {
        return Err(Error::refused(format!("`{name}` is not being developed"))
            .hint("`spkg config get develop` shows what is"));
    }
    let config = environment.config();
    for name in names {
        for scope in config.scopes_with(Section::Develop, &[&name])? {
            config.edit(Some(&scope.name), Section::Develop, |document| {
                document.remove(&[&name])
            })?;
        }
        status!("No longer developing {name}");
    }
    if !args.no_modify_concrete_specs {
        workspace
            .require_environment("undevelop")?
            .relock_develop()?;
    }
    Ok(())
}

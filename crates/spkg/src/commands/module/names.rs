//! `spkg module KIND find` and `loads`.

use spkg_core::modules::{self, LoadsOptions};
use spkg_core::{Result, Workspace};
use spkg_modules::ModuleSet;

use crate::specs::SpecArgs;

/// Print the name of a package's module
#[derive(Debug, clap::Args)]
pub(super) struct Find {
    /// Print the path of the file instead
    #[arg(long)]
    full_path: bool,

    /// Put the modules of its dependencies first
    #[arg(short = 'r', long)]
    dependencies: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

/// Print the commands that load packages' modules
#[derive(Debug, clap::Args)]
pub(super) struct Loads {
    #[command(flatten)]
    lines: LoadsArgs,

    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct LoadsArgs {
    /// Print only the names, as input for `module load`
    #[arg(long)]
    input_only: bool,

    /// Put this before each name
    #[arg(short, long, default_value = "")]
    prefix: String,

    /// Comment out this package (repeatable)
    #[arg(short = 'x', long, value_name = "NAME")]
    exclude: Vec<String>,

    /// Also load their dependencies
    #[arg(short = 'r', long)]
    dependencies: bool,
}

pub(super) fn find(args: &Find, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let found = modules::find(
        workspace,
        set,
        &args.specs.parse_one(workspace)?,
        args.dependencies,
    )?;
    let word = |(name, path): (String, std::path::PathBuf)| match args.full_path {
        true => path.display().to_string(),
        false => name,
    };
    outln!(
        "{}",
        found.into_iter().map(word).collect::<Vec<_>>().join(" ")
    );
    Ok(())
}

pub(super) fn loads(args: &Loads, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let queries = args.specs.parse(workspace)?;
    let script = modules::loads_script(workspace, set, &queries, &args.lines.options())?;
    out!("{script}");
    Ok(())
}

impl LoadsArgs {
    pub(crate) fn options(&self) -> LoadsOptions {
        LoadsOptions {
            names_only: self.input_only,
            prefix: self.prefix.clone(),
            excluded: self.exclude.clone(),
            dependencies: self.dependencies,
        }
    }
}

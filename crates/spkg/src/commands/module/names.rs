//! `spkg module KIND find` and `loads`.

use spkg_core::{Result, Workspace, modules};
use spkg_modules::ModuleSet;
use spkg_shell::Shell;
use spkg_spec::DEFAULT_FORMAT;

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

    #[command(flatten)]
    specs: SpecArgs,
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
    for (spec, module) in modules::loads(workspace, set, &queries, args.dependencies)? {
        let description = spec.format(DEFAULT_FORMAT)?.replace('\n', " ");
        let Some((name, _)) = module else {
            outln!("## excluded or missing from upstream: {description}");
            continue;
        };
        let name = format!("{}{name}", args.prefix);
        let off = if args.exclude.iter().any(|excluded| spec.name == excluded) {
            "## "
        } else {
            ""
        };
        match args.input_only {
            true => outln!("{off}{name}"),
            false => outln!(
                "# {description}\n{off}module load {}",
                Shell::Sh.quote(&name)
            ),
        }
    }
    Ok(())
}

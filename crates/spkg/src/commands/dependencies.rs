//! `spkg dependencies`.

use spkg_core::{Result, Workspace, query};
use spkg_recipe::relations::Reach;
use spkg_spec::DepTypes;

use crate::relatives;
use crate::specs::SpecArgs;

const NONE: &str = "No dependencies";

/// List what a package may depend on, or what an installed one does
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List the installed dependencies of an installed spec
    #[arg(short, long)]
    installed: bool,

    /// List their dependencies too
    #[arg(short, long)]
    transitive: bool,

    /// Follow only these types of dependency, such as `link,run`
    #[arg(long, default_value = "all", value_name = "TYPES")]
    deptype: DepTypes,

    /// List each virtual, and not its providers
    #[arg(short = 'V', long)]
    no_expand_virtuals: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let spec = args.specs.parse_one(workspace)?;
    if args.installed {
        let found = query::installed_dependencies(workspace, &spec, args.deptype, args.transitive)?;
        return relatives::print_installed(&found, NONE, workspace);
    }
    let reach = Reach {
        deptypes: args.deptype,
        transitive: args.transitive,
        expand_virtuals: !args.no_expand_virtuals,
        host: workspace.host()?,
    };
    relatives::print_names(
        &query::possible_dependencies(workspace, &spec, reach)?,
        NONE,
    );
    Ok(())
}

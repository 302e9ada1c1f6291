//! `spkg dependencies`.

use std::collections::BTreeSet;

use spkg_core::installed::Selector;
use spkg_core::workspace::package_name;
use spkg_core::{Result, Workspace};
use spkg_recipe::relations::Reach;
use spkg_spec::{DepTypes, Order};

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
    let query = args.specs.parse_one(workspace)?;
    if args.installed {
        let spec = Selector::new(workspace)?.one(&query, None)?.spec;
        let found = if args.transitive {
            spec.traverse(Order::Pre, args.deptype).split_off(1)
        } else {
            let edges = spec.dependencies_of(args.deptype);
            edges.map(|edge| &edge.spec).collect()
        };
        return relatives::print_installed(found, NONE, workspace);
    }
    let name = package_name(&query)?;
    let reach = Reach {
        deptypes: args.deptype,
        transitive: args.transitive,
        expand_virtuals: !args.no_expand_virtuals,
        host: workspace.host()?,
    };
    let relation = workspace.recipes()?.possible_dependencies(&[name], reach)?;
    let mut found: BTreeSet<_> = relation.keys().chain(relation.values().flatten()).collect();
    found.retain(|other| *other != name);
    relatives::print_names(found, NONE);
    Ok(())
}

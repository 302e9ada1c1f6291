//! `spkg dependents`.

use std::collections::{HashMap, HashSet};

use spkg_core::installed::{Selector, specs_of};
use spkg_core::workspace::package_name;
use spkg_core::{Result, Workspace};
use spkg_spec::ConcreteSpec;

use crate::relatives;
use crate::specs::SpecArgs;

const NONE: &str = "No dependents";

/// List the packages that may depend on one, or the installed ones that do
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// List the installed dependents of an installed spec
    #[arg(short, long)]
    installed: bool,

    /// List their dependents too
    #[arg(short, long)]
    transitive: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let query = args.specs.parse_one(workspace)?;
    if args.installed {
        let spec = Selector::new(workspace)?.one(&query, None)?.spec;
        let recorded = specs_of(workspace.store()?.installs()?.all()?);
        return relatives::print_installed(
            above(&spec, &recorded, args.transitive),
            NONE,
            workspace,
        );
    }
    let found = workspace
        .recipes()?
        .possible_dependents(package_name(&query)?, args.transitive)?;
    relatives::print_names(&found, NONE);
    Ok(())
}

/// Those of `recorded` that depend on `spec`, for whatever purpose.
fn above<'a>(
    spec: &'a ConcreteSpec,
    recorded: &'a [ConcreteSpec],
    transitive: bool,
) -> HashSet<&'a ConcreteSpec> {
    let mut parents: HashMap<_, Vec<_>> = HashMap::new();
    for parent in recorded {
        for edge in &parent.dependencies {
            parents.entry(&edge.spec).or_default().push(parent);
        }
    }
    let (mut found, mut pending) = (HashSet::new(), vec![spec]);
    while let Some(child) = pending.pop() {
        let direct = parents.remove(child).unwrap_or_default();
        pending.extend(direct.iter().filter(|_| transitive));
        found.extend(direct);
    }
    found
}

//! `spkg dependents`.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use spkg_spec::ConcreteSpec;

use crate::installed::{Selector, specs_of};
use crate::relatives;
use crate::session::{Session, SpecArgs, package_name};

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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let query = args.specs.parse_one(session)?;
    if args.installed {
        let spec = Selector::new(session)?.one(&query, None)?.spec;
        let recorded = specs_of(session.store()?.installs()?.all()?);
        return relatives::print_installed(above(&spec, &recorded, args.transitive), NONE, session);
    }
    let found = session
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

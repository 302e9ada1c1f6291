//! Searching the indexes of the binary mirrors.

use spkg_cache::Patience;
use spkg_spec::{Arch, ConcreteSpec, Name, Spec};

use crate::installed::asked_for;
use crate::{Result, Workspace};

/// The answer to [`cached`].
#[derive(Debug)]
pub struct Cached {
    /// In order.
    pub specs: Vec<ConcreteSpec>,
    /// Whether the indexes list anything at all.
    pub any_listed: bool,
}

/// The cached specs that satisfy any of `queries`, or all of them. Those that this machine cannot
/// run are left out, unless `any_machine`.
pub fn cached(workspace: &Workspace, queries: &[Spec], any_machine: bool) -> Result<Cached> {
    let host = workspace.host()?;
    let catalog = workspace.open_cached_specs(Patience::Full)?;
    let runs_here = |arch: &Arch| {
        any_machine
            || arch.platform == host.platform
                && arch.os == host.os
                && host.target.can_run(&arch.target)
    };
    let mut names = catalog.names();
    // Any other name may be a virtual, for which every package has to be looked at.
    let known = |query: &Spec| query.name.clone().filter(|name| names.contains(name));
    if let Some(named) = queries.iter().map(known).collect::<Option<Vec<Name>>>() {
        names.retain(|name| named.is_empty() || named.contains(name));
    }
    let mut specs = Vec::new();
    for name in names {
        specs.extend(catalog.named(&name, &runs_here)?);
    }
    specs.retain(asked_for(workspace, queries));
    specs.sort_unstable();
    Ok(Cached {
        specs,
        any_listed: !catalog.is_empty(),
    })
}

//! Removing the packages that the user names.

use std::collections::HashSet;

use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::State;

use crate::environments;
use crate::installed::{Selector, specs_of};
use crate::removal::{self, Plan};
use crate::roots::{self, Standing, User};
use crate::words::brief;
use crate::{Error, Level, Notice, Result, Workspace};

/// What to remove.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Without any, everything is meant, or all of the active environment.
    pub queries: Vec<Spec>,
    /// A query may match several packages.
    pub all: bool,
    /// The packages that depend on them go too.
    pub dependents: bool,
    /// They go even if packages or environments need them.
    pub force: bool,
    /// They also leave the active environment's manifest and lockfile.
    pub remove_roots: bool,
    /// Only records of this origin are meant.
    pub origin: Option<String>,
}

/// What the options name, and how much of that would go.
#[derive(Debug)]
pub struct Chosen {
    pub plan: Plan,
    named: Vec<ConcreteSpec>,
}

/// What would go now. It is an error if something else needs it.
pub fn plan(workspace: &Workspace, options: &Options) -> Result<Chosen> {
    if options.remove_roots {
        workspace.require_environment("uninstall --remove")?;
    }
    workspace.store()?.repair()?;
    let selector = Selector::new(workspace)?.accepting(|install| {
        let is_own = install.upstream.is_none() && install.state != State::Missing;
        is_own && (options.origin.is_none() || install.origin == options.origin)
    });
    let found = selector
        .each(&options.queries, options.all)
        .inspect_err(|_| {
            // The same command may have been killed when only modules and views were left to do.
            let _ = workspace.after_uninstall(&[], &[]);
            let _ = workspace.update_views();
        });
    let mut named = specs_of(found?);
    if options.dependents {
        named.extend(specs_of(workspace.store()?.installs()?.dependents(&named)?));
        named.sort();
    }
    let users = if options.force {
        Vec::new()
    } else {
        roots::users(workspace, None)?
    };
    let plan = decide(workspace, options, &named, &users)?;
    Ok(Chosen { plan, named })
}

/// Checks again that nothing needs what was chosen, removes it, and returns it.
pub fn apply(
    workspace: &Workspace,
    options: &Options,
    chosen: &Chosen,
) -> Result<Vec<ConcreteSpec>> {
    let removed = removal::apply(workspace, &chosen.plan.specs, options.force, |users| {
        decide(workspace, options, &chosen.named, users)
    })?;
    if options.remove_roots {
        remove_roots(&chosen.named, workspace)?;
    }
    workspace.update_views()?;
    Ok(removed)
}

/// Refuses if anything else needs one of `named`. To clear out an environment, or to take a root
/// out of it, is no reason to refuse: what others need then just stays.
fn decide(
    workspace: &Workspace,
    options: &Options,
    named: &[ConcreteSpec],
    users: &[User],
) -> Result<Plan> {
    let (installs, mut specs, mut remarks) =
        (workspace.store()?.installs()?, Vec::new(), Vec::new());
    for spec in named {
        let present = installs
            .get(spec.dag_hash())?
            .filter(|found| found.state != State::Missing);
        specs.extend(present.map(|_| spec.clone()));
    }
    if options.force {
        return Ok(Plan { specs, remarks });
    }
    let active = workspace.environment()?;
    let clears_environment = options.queries.is_empty() && active.is_some();
    let mut kept = HashSet::new();
    for user in users {
        let is_needed = |spec: &&ConcreteSpec| user.needs.all.contains(spec.dag_hash());
        let (label, list) = (user.label(), brief(specs.iter().filter(is_needed)));
        let was_needed = |spec: &ConcreteSpec| user.earlier.to_run.contains(spec.dag_hash());
        if list.is_empty() && specs.iter().any(was_needed) {
            let text = format!("a rollback of {label} will need a new install of what is removed");
            remarks.push(Notice::new(Level::Warning, text));
        }
        if list.is_empty() || active.is_some_and(|active| user.is_in(active.folder())) {
            continue;
        } else if user.standing == Standing::Deleted {
            let text = format!("{label} needed:\n{list}");
            remarks.push(Notice::new(Level::Warning, text).with_hints(user.hint()));
        } else if clears_environment || options.remove_roots {
            let text = format!("Keeping what {label} needs:\n{list}");
            remarks.push(Notice::new(Level::Status, text).with_hints(user.hint()));
            kept.extend(user.needs.all.iter().map(|hash| hash.as_str()));
        } else {
            return Err(Error::refused(format!("{label} needs:\n{list}")).hint(way_out(user)));
        }
    }
    let dependents = specs_of(installs.dependents(&specs)?);
    let others = brief(
        dependents
            .iter()
            .filter(|spec| !kept.contains(spec.dag_hash())),
    );
    if !others.is_empty() && !clears_environment {
        let reason = format!("other installed packages depend on what is to be removed:\n{others}");
        return Err(Error::refused(reason).hint("`--dependents` removes them too"));
    } else if !others.is_empty() {
        let text = format!("Keeping what these packages outside the environment need:\n{others}");
        remarks.push(Notice::new(Level::Status, text));
    }
    kept.extend(dependents.iter().map(ConcreteSpec::dag_hash));
    specs.extend(dependents.iter().cloned());
    removal::keep_unless(&mut specs, |spec| !kept.contains(spec.dag_hash()), false);
    Ok(Plan { specs, remarks })
}

fn way_out(user: &User) -> String {
    user.hint().unwrap_or_else(|| match user.standing {
        Standing::Running => "try again when it has finished".to_owned(),
        _ => format!(
            "`spkg -e {} uninstall` removes them from there, and `--force` from anywhere",
            user.name
        ),
    })
}

fn remove_roots(named: &[ConcreteSpec], workspace: &Workspace) -> Result<()> {
    let environment = || workspace.require_environment("uninstall --remove");
    let roots = environment()?.lockfile()?.roots.iter();
    let roots = roots.filter(|root| named.binary_search(&root.concrete).is_ok());
    let queries: Vec<_> = roots.map(|root| root.concrete.to_hash_spec()).collect();
    if queries.is_empty() {
        return Ok(());
    }
    let manifest = environment()?.manifest_path();
    let removal = environments::Removal::Matching(queries);
    for spec in environments::remove_roots(workspace, spkg_env::ROOTS, &removal, true)? {
        workspace
            .reporter()
            .status(format_args!("Removed {spec} from {}", manifest.display()));
    }
    Ok(())
}

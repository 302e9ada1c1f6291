//! Removing the packages that nothing needs any more, and saying which ones were asked for.

use std::collections::HashSet;
use std::path::PathBuf;

use spkg_modules::{Kind, ModuleSet};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};
use spkg_store::{Installs, State};

use crate::installed::{Selector, specs_of};
use crate::removal::{self, Plan};
use crate::roots::{self, Standing, User};
use crate::words::counted;
use crate::workspace::{earlier_needs, locked_hashes};
use crate::{Level, Notice, Result, Workspace};

/// What counts as garbage.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// If there are any, only what satisfies one of them goes.
    pub queries: Vec<Spec>,
    /// Even explicit packages go, unless an environment needs them.
    pub only_environments: bool,
    /// The names or folders of further environments whose packages stay.
    pub environments: Vec<String>,
    /// What was needed only to build stays.
    pub keep_build_dependencies: bool,
}

/// What would go now.
pub fn plan(workspace: &Workspace, options: &Options) -> Result<Plan> {
    workspace.store()?.repair()?;
    decide(workspace, options, &roots::users(workspace, None)?)
}

/// Removes what is in `plan` and is still garbage, and returns it.
pub fn apply(workspace: &Workspace, options: &Options, plan: &Plan) -> Result<Vec<ConcreteSpec>> {
    let removed = removal::apply(workspace, &plan.specs, false, |users| {
        decide(workspace, options, users)
    })?;
    workspace.update_views()?;
    Ok(removed)
}

/// Records whether packages were asked for, and returns those for which that is a change. Each
/// query must match one package, unless `all`.
pub fn mark(
    workspace: &Workspace,
    queries: &[Spec],
    all: bool,
    explicit: bool,
) -> Result<Vec<ConcreteSpec>> {
    let store = workspace.store()?;
    // A collection that has decided already must not take what is being marked.
    let lock = store.exists().then(|| store.lock_roots()).transpose()?;
    let selector = Selector::everywhere(workspace)
        .accepting(|install| install.upstream.is_none() && install.state == State::Installed);
    let mut found = selector.each(queries, all)?;
    found.retain(|install| install.explicit != explicit);
    let specs = specs_of(found);
    if !specs.is_empty() {
        store.mark(&specs, explicit)?;
    }
    drop(lock);
    workspace.update_enabled_modules(&specs)?;
    Ok(specs)
}

fn decide(workspace: &Workspace, options: &Options, users: &[User]) -> Result<Plan> {
    let (installs, mut remarks) = (workspace.store()?.installs()?, Vec::new());
    let types = match options.keep_build_dependencies {
        true => DepTypes::LINK_RUN | DepTypes::BUILD,
        false => DepTypes::LINK_RUN,
    };
    let mut kept = kept_by_users(workspace, options, users, &installs, &mut remarks)?;
    kept.extend(kept_for_rollback(workspace, options, users, &installs)?);
    kept.extend(kept_here(workspace, options, &installs, &mut remarks)?);
    kept.extend(hierarchy_openers(&kept, workspace)?);
    let mut specs = specs_of(installs.unneeded(&kept, types)?);
    if !options.queries.is_empty() {
        let matching = specs_of(Selector::everywhere(workspace).any(&options.queries)?);
        removal::keep_unless(
            &mut specs,
            |spec| matching.binary_search(spec).is_ok(),
            false,
        );
    }
    specs.sort();
    Ok(Plan { specs, remarks })
}

/// What environments and running installs need. The active lockfile is left to [`kept_here`].
fn kept_by_users(
    workspace: &Workspace,
    options: &Options,
    users: &[User],
    installs: &Installs,
    remarks: &mut Vec<Notice>,
) -> Result<Vec<ConcreteSpec>> {
    let (active, mut hashes) = (workspace.environment()?, HashSet::new());
    for user in users {
        let is_active = active.is_some_and(|active| user.is_in(active.folder()));
        let needs = if is_active {
            &user.generations
        } else {
            &user.needs
        };
        let builds = options.keep_build_dependencies || user.standing == Standing::Running;
        let needed = if builds { &needs.all } else { &needs.to_run };
        let installed: Vec<_> = needed
            .iter()
            .filter(|hash| installs.is_installed(hash))
            .collect();
        if let Some(hint) = user.hint().filter(|_| !installed.is_empty()) {
            let text = format!(
                "Keeping {} for {}",
                counted(installed.len(), "package"),
                user.label()
            );
            remarks.push(Notice::new(Level::Status, text).with_hints([hint]));
        }
        hashes.extend(installed);
    }
    let mut kept = Vec::new();
    for hash in hashes {
        kept.extend(installs.get(hash)?.map(|install| install.spec));
    }
    for name in &options.environments {
        let environment = workspace.open_environment(workspace.find_environment(name)?)?;
        let roots = environment.lockfile()?.all_roots().into_iter();
        kept.extend(roots.map(|root| root.concrete.clone()));
    }
    Ok(kept)
}

/// What the earlier generations of environments need. Each environment says how many it keeps.
fn kept_for_rollback(
    workspace: &Workspace,
    options: &Options,
    users: &[User],
    installs: &Installs,
) -> Result<Vec<ConcreteSpec>> {
    let mut kept = Vec::new();
    for user in users {
        let read = |folder: &PathBuf| {
            earlier_needs(&workspace.open_environment(folder.clone()).ok()?).ok()
        };
        let folder = user
            .folder
            .as_ref()
            .filter(|_| user.standing == Standing::Current);
        let fresh = folder.and_then(read);
        let needs = fresh.as_ref().unwrap_or(&user.earlier);
        let builds = options.keep_build_dependencies;
        for hash in if builds { &needs.all } else { &needs.to_run } {
            kept.extend(installs.installed(hash)?.map(|install| install.spec));
        }
    }
    Ok(kept)
}

/// The roots of the active environment, and what the store's own records keep.
fn kept_here(
    workspace: &Workspace,
    options: &Options,
    installs: &Installs,
    remarks: &mut Vec<Notice>,
) -> Result<Vec<ConcreteSpec>> {
    let only_environments = options.only_environments || !options.environments.is_empty();
    let (mut kept, mut limit) = (Vec::new(), None);
    if let Some(active) = workspace.environment()? {
        // Another command may have changed the lockfile since this workspace read it.
        let environment = workspace.open_environment(active.folder().to_owned())?;
        let groups = environment.groups()?;
        let is_wanted = |group: &str| groups.iter().all(|own| own.name != group || own.explicit);
        let locked = environment.lockfile()?.all_roots().into_iter();
        kept.extend(
            locked
                .filter(|root| is_wanted(&root.group))
                .map(|root| root.concrete.clone()),
        );
        if !only_environments {
            let text = format!(
                "Collecting only within the environment `{}`",
                environment.name()?
            );
            remarks.push(Notice::new(Level::Status, text));
            limit = Some(locked_hashes(&environment)?);
        }
    }
    let own = installs
        .of_tree(None)?
        .into_iter()
        .filter(|install| match install.state {
            State::Deprecated => true,
            _ if only_environments => false,
            state => {
                let is_outside = limit
                    .as_ref()
                    .is_some_and(|hashes| !hashes.contains(install.spec.dag_hash()));
                install.explicit || (is_outside && state == State::Installed)
            }
        });
    kept.extend(specs_of(own));
    Ok(kept)
}

/// A compiler is only a build dependency, but in an Lmod tree its module is the way to the modules
/// of all that it built.
fn hierarchy_openers(kept: &[ConcreteSpec], workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let mut openers = Vec::new();
    let sets = ModuleSet::enabled(workspace.config()?)?;
    for mut set in sets.into_iter().filter(|set| set.kind == Kind::Lmod) {
        // A view moves no module, and would need its environment.
        set.use_view = None;
        workspace.with_modules(&set, |modules| {
            for spec in traverse(kept, Order::Pre, DepTypes::LINK_RUN) {
                openers.extend(modules.unlockers(spec)?);
            }
            Ok(())
        })?;
    }
    Ok(openers)
}

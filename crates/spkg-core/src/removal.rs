//! The one way in which packages leave a store: plan, confirm, lock, plan again, apply, and bring
//! views and modules into line.

use std::collections::HashSet;

use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};
use spkg_store::RootsLock;

use crate::roots::{self, User};
use crate::words::brief;
use crate::{Notice, Result, Workspace};

/// What a removal would take out of the store.
#[derive(Debug, Default)]
pub struct Plan {
    /// In order. Of an external, only the record goes.
    pub specs: Vec<ConcreteSpec>,
    /// What stays, and why, for whoever is asked to confirm.
    pub remarks: Vec<Notice>,
}

/// Removes those of `confirmed` that `decide` still names once nobody can add a root, and returns
/// them. With `force`, it is no obstacle that something else needs them.
pub(crate) fn apply(
    workspace: &Workspace,
    confirmed: &[ConcreteSpec],
    force: bool,
    decide: impl FnOnce(&[User]) -> Result<Plan>,
) -> Result<Vec<ConcreteSpec>> {
    let (store, mut removed) = (workspace.store()?, Vec::new());
    if confirmed.is_empty() {
        // An earlier removal may have been killed before it got to the modules.
        workspace.after_uninstall(&[], &[])?;
        return Ok(removed);
    }
    let mut lock = store.lock_roots()?;
    lock.iter().try_for_each(RootsLock::sweep)?;
    let users = match roots::users(workspace, lock.as_ref()) {
        Err(_) if force => Vec::new(),
        users => users?,
    };
    let mut doomed = decide(&users)?.specs;
    let agreed: HashSet<_> = confirmed.iter().collect();
    keep_unless(&mut doomed, |spec| agreed.contains(spec), force);
    let installs = store.installs()?;
    let is_spared = |spec: &&ConcreteSpec| {
        installs.is_installed(spec.dag_hash()) && doomed.binary_search(spec).is_err()
    };
    let spared: Vec<_> = confirmed.iter().filter(is_spared).collect();
    if !spared.is_empty() {
        let text = format!(
            "Keeping what has become needed meanwhile:\n{}",
            brief(spared)
        );
        workspace.reporter().status(text);
    }
    let outcome = store.uninstall(&doomed, force, |spec| {
        // Deleting files takes long, and no install need wait for it.
        lock = None;
        workspace
            .reporter()
            .status(format_args!("Uninstalled {}", spec.label()));
        removed.push(spec.clone());
    });
    drop(lock);
    let is_affected = |user: &&User| {
        removed
            .iter()
            .any(|spec| user.needs.all.contains(spec.dag_hash()))
    };
    let affected = users.iter().filter(is_affected);
    let folders: Vec<_> = affected.filter_map(|user| user.folder.as_deref()).collect();
    workspace.after_uninstall(&removed, &folders)?;
    outcome?;
    Ok(removed)
}

/// Takes out of `doomed` what `may_go` rejects and, unless `force`, whatever that links or runs.
pub(crate) fn keep_unless(
    doomed: &mut Vec<ConcreteSpec>,
    may_go: impl Fn(&ConcreteSpec) -> bool,
    force: bool,
) {
    let staying: Vec<_> = doomed.extract_if(.., |spec| !may_go(spec)).collect();
    if !force {
        let needed = traverse(&staying, Order::Pre, DepTypes::LINK_RUN);
        let needed: HashSet<_> = needed.into_iter().collect();
        doomed.retain(|spec| !needed.contains(spec));
    }
}

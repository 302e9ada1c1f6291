//! What the manifest asks for that the lockfile does not have.

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_config::{Sourced, Transaction};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};

use crate::{Environment, Group, Included, LockedRoot, Lockfile, Result, develop};

/// One group's roots, sorted by whether they need solving.
#[derive(Debug)]
pub struct GroupPlan<'a> {
    /// The group.
    pub group: &'a Group,
    /// The locked roots that stay, with their `dev_path`s brought up to date.
    pub kept: Vec<LockedRoot>,
    /// The roots to solve.
    pub pending: Vec<&'a Sourced<Spec>>,
}

impl Environment {
    /// A plan for each group, in the order to solve them. With `force` nothing is kept, and the
    /// lockfile is not even read.
    pub fn plan(&self, force: bool) -> Result<Vec<GroupPlan<'_>>> {
        let roots = if force {
            &[][..]
        } else {
            &self.lockfile()?.roots
        };
        let locked: FxHashMap<_, _> = roots.iter().map(|root| (root.key(), root)).collect();
        let develop = self.develop()?;
        let in_use = traverse(
            roots.iter().map(|root| &root.concrete),
            Order::Pre,
            DepTypes::ALL,
        );
        let develops = !develop.is_empty() || in_use.iter().any(|spec| spec.dev_path().is_some());
        let keep = |root: &LockedRoot| match develops {
            true => develop::apply(&develop, &root.spec, &root.concrete),
            false => Some(root.concrete.clone()),
        };
        let plan = |group| {
            let mut plan = GroupPlan {
                group,
                kept: Vec::new(),
                pending: Vec::new(),
            };
            for root in &group.roots {
                let old = locked.get(&(group.name.clone(), root.to_string()));
                match old.and_then(|old| keep(old)) {
                    Some(concrete) => {
                        plan.kept
                            .push(LockedRoot::new(group, root.value.clone(), concrete))
                    }
                    None => plan.pending.push(root),
                }
            }
            plan
        };
        Ok(self.groups()?.iter().map(plan).collect())
    }

    /// Drops from the lockfile the roots that the manifest no longer has.
    pub fn prune_lockfile(&self, transaction: &Transaction) -> Result<()> {
        let keys = self.groups()?.iter().flat_map(Group::keys);
        let wanted: FxHashSet<_> = keys.collect();
        self.change_locked_roots(transaction, |root| {
            wanted.contains(&root.key()).then(|| root.concrete.clone())
        })
    }

    /// Gives the locked specs the folders that `develop` now has. A root that must be solved again
    /// for that stays as it is until it is.
    pub fn relock_develop(&self, transaction: &Transaction) -> Result<()> {
        let develop = self.develop()?;
        self.change_locked_roots(transaction, |root| {
            develop::apply(&develop, &root.spec, &root.concrete).or(Some(root.concrete.clone()))
        })
    }

    fn change_locked_roots(
        &self,
        transaction: &Transaction,
        change: impl Fn(&LockedRoot) -> Option<ConcreteSpec>,
    ) -> Result<()> {
        let mut lockfile = self.lockfile()?.clone();
        let mut changed = false;
        lockfile.roots.retain_mut(|root| {
            let concrete = change(root);
            changed |= concrete.as_ref() != Some(&root.concrete);
            concrete.map(|concrete| root.concrete = concrete).is_some()
        });
        if changed {
            self.write_lockfile(transaction, lockfile)
        } else {
            Ok(())
        }
    }

    /// How the lockfile differs from what the manifest asks for, a line for each difference. There
    /// are none if `concretize` would leave it alone.
    pub fn differences(&self) -> Result<Vec<String>> {
        let lockfile = self.lockfile()?;
        let mut unused: FxHashMap<_, _> = lockfile
            .roots
            .iter()
            .map(|root| (root.key(), root))
            .collect();
        let mut lines = Vec::new();
        for plan in self.plan(false)? {
            for root in plan.pending {
                lines.push(
                    match unused.remove(&(plan.group.name.clone(), root.to_string())) {
                        Some(_) => format!(
                            "`{}` is locked in a way that `develop` rules out",
                            root.value
                        ),
                        None => format!("`{}` is not locked", root.value),
                    },
                );
            }
            for root in plan.kept {
                if unused
                    .remove(&root.key())
                    .is_some_and(|old| old.concrete != root.concrete)
                {
                    lines.push(format!(
                        "`{}` was locked with other `develop` folders",
                        root.spec
                    ));
                }
            }
        }
        let removed = lockfile
            .roots
            .iter()
            .filter(|root| unused.contains_key(&root.key()));
        lines
            .extend(removed.map(|root| format!("`{}` is locked, but no longer a root", root.spec)));
        if !same_roots(&lockfile.included, &self.read_included()?) {
            lines.push("the included environments have changed".to_owned());
        }
        Ok(lines)
    }
}

fn same_roots(recorded: &[Included], current: &[Included]) -> bool {
    let hashes = |included: &[Included]| {
        let roots = included
            .iter()
            .flat_map(|other| Lockfile::all_roots(&other.lockfile));
        roots
            .map(|root| root.concrete.clone())
            .collect::<FxHashSet<_>>()
    };
    hashes(recorded) == hashes(current)
}

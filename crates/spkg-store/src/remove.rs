//! Uninstalling.

use std::io::ErrorKind::{QuotaExceeded, StorageFull};

use rustc_hash::FxHashSet;
use spkg_host::tree::if_found;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use crate::files::remove_empty_parents;
use crate::journal::Note;
use crate::own_prefix::OwnPrefix;
use crate::prefix::Aside;
use crate::transaction::Transaction;
use crate::{Install, Installs, Result, State, Store, StoreError};

/// One record to remove, with the prefix that goes with it. An external has none.
struct Removal {
    spec: ConcreteSpec,
    prefix: Option<OwnPrefix>,
}

impl Store {
    /// Removes `specs`, dependents first, calling `removed` for each once all are out of use.
    /// Of an external, only the
    /// record goes. No recipe is needed, nor any free space.
    ///
    /// Nothing is removed if one of them is upstream or in use by another process, or, unless
    /// `force` is set, if an installation that would remain needs it.
    pub fn uninstall(
        &self,
        specs: &[ConcreteSpec],
        force: bool,
        mut removed: impl FnMut(&ConcreteSpec),
    ) -> Result<()> {
        self.repair()?;
        let locks = self.prefix_locks()?;
        let busy = locks.try_lock_all(specs.iter().map(ConcreteSpec::dag_hash).collect())?;
        if let Some(spec) = specs.iter().find(|spec| Some(spec.dag_hash()) == busy) {
            let holder = self.holder_of(spec.dag_hash(), &locks);
            return Err(StoreError::InUse {
                spec: spec.label(),
                holder,
            });
        }
        let mut transaction = self.transaction()?;
        let removals = self.plan_removals(&self.recorded()?, &transaction, specs, force)?;
        let mut detached = 0;
        let outcome = removals.iter().try_for_each(|removal| {
            self.detach(removal, &mut transaction)?;
            detached += 1;
            Ok(())
        });
        let removals = &removals[..detached];
        if transaction.commit().is_err() {
            // On a full disk, only deleting makes room for the database.
            removals
                .iter()
                .try_for_each(|removal| self.delete(removal))?;
            transaction.commit()?;
        }
        drop(transaction);
        for removal in removals {
            self.delete(removal)?;
            self.journal().remove(removal.spec.dag_hash())?;
            removed(&removal.spec);
        }
        outcome
    }

    fn plan_removals(
        &self,
        installs: &Installs,
        own: &Transaction,
        specs: &[ConcreteSpec],
        force: bool,
    ) -> Result<Vec<Removal>> {
        if !force && let Some(dependent) = installs.dependents(specs)?.first() {
            let needed = dependent.spec.traverse(Order::Pre, DepTypes::LINK_RUN);
            let spec = specs
                .iter()
                .find(|spec| needed.contains(spec))
                .or(specs.first());
            let spec = spec.map(ConcreteSpec::label).unwrap_or_default();
            return Err(StoreError::StillNeeded {
                spec,
                dependent: dependent.spec.label(),
            });
        }
        let wanted: FxHashSet<&str> = specs.iter().map(ConcreteSpec::dag_hash).collect();
        let ordered = traverse(specs, Order::Topological, DepTypes::ALL)
            .into_iter()
            .filter(|s| wanted.contains(s.dag_hash()));
        ordered
            .map(|spec| self.plan_removal(installs, own, spec))
            .collect()
    }

    fn plan_removal(
        &self,
        installs: &Installs,
        own: &Transaction,
        spec: &ConcreteSpec,
    ) -> Result<Removal> {
        let present = |install: &Install| install.state != State::Missing;
        let Some(install) = installs.get(spec.dag_hash())?.filter(present) else {
            return Err(StoreError::NotInstalled { spec: spec.label() });
        };
        let record = own.record(spec.dag_hash())?;
        let Some(record) = record.filter(|_| install.upstream.is_none()) else {
            let root = installs.root_of(&install).to_owned();
            return Err(StoreError::Upstream {
                spec: spec.label(),
                root,
            });
        };
        let prefix = OwnPrefix::recorded(self.layout(), record).filter(|_| spec.external.is_none());
        let prefix = prefix
            .transpose()
            .map_err(|outside| StoreError::OutsideStore {
                spec: spec.label(),
                prefix: outside.path,
            })?;
        let spec = spec.clone();
        Ok(Removal { spec, prefix })
    }

    /// Takes the prefix out of use in one step.
    fn detach(&self, removal: &Removal, transaction: &mut Transaction) -> Result<()> {
        let hash = removal.spec.dag_hash();
        if let Some(prefix) = &removal.prefix {
            match self.journal().write(&Note::new(
                hash,
                prefix.relative(),
                false,
                self.settings().locks,
            )) {
                Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => {}
                written => written?,
            }
            prefix.settle()?;
            if prefix.path.is_symlink() {
                // Left in the replacement's prefix, it would bring the record back on a reindex.
                let record = prefix.metadata(&format!("deprecated/{hash}_spec.json"));
                if_found(fs_err::remove_file(record))?;
            }
            prefix.move_aside(Aside::Trash)?;
        }
        transaction.remove(hash)
    }

    fn delete(&self, removal: &Removal) -> Result<()> {
        let Some(prefix) = &removal.prefix else {
            return Ok(());
        };
        Aside::ALL
            .into_iter()
            .try_for_each(|which| prefix.remove_aside(which))?;
        remove_empty_parents(&prefix.path, self.root());
        Ok(())
    }
}

//! Replacing one installation by a link to another.

use spkg_host::tree::if_found;
use spkg_spec::ConcreteSpec;

use crate::own_prefix::OwnPrefix;
use crate::prefix::Aside;
use crate::{Result, State, Store, StoreError};

impl Store {
    /// Deletes `old`, and makes its prefix a link to that of `new`. Whatever `old` had replaced
    /// leads to `new` as well. Both must be in this store, and neither an external.
    ///
    /// The records change first, so that a second run finishes what a killed one began.
    pub fn deprecate(&self, old: &ConcreteSpec, new: &ConcreteSpec) -> Result<()> {
        self.repair()?;
        let locks = self.prefix_locks()?;
        if let Some(hash) = locks.try_lock_all([old.dag_hash()].into_iter().collect())? {
            let (spec, holder) = (old.label(), self.holder_of(hash, &locks));
            return Err(StoreError::InUse { spec, holder });
        }
        let mut transaction = self.transaction()?;
        let installs = self.recorded()?;
        let prefix_of = |spec: &ConcreteSpec, states: &[State]| -> Result<OwnPrefix> {
            let is_there =
                (installs.get(spec.dag_hash())?).is_some_and(|it| states.contains(&it.state));
            let record = transaction.record(spec.dag_hash())?;
            let record = record.filter(|_| is_there && !spec.is_external());
            match record.and_then(|record| OwnPrefix::recorded(self.layout(), record)) {
                Some(Ok(prefix)) => Ok(prefix),
                _ => Err(StoreError::NotInstalled { spec: spec.label() }),
            }
        };
        let target = prefix_of(new, &[State::Installed])?;
        let mut replaced = Vec::new();
        for install in installs.of_tree(None)? {
            if install.deprecated_for.as_deref() == Some(old.dag_hash()) {
                replaced.push((
                    prefix_of(&install.spec, &[State::Deprecated])?,
                    install.spec,
                ));
            }
        }
        replaced.push((
            prefix_of(old, &[State::Installed, State::Deprecated])?,
            old.clone(),
        ));

        fs_err::create_dir_all(target.metadata("deprecated"))?;
        for (prefix, spec) in &replaced {
            // The database is derived from the prefixes, so the replacement's says what it replaces.
            let record = format!("deprecated/{}_spec.json", spec.dag_hash());
            if prefix.path.is_symlink() {
                if_found(fs_err::remove_file(prefix.metadata(&record)))?;
            }
            spkg_host::write_atomic(target.metadata(&record), spec.to_json())?;
            transaction.deprecate(spec.dag_hash(), new.dag_hash())?;
        }
        transaction.commit()?;
        for (prefix, _) in &replaced {
            prefix.move_aside(Aside::Trash)?;
            spkg_host::replace_link(&prefix.path, &target.path)?;
        }
        drop(transaction);
        (replaced.iter()).try_for_each(|(prefix, _)| prefix.remove_aside(Aside::Trash))
    }
}

//! Changes to records that leave every prefix as it is.

use spkg_spec::ConcreteSpec;

use crate::{Result, Store, StoreError};

impl Store {
    /// Records externals, and makes explicit those of the given specs that are to be explicit.
    /// If that changes nothing, nothing is locked or written.
    pub fn register(&self, specs: &[(ConcreteSpec, bool)]) -> Result<()> {
        let installs = self.installs()?;
        let mut wanted = Vec::new();
        for (spec, explicit) in specs {
            let changes = match installs.installed(spec.dag_hash())? {
                Some(known) => *explicit && !known.explicit && known.upstream.is_none(),
                None => spec.external.is_some(),
            };
            wanted.extend(changes.then_some((spec, *explicit)));
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let mut transaction = self.transaction()?;
        for (spec, explicit) in wanted {
            if spec.external.is_some() {
                transaction.add(spec, None, explicit)?;
            } else {
                transaction.mark(spec.dag_hash(), true)?;
            }
        }
        transaction.commit()
    }

    /// Sets whether each spec counts as asked for, which keeps it from `gc`.
    pub fn mark(&self, specs: &[ConcreteSpec], explicit: bool) -> Result<()> {
        let mut transaction = self.transaction()?;
        for spec in specs {
            if !transaction.mark(spec.dag_hash(), explicit)? {
                return Err(StoreError::NotInstalled { spec: spec.label() });
            }
        }
        transaction.commit()
    }
}

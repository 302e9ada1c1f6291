//! Changing a scope's file: read, change, check and replace it, under a lock.

mod transaction;
mod update;

pub use transaction::{GROUP_LOCK, Transaction};

pub use update::{Rewrite, backup_of};

use std::path::Path;

use crate::scope::Source;
use crate::yaml::read_text;
use crate::{Config, Document, Error, MANIFEST, Node, Origin, Result, Scope, Section, Value};

impl Config {
    /// The scope of this name, or the one that changes go to if none is named: the active
    /// environment's, or else `user`.
    pub fn writable_scope(&self, name: Option<&str>) -> Result<&Scope> {
        let usual = if self.environment().is_some() {
            "env"
        } else {
            self.personal_scope()
        };
        let mut scope = self.scope(name.unwrap_or(usual))?;
        if name.is_none() {
            let below = self
                .scopes()
                .skip_while(|other| other.name != scope.name)
                .skip(1);
            let preferred = below
                .take_while(|other| other.included)
                .find(|other| other.prefer_modify);
            scope = preferred.filter(|_| usual == "env").unwrap_or(scope);
        }
        match scope.writable {
            true => Ok(scope),
            false => Err(Error::ReadOnlyScope(scope.name.clone())),
        }
    }

    /// The scope of this name or, if none is named, all that can be changed, the highest first.
    pub fn writable_scopes(&self, name: Option<&str>) -> Result<Vec<&Scope>> {
        if name.is_some() {
            return Ok(vec![self.writable_scope(name)?]);
        }
        let scopes = self.scopes().map(AsRef::as_ref);
        Ok(scopes.filter(|scope| scope.is_writable()).collect())
    }

    /// Changes a section in the [`writable_scope`](Self::writable_scope). The file is replaced only
    /// if `change` succeeds and the result is valid. This `Config` does not see the change.
    pub fn edit<T, E: From<Error>>(
        &self,
        scope: Option<&str>,
        section: Section,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        self.edit_section(None, scope, section, change)
    }

    /// Like [`edit`](Self::edit), as one step of a change to an environment.
    pub fn edit_within<T, E: From<Error>>(
        &self,
        transaction: &Transaction,
        scope: Option<&str>,
        section: Section,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        self.edit_section(Some(transaction), scope, section, change)
    }

    /// Like [`edit_within`](Self::edit_within), for all that stands under `spack` in the manifest.
    pub fn edit_manifest<T, E: From<Error>>(
        &self,
        transaction: &Transaction,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        let scope = self.scope("env")?;
        self.edit_file(Some(transaction), scope, Section::Definitions, None, change)
    }

    /// Merges a mapping of sections into the [`writable_scope`](Self::writable_scope). Nothing is
    /// written unless all of it is valid.
    pub fn add(&self, scope: Option<&str>, sections: &Node) -> Result<()> {
        let checked = self.with_values(sections.clone())?;
        let entries = sections.as_map().into_iter().flatten();
        let named = |name: &str| {
            Section::ALL
                .iter()
                .copied()
                .find(|section| section.name() == name)
        };
        let additions: Vec<_> = entries
            .filter_map(|(name, entry)| Some((named(name)?, entry)))
            .collect();
        if additions.len() > 1 {
            additions
                .iter()
                .try_for_each(|(section, _)| checked.check_section(*section))?;
        }
        for (section, entry) in additions {
            let today = self.writable_scope(scope)?.section(section, self.paths());
            let today = today
                .ok()
                .flatten()
                .map(|entry| entry.node)
                .unwrap_or_default();
            self.edit(scope, section, |document| {
                document.merge(&mut Vec::new(), entry, &today)
            })?;
        }
        Ok(())
    }

    fn lock_for(&self, file: &Path) -> Result<Transaction> {
        match file.parent().filter(|_| file.ends_with(MANIFEST)) {
            Some(folder) => self.lock_environment(folder),
            None => self.lock_file(file),
        }
    }

    fn edit_section<T, E: From<Error>>(
        &self,
        within: Option<&Transaction>,
        scope: Option<&str>,
        section: Section,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        let scope = self.writable_scope(scope)?;
        self.edit_file(within, scope, section, Some(section.name()), |document| {
            self.modernize_list(scope, section, document)?;
            change(document)
        })
    }

    /// A section that used to be a list cannot take a key until it is a mapping.
    fn modernize_list(
        &self,
        scope: &Scope,
        section: Section,
        document: &mut Document,
    ) -> Result<()> {
        let is_list = document
            .get(&[])
            .is_some_and(|node| matches!(node.value, Value::List(_)));
        match is_list
            .then(|| scope.section(section, self.paths()))
            .transpose()?
            .flatten()
        {
            Some(entry) if entry.node.as_map().is_some() => document.set(&[], entry.node),
            _ => Ok(()),
        }
    }

    fn edit_file<T, E: From<Error>>(
        &self,
        within: Option<&Transaction>,
        scope: &Scope,
        section: Section,
        key: Option<&str>,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        let path = scope
            .file_of(section)
            .ok_or_else(|| Error::ReadOnlyScope(scope.name.clone()))?;
        let own;
        let transaction = match within {
            Some(held) if held.is_about(&path) => held,
            _ => {
                own = self.lock_for(&path)?;
                // The larger change must be able to undo this step.
                within.unwrap_or(&own)
            }
        };
        let before = if path.exists() {
            read_text(&path).map_err(Error::from)?
        } else {
            String::new()
        };
        let top = match scope.source {
            Source::Manifest(_, top, _) => Some(top),
            _ => None,
        };
        let base: Vec<_> = top.into_iter().chain(key).collect();
        let mut document = Document::new(before.clone(), Origin::new(&path), &base)?;
        let outcome = change(&mut document)?;
        if document.text() != before {
            self.check_replacement(scope.with_text(section, &path, document.text())?, section)?;
            transaction.write(&path, document.text().into())?;
        }
        Ok(outcome)
    }
}

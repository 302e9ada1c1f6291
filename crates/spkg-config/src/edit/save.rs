//! Changing a scope's file: read, change, check and replace it, under a lock.

use std::fs::File;
use std::path::Path;

use super::Document;
use crate::scope::Source;
use crate::yaml::read_text;
use crate::{Config, Error, Origin, Result, Scope, Section, Value};

impl Config {
    /// The scope of this name, or the one that changes go to if none is named: the active
    /// environment's, or else `user`.
    pub fn writable_scope(&self, name: Option<&str>) -> Result<&Scope> {
        let usual = if self.environment().is_some() {
            "env"
        } else {
            "user"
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
        let scope = self.writable_scope(scope)?;
        self.edit_file(scope, section, Some(section.name()), |document| {
            self.modernize_list(scope, section, document)?;
            change(document)
        })
    }

    /// Like [`edit`](Self::edit), for all that stands under `spack` in the active environment.
    pub fn edit_manifest<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        self.edit_file(self.scope("env")?, Section::Definitions, None, change)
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
        scope: &Scope,
        section: Section,
        key: Option<&str>,
        change: impl FnOnce(&mut Document) -> Result<T, E>,
    ) -> Result<T, E> {
        let path = scope
            .file_of(section)
            .ok_or_else(|| Error::ReadOnlyScope(scope.name.clone()))?;
        let _lock = lock_folder_of(&path)?;
        let before = if path.exists() {
            read_text(&path)?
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
            spkg_host::write_atomic(&path, document.text()).map_err(Error::from)?;
            self.context().outside.files_changed();
        }
        Ok(outcome)
    }
}

/// Keeps two commands from losing each other's change, where the file system has locks.
fn lock_folder_of(file: &Path) -> Result<File> {
    let folder = file.parent().unwrap_or(file);
    fs_err::create_dir_all(folder)?;
    let handle = fs_err::File::open(folder)?.into_file();
    // Without locks an edit is still atomic, and refusing would make the files read-only.
    let _ = handle.lock();
    Ok(handle)
}

//! The prefixes that a store may change.
//!
//! Whatever claims, renames or removes a prefix demands an [`OwnPrefix`]. One comes only from the
//! store's layout or from its own records under their lock, so nothing read from an upstream is one.

use std::path::{Component, Path, PathBuf};

use spkg_host::Owned;
use spkg_host::tree::is_present;
use spkg_spec::ConcreteSpec;

use crate::prefix::{Aside, Prefix};
use crate::transaction::OwnRecord;
use crate::{Layout, Result};

/// A prefix below the store's own root.
#[derive(Clone, Debug)]
pub(crate) struct OwnPrefix {
    prefix: Prefix,
    relative: PathBuf,
}

impl OwnPrefix {
    /// Where the layout puts `spec`.
    pub(crate) fn planned(layout: &Layout, spec: &ConcreteSpec) -> Result<Self> {
        let path = layout.prefix(spec)?;
        Ok(Self::below(
            layout,
            path.strip_prefix(layout.root()).unwrap_or(&path),
        ))
    }

    /// The prefix at `relative`. Only its plain names count, so it cannot lead out of the store.
    pub(crate) fn below(layout: &Layout, relative: &Path) -> Self {
        let names = relative
            .components()
            .filter(|step| matches!(step, Component::Normal(_)));
        let relative: PathBuf = names.collect();
        let prefix = Prefix::new(layout.root().join(&relative));
        Self { prefix, relative }
    }

    /// The prefix of a record, if it has one. One that is outside the store, as after the store was
    /// copied, can only be read.
    pub(crate) fn recorded(layout: &Layout, record: OwnRecord) -> Option<Result<Self, Prefix>> {
        let prefix = Prefix::new(record.facts().path.as_ref()?);
        Some(match layout.relative(&prefix.path) {
            Some(relative) => Ok(Self { prefix, relative }),
            None => Err(prefix),
        })
    }

    /// The path from the store's root.
    pub(crate) fn relative(&self) -> &Path {
        &self.relative
    }

    /// Renames the prefix to a neighbour, in place of any earlier one.
    pub(crate) fn move_aside(&self, which: Aside) -> Result<()> {
        if is_present(&self.path)? {
            self.remove_aside(which)?;
            fs_err::rename(&self.path, self.aside(which))?;
        }
        Ok(())
    }

    pub(crate) fn remove_aside(&self, which: Aside) -> Result<()> {
        Ok(Owned::reserved(self.aside(which))?.remove()?)
    }

    /// Deletes the prefix, so that at no moment a part of it is left under its name.
    pub(crate) fn discard(&self) -> Result<()> {
        self.move_aside(Aside::Trash)?;
        self.remove_aside(Aside::Trash)
    }

    /// Ends an overwrite, whatever became of it: the new installation stays if it was finished,
    /// and otherwise the previous one returns.
    pub(crate) fn settle(&self) -> Result<()> {
        let (previous, trash) = (self.aside(Aside::Previous), self.aside(Aside::Trash));
        if is_present(&previous)? {
            if self.is_finished()? {
                self.remove_aside(Aside::Trash)?;
                fs_err::rename(&previous, &trash)?;
            } else {
                self.move_aside(Aside::Trash)?;
                fs_err::rename(&previous, &self.path)?;
            }
        }
        self.remove_aside(Aside::Trash)
    }
}

impl std::ops::Deref for OwnPrefix {
    type Target = Prefix;

    fn deref(&self) -> &Prefix {
        &self.prefix
    }
}

//! An ordered list of changes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Change, Op, Shell, ShellError, Variables};

/// Changes to the environment, in the order in which they are made. In JSON, a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Changes(pub Vec<Change>);

impl Changes {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a change at the end.
    pub fn push(&mut self, change: Change) {
        self.0.push(change);
    }

    /// Sets a variable.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.push(Change::new(Op::Set, name, value));
    }

    /// Removes a variable.
    pub fn unset(&mut self, name: impl Into<String>) {
        self.push(Change::new(Op::Unset, name, ""));
    }

    /// Puts a path first in a colon-separated list.
    pub fn prepend_path(&mut self, name: impl Into<String>, path: impl Into<String>) {
        self.push(Change::new(Op::PrependPath, name, path));
    }

    /// Puts a path last in a colon-separated list.
    pub fn append_path(&mut self, name: impl Into<String>, path: impl Into<String>) {
        self.push(Change::new(Op::AppendPath, name, path));
    }

    /// Takes a path out of a colon-separated list.
    pub fn remove_path(&mut self, name: impl Into<String>, path: impl Into<String>) {
        self.push(Change::new(Op::RemovePath, name, path));
    }

    /// The changes in order.
    pub fn iter(&self) -> std::slice::Iter<'_, Change> {
        self.0.iter()
    }

    /// Whether there are no changes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The variables that are touched.
    pub fn names(&self) -> BTreeSet<&str> {
        self.iter().map(|change| change.name.as_str()).collect()
    }

    /// The changes that undo these, as far as that is possible.
    pub fn reversed(&self) -> Self {
        self.iter().rev().filter_map(Change::reversed).collect()
    }

    /// Makes the changes in `variables`.
    pub fn apply(&self, variables: &mut Variables) {
        for change in self {
            change.apply(variables);
        }
    }

    /// The commands that make the changes in a shell whose environment is now `current`.
    pub fn script(&self, shell: Shell, current: &Variables) -> Result<String, ShellError> {
        let names = self.names();
        let mut wanted = current.clone();
        self.apply(&mut wanted);
        // Without an empty item, `man` stops looking in the system's folders.
        if let Some(manpath) = wanted
            .get_mut("MANPATH")
            .filter(|path| !path.ends_with(':'))
        {
            manpath.push(':');
        }
        let changed = names
            .into_iter()
            .filter(|name| wanted.get(*name) != current.get(*name));
        changed
            .map(|name| match wanted.get(name) {
                Some(value) => shell.export(name, value),
                None => shell.unset(name),
            })
            .collect()
    }
}

impl FromIterator<Change> for Changes {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self(changes.into_iter().collect())
    }
}

impl Extend<Change> for Changes {
    fn extend<I: IntoIterator<Item = Change>>(&mut self, changes: I) {
        self.0.extend(changes);
    }
}

impl IntoIterator for Changes {
    type Item = Change;
    type IntoIter = std::vec::IntoIter<Change>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Changes {
    type Item = &'a Change;
    type IntoIter = std::slice::Iter<'a, Change>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

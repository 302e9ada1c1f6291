//! One change to one variable.

use serde::{Deserialize, Serialize};

use crate::{Variables, is_system_path, normalize_path};

/// What a [`Change`] does. The serialized names are those of the recipe API's methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    /// Replaces the value. A list of paths arrives already joined.
    #[serde(alias = "set_path")]
    Set,
    /// Removes the variable.
    Unset,
    /// Adds text at the end.
    AppendFlags,
    /// Removes every occurrence of the text.
    RemoveFlags,
    /// Adds a path at the end of a list.
    AppendPath,
    /// Adds a path at the start of a list.
    PrependPath,
    /// Removes every occurrence of a path.
    RemovePath,
    /// Removes the first occurrence of a path.
    RemoveFirstPath,
    /// Removes the last occurrence of a path.
    RemoveLastPath,
    /// Moves the system's folders to the end of a list.
    DeprioritizeSystemPaths,
    /// Keeps only the first occurrence of each path.
    PruneDuplicatePaths,
}

/// One change to one variable.
///
/// In JSON: `{"op": "prepend_path", "name": "PATH", "value": "/x/bin", "separator": ":"}`, where
/// `value` defaults to nothing and `separator` to a colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    /// What to do.
    pub op: Op,
    /// The variable.
    pub name: String,
    /// The text or path; empty where the operation takes none.
    #[serde(default)]
    pub value: String,
    /// What stands between the items of a list.
    #[serde(default = "colon")]
    pub separator: String,
}

fn colon() -> String {
    ":".to_owned()
}

impl Change {
    /// A change with the usual separator: a space for flags, otherwise a colon.
    pub fn new(op: Op, name: impl Into<String>, value: impl Into<String>) -> Self {
        let separator = match op {
            Op::AppendFlags | Op::RemoveFlags => " ".to_owned(),
            _ => colon(),
        };
        Self {
            op,
            name: name.into(),
            value: value.into(),
            separator,
        }
    }

    /// The change that undoes this one, if there is any. Undoing `Set` loses the earlier value.
    pub fn reversed(&self) -> Option<Self> {
        let op = match self.op {
            Op::Set => return Some(Self::new(Op::Unset, &self.name, "")),
            Op::AppendFlags => Op::RemoveFlags,
            Op::AppendPath => Op::RemoveLastPath,
            Op::PrependPath => Op::RemoveFirstPath,
            _ => return None,
        };
        Some(Self { op, ..self.clone() })
    }

    /// Makes the change in `variables`. A list that loses its last item is unset.
    pub fn apply(&self, variables: &mut Variables) {
        let old = variables.remove(&self.name);
        if let Some(new) = self.value_after(old) {
            variables.insert(self.name.clone(), new);
        }
    }

    fn value_after(&self, old: Option<String>) -> Option<String> {
        let joined = |first: &str, last: &str| format!("{first}{}{last}", self.separator);
        let list = old.as_deref().filter(|text| !text.is_empty());
        match (self.op, list) {
            (Op::Unset, _) => None,
            (Op::Set, _) | (Op::AppendFlags, None) => Some(self.value.clone()),
            (Op::AppendPath | Op::PrependPath, None) => Some(self.path()),
            (Op::AppendFlags, Some(list)) => Some(joined(list, &self.value)),
            (Op::AppendPath, Some(list)) => Some(joined(list, &self.path())),
            (Op::PrependPath, Some(list)) => Some(joined(&self.path(), list)),
            (_, None) => old,
            (_, Some(list)) => {
                Some(self.edited(list).join(&self.separator)).filter(|text| !text.is_empty())
            }
        }
    }

    /// An empty path stays empty: as `.` it would put the current folder on a search path.
    fn path(&self) -> String {
        normalized(&self.value)
    }

    fn items<'a>(&self, list: &'a str) -> Vec<&'a str> {
        if self.separator.is_empty() {
            return vec![list];
        }
        list.split(&self.separator).collect()
    }

    /// The items that are left by an operation that removes or reorders.
    fn edited<'a>(&self, list: &'a str) -> Vec<&'a str> {
        let mut items = self.items(list);
        // A value may itself be several items, as in `-O2 -g`.
        let flags = self.items(&self.value);
        let path = self.path();
        let paths: Vec<String> = self.items(&path).into_iter().map(normalized).collect();
        let is_flags = |run: &[&str]| run == flags;
        let is_paths = |run: &[&str]| run.iter().zip(&paths).all(|(a, b)| normalized(a) == *b);
        match self.op {
            Op::RemoveFlags => remove_all(&mut items, flags.len(), is_flags),
            Op::RemovePath => remove_all(&mut items, paths.len(), is_paths),
            Op::RemoveFirstPath | Op::RemoveLastPath => {
                let mut runs = items.windows(paths.len());
                let found = match self.op {
                    Op::RemoveFirstPath => runs.position(is_paths),
                    _ => runs.rposition(is_paths),
                };
                if let Some(start) = found {
                    items.drain(start..start + paths.len());
                }
            }
            Op::DeprioritizeSystemPaths => items.sort_by_key(|item| is_system_path(item)),
            Op::PruneDuplicatePaths => {
                let mut seen = std::collections::HashSet::new();
                items.retain(|item| seen.insert(normalized(item)));
            }
            Op::Set | Op::Unset | Op::AppendFlags | Op::AppendPath | Op::PrependPath => {}
        }
        items
    }
}

fn normalized(path: &str) -> String {
    if path.is_empty() {
        String::new()
    } else {
        normalize_path(path)
    }
}

fn remove_all(items: &mut Vec<&str>, length: usize, matches: impl Fn(&[&str]) -> bool) {
    while let Some(start) = items.windows(length).position(&matches) {
        items.drain(start..start + length);
    }
}

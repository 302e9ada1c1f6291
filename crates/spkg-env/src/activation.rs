//! What activating an environment does to a shell's variables, and how that is undone.
//!
//! The way back is kept in a variable of the shell itself. So deactivating reads no file, works
//! after the environment has changed or gone, and restores values that were overwritten.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use spkg_shell::{Changes, Op, Shell, ShellError, Variables};

/// The active environment's folder.
const FOLDER: &str = "SPACK_ENV";
/// The name of the view that is on the search paths.
const VIEW: &str = "SPACK_ENV_VIEW";
/// A [`Record`], as JSON.
const RECORD: &str = "SPKG_ENV_UNDO";

/// An environment that is to become the active one.
pub struct Activation<'a> {
    /// Its folder.
    pub folder: &'a Path,
    /// The name of the view in use.
    pub view: Option<&'a str>,
    /// What its `env_vars` and that view do.
    pub changes: Changes,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "version")]
enum Record {
    #[serde(rename = "1")]
    V1 { undo: BTreeMap<String, Undo> },
}

/// One variable before and after activation.
#[derive(Serialize, Deserialize)]
struct Undo {
    before: Option<String>,
    after: Option<String>,
    is_list: bool,
}

impl Activation<'_> {
    /// The variables of a shell that now has `current`, once this environment has taken the place
    /// of any that is active.
    pub fn apply(&self, current: &Variables) -> Variables {
        let before = deactivated(current);
        let mut after = before.clone();
        self.changes.apply(&mut after);
        // Without an empty item, `man` stops looking in the system's folders.
        if let Some(manpath) = after
            .get_mut("MANPATH")
            .filter(|_| self.changes.names().contains("MANPATH"))
            && !manpath.split(':').any(str::is_empty)
        {
            manpath.push(':');
        }
        let changed = self
            .changes
            .names()
            .into_iter()
            .filter(|name| before.get(*name) != after.get(*name));
        let undo = changed.map(|name| {
            let is_list = !self
                .changes
                .iter()
                .any(|c| c.name == name && matches!(c.op, Op::Set | Op::Unset));
            let (before, after) = (before.get(name).cloned(), after.get(name).cloned());
            (
                name.to_owned(),
                Undo {
                    before,
                    after,
                    is_list,
                },
            )
        });
        let record = Record::V1 {
            undo: undo.collect(),
        };
        after.extend(
            serde_json::to_string(&record)
                .ok()
                .map(|json| (RECORD.to_owned(), json)),
        );
        after.insert(FOLDER.to_owned(), self.folder.display().to_string());
        after.extend(self.view.map(|view| (VIEW.to_owned(), view.to_owned())));
        after
    }
}

/// The variables without the active environment. What the user has changed since stays.
pub fn deactivated(current: &Variables) -> Variables {
    let mut variables = current.clone();
    // A tool that saves an activation may drop Spack's variables and keep the record, which is
    // then about some other shell.
    let is_active = variables.remove(FOLDER).is_some();
    variables.remove(VIEW);
    let record = variables
        .remove(RECORD)
        .filter(|_| is_active)
        .and_then(|json| serde_json::from_str(&json).ok());
    let Some(Record::V1 { undo }) = record else {
        return variables;
    };
    for (name, undo) in undo {
        let restored = undo.restore(variables.remove(&name));
        variables.extend(restored.map(|value| (name, value)));
    }
    variables
}

impl Undo {
    fn restore(self, now: Option<String>) -> Option<String> {
        if now == self.after {
            return self.before;
        }
        let (Some(now), Some(after), true) = (&now, &self.after, self.is_list) else {
            return now;
        };
        let was_there = |item: &&str| {
            self.before
                .iter()
                .any(|before| before.split(':').any(|old| old == *item))
        };
        let mut items: Vec<_> = now.split(':').collect();
        for added in after
            .split(':')
            .filter(|item| !item.is_empty() && !was_there(item))
        {
            if let Some(at) = items.iter().position(|item| *item == added) {
                items.remove(at);
            }
        }
        Some(items.join(":")).filter(|value| !value.is_empty())
    }
}

/// The commands that take a shell from one set of variables to another.
pub fn script(shell: Shell, from: &Variables, to: &Variables) -> Result<String, ShellError> {
    let gone = from.keys().filter(|name| !to.contains_key(*name));
    let changed = to
        .iter()
        .filter(|(name, value)| from.get(*name) != Some(value));
    let unsets = gone.map(|name| shell.unset(name));
    unsets
        .chain(changed.map(|(name, value)| shell.export(name, value)))
        .collect()
}

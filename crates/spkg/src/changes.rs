//! How two lockfiles differ, in words and as JSON.

use serde_json::{Value, json};
use spkg_env::Change;
use spkg_spec::{ConcreteSpec, Name};

use crate::output::{ACCENT, DIM, SUCCESS, WARNING, paint};

/// Prints a line for a change.
pub(crate) fn print(change: &Change) {
    let style = match change {
        Change::Updated(..) => ACCENT,
        Change::Added(_) => SUCCESS,
        Change::Removed(_) => WARNING,
        Change::Rehashed(..) => DIM,
    };
    outln!("{:7}  {}", paint(style, verb(change)), text(change));
}

/// Prints all changes, or else says that there are none.
pub(crate) fn print_all(changes: &[Change], as_json: bool) {
    if as_json {
        outln!("{}", to_json(changes));
    } else if changes.is_empty() {
        outln!("No differences");
    } else {
        changes.iter().for_each(print);
    }
}

pub(crate) fn to_json(changes: &[Change]) -> Value {
    let side = |spec: &ConcreteSpec, other: Option<&ConcreteSpec>| {
        let attributes = other.map(|other| Change::peculiarities(spec, other));
        json!({"version": spec.version, "hash": spec.dag_hash(), "attributes": attributes.unwrap_or_default()})
    };
    let describe = |change: &Change| {
        let (old, new) = match *change {
            Change::Updated(old, new) | Change::Rehashed(old, new) => (Some(old), Some(new)),
            Change::Added(new) => (None, Some(new)),
            Change::Removed(old) => (Some(old), None),
        };
        let both = old.zip(new);
        json!({
            "change": verb(change),
            "name": old.or(new).map(|spec| &spec.name),
            "old": old.map(|old| side(old, new)),
            "new": new.map(|new| side(new, old)),
            "changed_dependencies": both.map(|(old, new)| Change::changed_dependencies(old, new)).unwrap_or_default(),
            "recipe_changed": matches!(change, Change::Rehashed(old, new) if old.package_hash != new.package_hash),
        })
    };
    changes.iter().map(describe).collect()
}

fn verb(change: &Change) -> &'static str {
    match change {
        Change::Updated(..) => "update",
        Change::Added(_) => "add",
        Change::Removed(_) => "remove",
        Change::Rehashed(_, new) if new.build_spec.is_some() => "rewire",
        Change::Rehashed(..) => "rebuild",
    }
}

fn text(change: &Change) -> String {
    let plain = |spec: &ConcreteSpec| format!("{}@{}", spec.name, spec.version);
    let against = |spec: &ConcreteSpec, other| {
        [vec![plain(spec)], Change::peculiarities(spec, other)]
            .concat()
            .join(" ")
    };
    match *change {
        Change::Updated(old, new) => format!("{} -> {}", against(old, new), against(new, old)),
        Change::Added(spec) | Change::Removed(spec) => plain(spec),
        Change::Rehashed(old, new) => {
            let recipe = (old.package_hash != new.package_hash).then_some("its recipe");
            let below = Change::changed_dependencies(old, new)
                .into_iter()
                .map(Name::as_str);
            match Vec::from_iter(recipe.into_iter().chain(below)).join(", ") {
                none if none.is_empty() => plain(new),
                causes => format!("{} ({causes} changed)", plain(new)),
            }
        }
    }
}

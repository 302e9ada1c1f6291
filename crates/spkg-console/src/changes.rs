//! Prints how two lockfiles differ, in words or as JSON.

use serde_json::Value;
use spkg_env::Change;

use crate::output::{ACCENT, DIM, SUCCESS, WARNING, paint};

/// Prints a line for a change.
pub fn print(change: &Change) {
    let style = match change {
        Change::Updated(..) => ACCENT,
        Change::Added(_) => SUCCESS,
        Change::Removed(_) => WARNING,
        Change::Rehashed(..) => DIM,
    };
    outln!("{:7}  {change}", paint(style, change.verb()));
}

/// Prints all changes, or else says that there are none.
pub fn print_all(changes: &[Change], as_json: bool) {
    if as_json {
        outln!("{}", Value::from_iter(changes.iter().map(Change::to_json)));
    } else if changes.is_empty() {
        outln!("No differences");
    } else {
        changes.iter().for_each(print);
    }
}

//! Collects the advice that the errors of a chain carry.

use std::error::Error;
use std::iter::successors;

/// The hints of an error and of all its causes, from the outermost in, each once.
pub fn hints_in(error: &(dyn Error + 'static)) -> Vec<String> {
    let mut hints = Vec::new();
    for hint in successors(Some(error), |&cause| cause.source()).flat_map(of) {
        if !hints.contains(&hint) {
            hints.push(hint);
        }
    }
    hints
}

pub(crate) fn of(cause: &(dyn Error + 'static)) -> Vec<String> {
    cause
        .downcast_ref()
        .map(crate::Error::own_hints)
        .unwrap_or_default()
}

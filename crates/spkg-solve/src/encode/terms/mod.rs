//! The words that all parts of the encoder share. Nothing here has state or states a clause.

mod definitions;
mod fact;
mod ids;
mod language;
mod progress;
mod rule;
mod specs;

pub use self::definitions::allows;
pub(crate) use self::definitions::{NONE, by_name, listed, penalty};
pub(crate) use self::fact::{Fact, RequestPart, VariantLimit};
pub(crate) use self::ids::{
    Candidate, Needed, NodeId, Owner, PackageId, Pending, VariantId, VirtualId,
};
pub(crate) use self::language::{LANGUAGES, Language, WRAPPED_LANGUAGES};
pub(crate) use self::progress::Progress;
pub(crate) use self::rule::{Rule, RuleKind};
pub use self::specs::is_automatic;
pub(crate) use self::specs::{
    COMMIT, GCC_RUNTIME, KEPT, LIBC, Match, PATCHES, Role, Source, automatic, binds,
    concrete_has_edge, concrete_meets, has_extras, is_as_wanted, is_broad, is_narrower,
};
use crate::sat::{Conjunction, Lit};

/// `guard` and one more literal.
pub(crate) fn and(guard: &[Lit], also: Lit) -> Conjunction {
    guard.iter().cloned().chain([also]).collect()
}

/// Adds a node's `value` to the group of `key`. Groups keep the order in which they first appear.
pub(crate) fn group_value<K: PartialEq>(groups: &mut Vec<(K, Vec<u32>)>, key: K, value: u32) {
    match groups.iter_mut().find(|(known, _)| *known == key) {
        Some((_, values)) => values.push(value),
        None => groups.push((key, vec![value])),
    }
}

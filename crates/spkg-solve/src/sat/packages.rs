//! What PubGrub's packages stand for, and in which order they are decided.

use std::convert::Infallible;

use pubgrub::{Dependencies, DependencyProvider, Id, PackageResolutionStatistics};

use super::formula::{Lit, Var};
use super::values::Values;

/// Names PubGrub's types. The engine feeds the state itself, so no method is ever asked.
pub(super) struct Types;

impl DependencyProvider for Types {
    type P = u32;
    type V = u32;
    type VS = Values;
    type M = &'static str;
    type Priority = Urgency;
    type Err = Infallible;

    fn prioritize(&self, _: &u32, _: &Values, _: &PackageResolutionStatistics) -> Urgency {
        Urgency::None
    }

    fn choose_version(&self, _: &u32, values: &Values) -> Result<Option<u32>, Infallible> {
        Ok(values.iter().next())
    }

    fn get_dependencies(
        &self,
        _: &u32,
        _: &u32,
    ) -> Result<Dependencies<u32, Values, &'static str>, Infallible> {
        Ok(Dependencies::Available(Default::default()))
    }
}

pub(super) type Package = Id<u32>;

/// Which needed packages are decided first. Among equals, the oldest is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// Its clauses hold as it is.
    None,
    Selector,
    /// Helpers follow from the real choices. Deciding one first would dictate those.
    Helper,
    Choice,
    /// It took part in the conflict with this number. Deciding it early spares undoing, and making
    /// again, all the choices that have nothing to do with that.
    Conflicted(u64),
    /// The selector of a clause that steers. The newest knows the most.
    Steering(u32),
    /// A variable that is to be 0 if at all possible.
    Shunned,
}

/// What a package stands for.
pub(super) enum Role {
    Variable(Var),
    Selector {
        /// Those of which its versions need one.
        literals: Box<[Lit]>,
        /// The versions whose literal holds at 0.
        idle: Values,
        urgency: Urgency,
    },
    /// The root, a query or a bundle.
    Switch,
}

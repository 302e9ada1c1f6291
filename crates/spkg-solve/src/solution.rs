//! What a solve is asked for, and what it gives.

use spkg_spec::ConcreteSpec;

use crate::Costs;
use crate::sat::Effort;

/// The best graph for some requests.
#[derive(Clone, Debug)]
pub struct Solution {
    /// One for each request, in order.
    pub roots: Vec<ConcreteSpec>,
    pub costs: Costs,
    pub effort: Effort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// All requests must hold, and a refusal says why they cannot.
    Explained,
    /// All must hold, and a refusal gives its reasons but no hints.
    Brief,
    /// The same, for a caller who set the pins and need not be told of them.
    Reasons,
    /// All must hold, and nobody will read the refusal.
    Silent,
    /// The same, and any graph will do.
    Any,
    /// As many as possible must hold.
    Optional,
}

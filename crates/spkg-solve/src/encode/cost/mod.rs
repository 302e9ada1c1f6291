//! What a graph pays for each criterion.

mod penalties;
mod price;
mod rocm;

use rustc_hash::FxHashSet;

use self::rocm::Stack;
use super::terms::{NodeId, Progress};

#[derive(Default)]
pub(super) struct CostState {
    pub(super) progress: Progress,
    /// Edges that are priced: level, parent, child.
    priced_edges: FxHashSet<(usize, NodeId, NodeId)>,
    rocm: Stack,
}

//! How far the optimisation has come.

use crate::{Criterion, Scope};

/// The level that is being minimised, if the first solution has been found.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Progress(Option<usize>);

impl Progress {
    pub(crate) fn advance_to(&mut self, level: usize) {
        self.0 = self.0.max(Some(level));
    }

    pub(crate) fn has_solution(self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn has_reached(self, criterion: Criterion) -> bool {
        self.0 >= Some(criterion.level(Scope::Built))
    }

    pub(crate) fn has_fixed(self, criterion: Criterion) -> bool {
        self.0 > Some(criterion.level(Scope::Built))
    }

    /// Whether something that is `priced` at these levels can cost nothing at `level`, because
    /// the optimum there was reached without it.
    pub(crate) fn forbids_more(self, level: usize, priced: u64) -> bool {
        self.0 > Some(level) && priced & 1 << level == 0
    }
}

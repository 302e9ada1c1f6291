//! Dependencies form no cycle.

use std::cmp::Reverse;

use super::{Key, Tag};
use crate::encode::Encoder;
use crate::encode::terms::{Fact, NodeId};
use crate::sat::{Cause, Conjunction, Lit};

impl Encoder<'_> {
    pub(super) fn check_cycles(&mut self) {
        for cycle in &self.graph.working.clone().cycles {
            let pairs = cycle.iter().zip(cycle.iter().cycle().skip(1));
            let edges: Conjunction = pairs
                .map(|(&a, &b)| self.has_edge_to(a, b, &|_| true))
                .collect();
            let mut names: Vec<_> = cycle.iter().map(|&it| self.name_of(it)).collect();
            // The same cycle reads the same, wherever the walk came upon it.
            let first = (0..names.len()).min_by_key(|&at| names[at]).unwrap_or(0);
            names.rotate_left(first);
            names.extend(names.first().copied());
            let text = format!("dependencies cannot form a cycle: {}", names.join(" -> "));
            let ends = names.windows(2).map(|it| (it[0], it[1]));
            let cause = self.cause(Fact::Edges(text, ends.collect()));
            self.formula.forbid(&edges, cause);
            self.forbid_cycles_like(cycle, &edges, cause);
            self.note_knots(cycle);
        }
    }

    /// Cycles that share their parts can be countless. So the edges of a cycle pass on a mark from
    /// its most frequent node, which rules out every cycle through that node that they can make.
    fn forbid_cycles_like(&mut self, cycle: &[NodeId], edges: &[Lit], cause: Cause) {
        let counts = &mut self.checks.cycles;
        let before = |node: &NodeId| counts.get(node).copied().unwrap_or(0);
        let Some(&top) = cycle.iter().min_by_key(|&it| (Reverse(before(it)), it)) else {
            return;
        };
        let is_frequent = before(&top) > 0 && cycle.len() > 2;
        cycle
            .iter()
            .for_each(|&it| *counts.entry(it).or_default() += 1);
        if !is_frequent {
            return;
        }
        let tag = Tag::Below(top);
        for ((&from, &to), edge) in cycle.iter().zip(cycle.iter().cycle().skip(1)).zip(edges) {
            if self.first_time(Key::Passed(tag, from, 0, to)) {
                let [above, below] = [(from, Lit::TRUE), (to, Lit::FALSE)].map(|(node, if_top)| {
                    if node == top {
                        if_top
                    } else {
                        self.mark(tag, node)
                    }
                });
                self.formula.require(&[above, edge.clone()], below, cause);
            }
        }
    }
}

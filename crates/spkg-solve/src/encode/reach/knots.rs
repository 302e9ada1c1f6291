//! Packages that cycles have run through.
//!
//! The simpler problem knows nothing of cycles, and so offers every path from a package to another
//! that always depends on it. Once a model has had such a cycle, the search leaves those paths out.

use super::cut::MOST_KNOTS;
use super::map::NameId;
use crate::encode::Encoder;
use crate::encode::terms::NodeId;

/// A package with one copy. No route passes it and then goes on through any that is `above` it.
pub(super) struct Knot {
    pub(super) name: NameId,
    /// Some packages that depend on it whatever is chosen.
    pub(super) above: Vec<NameId>,
}

impl Encoder<'_> {
    pub(crate) fn note_knots(&mut self, cycle: &[NodeId]) {
        if !self.reach.is_used() {
            return;
        }
        let names: Vec<_> = cycle.iter().map(|&it| self.place_of(it).name).collect();
        for &from in &names {
            let below = self.always_below(from);
            for name in names.iter().filter(|it| below.contains(it)) {
                let knots = &mut self.reach.knots;
                match knots.iter().position(|it| it.name == *name) {
                    Some(at) if knots[at].above.contains(&from) => {}
                    Some(at) => knots[at].above.push(from),
                    None if knots.len() < MOST_KNOTS => knots.push(Knot {
                        name: *name,
                        above: vec![from],
                    }),
                    None => {}
                }
            }
        }
    }
}

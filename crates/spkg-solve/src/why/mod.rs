//! Why a graph holds a package, and why in that form.

mod alternatives;
mod path;

use spkg_spec::{ConcreteSpec, Name, Spec};

pub use self::alternatives::{Alternative, Verdict};
use crate::{Error, Problem, Reason};

/// The account of one node of a graph.
#[derive(Clone, Debug)]
pub struct Why {
    pub node: ConcreteSpec,
    /// The shortest chain of dependencies from a root down to the node.
    pub path: Vec<Reason>,
    /// The packages off that chain that depend on the node too.
    pub other_dependents: Vec<Name>,
    /// What the node might have been instead.
    pub alternatives: Vec<Alternative>,
}

impl Problem<'_> {
    /// Accounts for each node below `roots` that has the name of `subject`, or provides it.
    ///
    /// `roots` answer `requests`, in order. A bare name is compared with its newest release and
    /// with the defaults of its variants; a `subject` that says more is itself the alternative.
    pub fn why(
        &self,
        requests: &[Spec],
        roots: &[ConcreteSpec],
        subject: &Spec,
    ) -> Result<Vec<Why>, Error> {
        crate::validate::request(self, subject, crate::solution::Mode::Reasons)?;
        let account = |(request, chain): (usize, path::Chain<'_>)| {
            let node = chain.end();
            let together = match self.concretizer.unify {
                spkg_config::Unify::Together => requests,
                _ => &requests[request..=request],
            };
            Ok(Why {
                node: node.clone(),
                path: chain.words(self, &requests[request]),
                other_dependents: chain.other_dependents(roots),
                alternatives: alternatives::of(self, together, node, subject)?,
            })
        };
        path::chains(roots, subject.name_or_empty())
            .into_iter()
            .map(account)
            .collect()
    }
}

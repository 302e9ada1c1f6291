//! The chain of directives that leads from a root to a node.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Name, Order, Spec, traverse};

use crate::explain::{about, label};
use crate::{Problem, Reason};

#[derive(Clone)]
pub(super) struct Chain<'g> {
    root: &'g ConcreteSpec,
    edges: Vec<&'g Dependency>,
}

/// A shortest chain to each node that is, or provides, `name`, with the index of its root.
pub(super) fn chains<'g>(roots: &'g [ConcreteSpec], name: &str) -> Vec<(usize, Chain<'g>)> {
    let start = |root| Chain {
        root,
        edges: Vec::new(),
    };
    let mut queue: VecDeque<_> = roots.iter().map(start).enumerate().collect();
    let (mut expanded, mut found) = (FxHashSet::default(), Vec::<(usize, Chain<'g>)>::new());
    while let Some((root, chain)) = queue.pop_front() {
        let node = chain.end();
        let answers = node.name == name || chain.edges.last().is_some_and(|it| it.provides(name));
        if answers && !found.iter().any(|(_, known)| known.end() == node) {
            found.push((root, chain.clone()));
        }
        if expanded.insert(node) {
            for edge in &node.node().dependencies {
                let mut longer = chain.clone();
                longer.edges.push(edge);
                queue.push_back((root, longer));
            }
        }
    }
    found
}

impl<'g> Chain<'g> {
    pub(super) fn end(&self) -> &'g ConcreteSpec {
        self.edges.last().map_or(self.root, |edge| &edge.spec)
    }

    fn nodes(&self) -> impl Iterator<Item = &'g ConcreteSpec> {
        std::iter::once(self.root).chain(self.edges.iter().map(|edge| &edge.spec))
    }

    pub(super) fn other_dependents(&self, roots: &[ConcreteSpec]) -> Vec<Name> {
        let parent = self.nodes().take(self.edges.len()).last();
        let mut names: Vec<_> = traverse(roots, Order::Pre, DepTypes::ALL)
            .into_iter()
            .filter(|it| Some(*it) != parent)
            .filter(|it| it.dependencies.iter().any(|edge| edge.spec == *self.end()))
            .map(|it| it.name.clone())
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn words(&self, problem: &Problem<'_>, request: &Spec) -> Vec<Reason> {
        let steps = self.nodes().zip(&self.edges);
        std::iter::once(Reason::new(format!("you asked for {request}")))
            .chain(steps.map(|(parent, edge)| step(problem, parent, edge)))
            .collect()
    }
}

fn step(problem: &Problem<'_>, parent: &ConcreteSpec, edge: &Dependency) -> Reason {
    let recipe = problem
        .recipes
        .recipe(&parent.name, Some(&parent.namespace));
    let recipe = recipe.ok().flatten().unwrap_or_default();
    let directive = recipe
        .dependencies
        .iter()
        .filter(|it| it.types.intersects(edge.deptypes))
        .find(|it| edge.answers_to(it.spec.name_or_empty()) && parent.satisfies(&it.when));
    let child = label(&edge.spec);
    let Some(directive) = directive else {
        return Reason::new(match parent.compiler() {
            Some(compiler) => format!("{} gets {child} from {}", parent.name, label(compiler)),
            None => format!("{} was built with {child}", parent.name),
        });
    };
    let mut text = format!(
        "{} needs {}",
        about(&parent.name, &directive.when),
        directive.spec
    );
    if edge.deptypes == DepTypes::BUILD {
        text += " to build";
    }
    if directive.spec.name.as_ref() != Some(&edge.spec.name) {
        text = format!("{text}, which {child} provides");
    }
    Reason::at(text, recipe.place(directive.at))
}

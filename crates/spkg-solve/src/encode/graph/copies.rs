//! Build tools that may be in the graph more than once.
//!
//! Copies are interchangeable, so the first is taken to be the worst: whatever any dependent
//! forces, the first copy pays at least as much, and that follows without knowing who uses which.
//! Until a model has a second copy, demands bind the first "unless there is a second". Only then
//! does each edge get a variable for its choice.

use spkg_spec::Spec;

use crate::encode::Encoder;
use crate::encode::terms::{NodeId, Owner, PackageId, Source};
use crate::sat::{Cause, Conjunction, Group, Lit, Values, Var};

#[derive(Clone)]
pub(crate) enum Want<'a> {
    Spec(&'a Spec, Source),
    Values(Values),
}

/// While `guard` holds, the copy that `owner` chooses is present and as wanted.
#[derive(Clone)]
pub(crate) struct Demand<'a> {
    pub(crate) owner: Owner,
    pub(crate) guard: Conjunction,
    pub(crate) want: Want<'a>,
    pub(crate) cause: Cause,
}

impl<'a> Demand<'a> {
    pub(crate) fn new(owner: Owner, guard: &[Lit], want: Want<'a>, cause: Cause) -> Self {
        Self {
            owner,
            guard: guard.into(),
            want,
            cause,
        }
    }
}

impl<'a> Encoder<'a> {
    pub(crate) fn demand(&mut self, package: PackageId, demand: Demand<'a>) {
        let first = self.copy(package, 0);
        if self.graph.packages[package.0].max_copies == 1 {
            return self.bind(first, &demand, Lit::TRUE);
        }
        let allowed = match &demand.want {
            Want::Spec(spec, _) => self.allowed_values(package, spec),
            Want::Values(values) => values.clone(),
        };
        if matches!(demand.want, Want::Spec(spec, _) if spec.is_unconstrained()) {
            return self
                .formula
                .require(&demand.guard, self.is_present(first), demand.cause);
        }
        // In the working model, start from the best value that the demand allows.
        if self.formula.all_hold(&demand.guard) && !self.formula.holds(&self.is_present(first)) {
            self.formula
                .require(&demand.guard, self.is_present(first), demand.cause);
            self.formula.assume(&self.takes(first, allowed.clone()));
        }
        let no_better = self.no_better_than(package, &allowed);
        self.formula.require(&demand.guard, no_better, demand.cause);
        let second = self.copy(package, 1);
        match &mut self.graph.packages[package.0].unsplit {
            None => self.bind_chosen(package, &demand),
            Some(unsplit) => {
                unsplit.push(demand.clone());
                self.bind(first, &demand, !&self.is_present(second));
            }
        }
    }

    /// "The first copy is present, and no better than the best of `values`."
    pub(crate) fn no_better_than(&mut self, id: PackageId, values: &Values) -> Lit {
        let first = self.copy(id, 0);
        let package = &self.graph.packages[id.0];
        let Some(best) = values.iter().map(|value| package.merit(value)).min() else {
            return Lit::FALSE;
        };
        let all = 1..package.size() as u32;
        self.takes(
            first,
            all.filter(|&value| package.merit(value) >= best).collect(),
        )
    }

    fn bind(&mut self, node: NodeId, demand: &Demand<'a>, also: Lit) {
        let mut guard = demand.guard.clone();
        guard.push(also);
        match &demand.want {
            &Want::Spec(spec, source) => {
                let required = match (source, demand.owner) {
                    (Source::Requirement, Owner::Node(parent)) => Some((spec, parent)),
                    _ => None,
                };
                let outer = std::mem::replace(&mut self.variants.setters.required, required);
                self.impose(node, &guard, spec, source, demand.cause);
                self.variants.setters.required = outer;
            }
            Want::Values(values) => {
                self.formula
                    .require(&guard, self.takes(node, values.clone()), demand.cause);
            }
        }
    }

    fn bind_chosen(&mut self, package: PackageId, demand: &Demand<'a>) {
        for node in self.copies(package) {
            let chosen = self.chooses(demand.owner, node);
            self.bind(node, demand, chosen);
        }
    }

    /// Lets each edge choose its copy, for the packages of which the model has a second.
    pub(crate) fn split_duplicates(&mut self) {
        for id in (0..self.graph.packages.len()).map(PackageId) {
            let second = self.graph.packages[id.0].copies.get(1);
            if second.is_some_and(|&node| self.formula.holds(&self.is_present(node)))
                && let Some(demands) = self.graph.packages[id.0].unsplit.take()
            {
                demands.iter().for_each(|it| self.bind_chosen(id, it));
            }
        }
    }

    /// "There is a second copy", if the demands on the node's package are not yet split among them.
    pub(crate) fn awaits_split(&mut self, node: NodeId) -> Lit {
        let package = self.graph.nodes[node.0].package;
        if self.graph.packages[package.0].unsplit.is_none() {
            return Lit::FALSE;
        }
        let second = self.copy(package, 1);
        self.is_present(second)
    }

    fn choices(&self, owner: Owner) -> &[(PackageId, Var)] {
        match owner {
            Owner::Node(node) => &self.graph.nodes[node.0].choices,
            Owner::Virtual(id) => &self.graph.virtuals[id.0].choices,
            Owner::Request(index) => &self.graph.requests[index].choices,
        }
    }

    fn choice(&self, owner: Owner, package: PackageId) -> Option<Var> {
        self.choices(owner)
            .iter()
            .find(|(other, _)| *other == package)
            .map(|&(_, var)| var)
    }

    /// The copy that `owner` has in the working model.
    pub(crate) fn chosen(&self, owner: Owner, package: PackageId) -> Option<NodeId> {
        let copy = self
            .choice(owner, package)
            .map_or(0, |var| self.formula.value(var));
        self.graph.packages[package.0]
            .copies
            .get(copy as usize)
            .copied()
    }

    /// "If `owner` depends on the node's package, it is on this copy."
    pub(crate) fn chooses(&mut self, owner: Owner, node: NodeId) -> Lit {
        let (package, copy) = (
            self.graph.nodes[node.0].package,
            self.graph.nodes[node.0].copy,
        );
        if let Some(var) = self.choice(owner, package) {
            return self.formula.equals(var, copy as u32);
        }
        let copies = self.copies(package);
        if copies[1..]
            .iter()
            .all(|&other| self.is_present(other).is_false())
        {
            return Lit::constant(copy == 0);
        }
        let (group, choices) = match owner {
            Owner::Node(node) => (
                self.graph.nodes[node.0].edge_group,
                &mut self.graph.nodes[node.0].choices,
            ),
            Owner::Virtual(id) => (
                self.graph.virtuals[id.0].group,
                &mut self.graph.virtuals[id.0].choices,
            ),
            Owner::Request(index) => (Group::UNWATCHED, &mut self.graph.requests[index].choices),
        };
        let var = self.formula.variable(copies.len(), group);
        choices.push((package, var));
        for (index, &other) in (0..).zip(&copies).skip(1) {
            let taken = self.formula.equals(var, index);
            self.formula
                .require(&[taken], self.is_present(other), Cause::DEFINITION);
        }
        for pair in copies[1..].windows(2) {
            let later = self.is_present(pair[1]);
            self.formula
                .require(&[later], self.is_present(pair[0]), Cause::DEFINITION);
        }
        self.formula.equals(var, copy as u32)
    }
}

//! The rules about a graph as a whole: requests, providers, and how many copies may exist.

use std::collections::HashMap;

use spkg_config::Duplicates;
use spkg_spec::{ConcreteSpec, DepTypes, Spec};

use super::Faults;
use super::graph::{Graph, LANGUAGES, NOT_BUILD, Nodes};

impl<'a> Graph<'a> {
    pub(super) fn check_whole(&self, faults: &mut Faults) {
        self.check_requests(faults);
        self.check_copies(faults);
        self.check_propagation(faults);
        for &(provider, name) in &self.providers {
            self.check_provider(provider, name, faults);
        }
        let clash = self.clash(&self.root_set);
        clash.inspect(|node| {
            faults.unless(false, node, || {
                "has a second copy among what the roots need to run".to_owned()
            })
        });
        for &node in self.nodes.iter().filter(|node| self.is_built(node)) {
            let clash = self.clash(&self.build_set(node));
            clash.inspect(|twin| {
                faults.unless(false, node, || {
                    format!("is built with two copies of {}", twin.name)
                })
            });
            self.check_extensions(node, faults);
            self.check_patches(node, faults);
        }
    }

    /// A node that shares its name with another in `set`.
    pub(super) fn clash(&self, set: &Nodes<'a>) -> Option<&'a ConcreteSpec> {
        let mut seen = HashMap::new();
        set.iter()
            .copied()
            .find(|node| seen.insert(&node.name, ()).is_some())
    }

    fn check_requests(&self, faults: &mut Faults) {
        for (request, root) in self.answers {
            let mut reach = self.closure([*root], DepTypes::ALL);
            reach.retain(|node| {
                self.root_set.contains(node)
                    || root.dependencies.iter().any(|edge| edge.spec == **node)
            });
            let is_met = self.meets(root, request, &Vec::from_iter(reach))
                && self.has_named_virtuals(root, request);
            faults.unless(is_met, root, || {
                format!("does not meet the request `{request}`")
            });
        }
    }

    /// For `^mpi` it is not enough that the provider is within reach: the virtual must be too.
    fn has_named_virtuals(&self, root: &'a ConcreteSpec, request: &Spec) -> bool {
        let carets = (request.dependencies.iter()).filter(|it| !it.direct && it.when.is_none());
        let mut virtuals = carets
            .map(|edge| edge.spec.name_or_empty())
            .filter(|name| self.rules.library.is_virtual(name) && !LANGUAGES.contains(name));
        virtuals.all(|name| {
            let mut edges = self.root_set.iter().flat_map(|node| &node.dependencies);
            root.direct_dependency(name).is_some()
                || edges.any(|edge| edge.provides(name) && edge.deptypes.intersects(NOT_BUILD))
        })
    }

    fn check_copies(&self, faults: &mut Faults) {
        let concretizer = self.rules.concretizer;
        let limit = |name: &str, may_repeat| match concretizer.duplicates {
            Duplicates::Full => usize::MAX,
            Duplicates::Minimal if may_repeat => concretizer.max_dupes(name),
            _ => 1,
        };
        for node in &self.nodes {
            let copies = self
                .nodes
                .iter()
                .filter(|other| other.name == node.name)
                .count();
            let is_tool = self.has_tag(node, "build-tools") || self.has_tag(node, "compiler");
            faults.unless(copies <= limit(&node.name, is_tool), node, || {
                format!("is one of {copies} copies")
            });
        }
        for (node, name) in &self.providers {
            let providers = self
                .providers
                .iter()
                .filter(|(_, other)| other == name)
                .count();
            faults.unless(providers <= limit(name, true), node, || {
                format!("is one of {providers} providers of {name}")
            });
        }
    }

    /// A virtual has one version, which its provider and all its dependents must agree on.
    fn check_provider(&self, provider: &'a ConcreteSpec, name: &str, faults: &mut Faults) {
        let Some(mut versions) = self.provided_versions(provider, name) else {
            let is_recorded = |parent: &&ConcreteSpec| {
                !self.is_built(parent) && parent.direct_dependency(name) == Some(provider)
            };
            return faults.unless(self.nodes.iter().any(is_recorded), provider, || {
                format!("does not provide {name}")
            });
        };
        for &parent in self.nodes.iter().filter(|parent| {
            self.is_built(parent) && parent.direct_dependency(name) == Some(provider)
        }) {
            let directives = self
                .recipe(parent)
                .into_iter()
                .flat_map(|recipe| &recipe.dependencies);
            let asking = directives.filter(|directive| {
                directive.spec.name_or_empty() == name
                    && directive.types != DepTypes::TEST
                    && self.holds(parent, &directive.when)
            });
            versions = asking.fold(versions, |versions, directive| {
                versions.intersection(&directive.spec.versions)
            });
        }
        faults.unless(!versions.is_empty(), provider, || {
            format!("has no version of {name} that suits all its dependents")
        });

        let is_requested = |node: &ConcreteSpec| {
            self.answers
                .iter()
                .any(|(request, root)| *root == node && request.name_or_empty() == node.name)
        };
        let could_provide = |node: &'a ConcreteSpec| {
            is_requested(node) && self.provided_versions(node, name).is_some()
        };
        let is_bound = !LANGUAGES.contains(&name) && self.rules.concretizer.max_dupes(name) == 1;
        let displaces_a_root = is_bound
            && !is_requested(provider)
            && self.root_set.iter().any(|node| could_provide(node));
        faults.unless(!displaces_a_root, provider, || {
            format!("provides {name} although a root could")
        });
    }

    fn check_extensions(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        let extendees = self
            .recipe(node)
            .into_iter()
            .flat_map(|recipe| &recipe.extendees);
        for extendee in extendees.filter(|extendee| self.holds(node, &extendee.when)) {
            let name = extendee.spec.name_or_empty();
            let copy_of = |node: &'a ConcreteSpec| {
                self.edges(node)
                    .find(|edge| edge.spec.name == name)
                    .map(|edge| &edge.spec)
            };
            let differs = |other| {
                copy_of(node)
                    .zip(copy_of(other))
                    .is_some_and(|(ours, theirs)| ours != theirs)
            };
            faults.unless(
                !self.edges(node).any(|edge| differs(&edge.spec)),
                node,
                || format!("extends another {name} than its dependencies"),
            );
        }
    }
}

//! A built node has the dependencies that its recipe asks for, and no others.

use std::collections::HashMap;

use spkg_recipe::{Recipe, RuntimeRule};
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Spec};

use super::Faults;
use super::graph::{Graph, LANGUAGES};
use super::truth::Truth;

impl<'a> Graph<'a> {
    pub(super) fn check_edges(&self, node: &'a ConcreteSpec, recipe: &Recipe, faults: &mut Faults) {
        // For each name that is asked for, the types that its edge may have.
        let mut asked: HashMap<&str, DepTypes> = HashMap::new();
        for directive in &recipe.dependencies {
            let (types, truth) = (
                directive.types - DepTypes::TEST,
                self.when(node, &directive.when),
            );
            if types.is_empty() || truth == Truth::No {
                continue;
            }
            *asked.entry(directive.spec.name_or_empty()).or_default() |= types;
            let is_met = truth == Truth::Maybe || self.has_dependency(node, &directive.spec, types);
            faults.unless(is_met, node, || {
                format!(
                    "lacks `{}`, asked for at {}",
                    directive.spec,
                    recipe.place(directive.at)
                )
            });
        }
        for edge in node
            .dependencies
            .iter()
            .filter(|edge| !self.has_tag(&edge.spec, "runtime"))
        {
            let names = || edge.virtuals.iter().chain([&edge.spec.name]);
            let types: DepTypes = names()
                .filter_map(|name| asked.get(name.as_str()).copied())
                .collect();
            let is_needed = types.contains(edge.deptypes)
                && edge
                    .virtuals
                    .iter()
                    .all(|name| asked.contains_key(name.as_str()));
            faults.unless(is_needed, node, || {
                format!(
                    "has a needless {} edge to {}",
                    edge.deptypes, edge.spec.name
                )
            });
        }
        for pair in node.dependencies.windows(2) {
            faults.unless(pair[0].spec.name != pair[1].spec.name, node, || {
                format!("has two edges to {}", pair[0].spec.name)
            });
        }
        self.check_provided_together(node, faults);
        self.check_compilers(node, faults);
    }

    fn has_dependency(&self, node: &'a ConcreteSpec, wanted: &Spec, types: DepTypes) -> bool {
        let name = wanted.name_or_empty();
        let is_virtual = self.rules.library.is_virtual(name);
        let mut edges = node.dependencies.iter().filter(|edge| {
            if is_virtual {
                edge.provides(name)
            } else {
                edge.spec.name == name
            }
        });
        let (Some(edge), None) = (edges.next(), edges.next()) else {
            return false;
        };
        let reach = Vec::from_iter(self.visible_from(node));
        edge.deptypes.contains(types) && self.meets(&edge.spec, wanted, &reach)
    }

    fn check_provided_together(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        for edge in &node.dependencies {
            let groups = self
                .recipe(&edge.spec)
                .into_iter()
                .flat_map(|recipe| &recipe.provided_together);
            for group in groups.filter(|group| self.holds(&edge.spec, &group.when)) {
                let from_elsewhere = |other: &Dependency| {
                    other.spec != edge.spec
                        && group.virtuals.iter().any(|name| other.provides(name))
                };
                let is_split = group.virtuals.iter().any(|name| edge.provides(name))
                    && node.dependencies.iter().any(from_elsewhere);
                faults.unless(!is_split, node, || {
                    format!(
                        "takes only some of {:?} from {}",
                        group.virtuals, edge.spec.name
                    )
                });
            }
        }
    }

    fn check_compilers(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        let pair = node
            .direct_dependency("c")
            .zip(node.direct_dependency("cxx"));
        faults.unless(pair.is_none_or(|(c, cxx)| c == cxx), node, || {
            "has different C and C++ compilers".to_owned()
        });
        if node.compiler().is_some() && self.rules.library.recipe("compiler-wrapper").is_some() {
            for name in ["compiler-wrapper", "libc"] {
                faults.unless(node.direct_dependency(name).is_some(), node, || {
                    format!("is compiled without {name}")
                });
            }
        }
        let compilers = node
            .dependencies
            .iter()
            .filter(|edge| LANGUAGES.iter().any(|language| edge.provides(language)));
        for rule in compilers.flat_map(|edge| self.rules.library.runtime_rules(&edge.spec)) {
            if let RuntimeRule::DependsOn {
                spec, when, types, ..
            } = rule
            {
                let is_met = !node.satisfies(&when) || self.has_dependency(node, &spec, types);
                faults.unless(is_met, node, || format!("lacks the runtime `{spec}`"));
            }
        }
    }
}

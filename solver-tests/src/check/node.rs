//! The rules about one node's version, architecture, conflicts and patches.

use std::collections::BTreeSet;

use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Name, Spec, legacy_compiler_name};

use super::Faults;
use super::graph::{Graph, LANGUAGES, NOT_BUILD};

impl<'a> Graph<'a> {
    pub(super) fn check_locally(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        self.check_architecture(node, faults);
        if !self.is_built(node) {
            return;
        }
        let Some(recipe) = self.recipe(node) else {
            return faults.unless(false, node, || "has no recipe".to_owned());
        };
        let settings = [
            self.rules.packages.get(&node.name),
            Some(&self.rules.packages.all),
        ];
        let buildable = settings
            .iter()
            .flatten()
            .find_map(|settings| settings.buildable.as_ref());
        faults.unless(
            buildable.is_none_or(|buildable| buildable.value),
            node,
            || "is not buildable".to_owned(),
        );
        self.check_version(node, recipe, faults);
        self.check_variants(node, recipe, faults);
        self.check_edges(node, recipe, faults);
        self.check_conflicts(node, recipe, faults);
    }

    fn check_version(&self, node: &ConcreteSpec, recipe: &Recipe, faults: &mut Faults) {
        if let Some(declared) = recipe.version(&node.version) {
            return faults.unless(
                !declared.deprecated || self.rules.allow_deprecated,
                node,
                || "is deprecated".to_owned(),
            );
        }
        let requested = self.answers.iter().flat_map(|(request, _)| request.nodes());
        let required = self
            .rules
            .packages
            .get(&node.name)
            .into_iter()
            .flat_map(|settings| &settings.require);
        let mut naming = requested.chain(required.flat_map(|requirement| &requirement.specs));
        let is_named = naming
            .any(|spec| spec.versions.exact().is_some() && spec.versions.contains(&node.version));
        faults.unless(is_named || recipe.has_tag("runtime"), node, || {
            "is not a declared version".to_owned()
        });
    }

    fn check_architecture(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        let (arch, host) = (&node.arch, self.rules.host);
        let runs_here =
            host.target.can_run(&arch.target) || !self.rules.concretizer.host_compatible;
        faults.unless(arch.platform == host.platform && runs_here, node, || {
            format!("cannot run on {host}")
        });
        for edge in self.edges(node) {
            let other = &edge.spec;
            let is_usable =
                !edge.deptypes.intersects(NOT_BUILD) || arch.target.can_run(&other.arch.target);
            faults.unless(is_usable, node, || {
                format!("has an older target than {}", other.name)
            });
            if self.is_built(node) && LANGUAGES.iter().any(|language| edge.provides(language)) {
                faults.unless(!self.is_built(other), node, || {
                    format!("is compiled by {}, which is not built yet", other.name)
                });
                let is_supported = arch
                    .target
                    .is_supported_by(legacy_compiler_name(&other.name), other.version.as_str());
                faults.unless(is_supported, node, || {
                    format!("has a target that {} cannot build for", other.name)
                });
            }
        }
    }

    fn check_conflicts(&self, node: &'a ConcreteSpec, recipe: &Recipe, faults: &mut Faults) {
        // A conflict that names another package is about any node that is unified with this one.
        let holds = |spec: &Spec| match &spec.name {
            Some(name) if *name != node.name => {
                let near = if self.root_set.contains(node) {
                    self.root_set.clone()
                } else {
                    self.closure([node], NOT_BUILD)
                };
                near.iter()
                    .any(|other| other.name == *name && self.holds(other, spec))
            }
            _ => self.holds(node, spec),
        };
        for conflict in &recipe.conflicts {
            let applies = holds(&conflict.when) && holds(&conflict.spec);
            faults.unless(!applies, node, || {
                format!("breaks the conflict at {}", recipe.place(conflict.at))
            });
        }
    }

    /// Patches are chosen after the solve, where `^` sees the whole link and run closure.
    pub(super) fn check_patches(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        let applies = |spec: &ConcreteSpec, when: &Spec| {
            spec.satisfies_with(when, &|provider, wanted| {
                let recipe = self.rules.library.recipe(&provider.name);
                recipe
                    .iter()
                    .flat_map(|recipe| &recipe.provided)
                    .any(|provided| {
                        provided.spec.intersects(wanted) && provider.satisfies_node(&provided.when)
                    })
            })
        };
        let mut declared: Vec<_> = self
            .recipe(node)
            .into_iter()
            .flat_map(|recipe| &recipe.patches)
            .collect();
        for parent in self.nodes.iter().filter(|parent| {
            parent
                .dependencies_of(DepTypes::ALL)
                .any(|edge| edge.spec == *node)
        }) {
            let directives = self
                .recipe(parent)
                .into_iter()
                .flat_map(|recipe| &recipe.dependencies);
            let ours = directives.filter(|directive| {
                directive.spec.name.as_ref() == Some(&node.name) && applies(parent, &directive.when)
            });
            declared.extend(ours.flat_map(|directive| &directive.patches));
        }
        let expected: BTreeSet<&Name> = declared
            .iter()
            .filter(|patch| applies(node, &patch.when))
            .map(|patch| &patch.sha256)
            .collect();
        let found: BTreeSet<&Name> = node.patches.iter().collect();
        faults.unless(found == expected, node, || {
            format!("has the patches {found:?}, not {expected:?}")
        });
    }
}

//! A recipe's `requires`, and the configuration's `require`, `prefer` and `conflict`.

use spkg_config::{PackageSettings, Policy};
use spkg_spec::{ConcreteSpec, Spec};

use super::Faults;
use super::graph::Graph;

/// Alternatives in order of preference, of which one, or at least one, must hold.
struct Group {
    members: Vec<Spec>,
    is_exclusive: bool,
    place: String,
}

impl<'a> Graph<'a> {
    pub(super) fn check_requirements(&self, node: &'a ConcreteSpec, faults: &mut Faults) {
        for group in self.groups(node) {
            let met = self.met(node, &group);
            // Spack is free to count a `%` that holds as not chosen.
            let is_forced = |at: &&usize| {
                group.members[**at]
                    .dependencies
                    .iter()
                    .all(|edge| !edge.direct)
            };
            let is_met = !met.is_empty()
                && (!group.is_exclusive || met.iter().filter(is_forced).count() <= 1);
            faults.unless(is_met, node, || {
                format!("breaks the requirement at {}", group.place)
            });
        }
    }

    /// The sum, over the node's groups, of the position of the first member that holds.
    pub(super) fn requirement_weight(&self, node: &'a ConcreteSpec) -> usize {
        self.groups(node)
            .iter()
            .filter_map(|group| self.met(node, group).first().copied())
            .sum()
    }

    /// The members that hold, each of which is then imposed.
    pub(super) fn met_requirements(&self, node: &'a ConcreteSpec) -> Vec<Spec> {
        let members = |group: Group| {
            self.met(node, &group)
                .into_iter()
                .map(move |at| group.members[at].clone())
        };
        self.groups(node).into_iter().flat_map(members).collect()
    }

    fn met(&self, node: &'a ConcreteSpec, group: &Group) -> Vec<usize> {
        let reach = Vec::from_iter(self.visible_from(node));
        (0..group.members.len())
            .filter(|at| self.meets(node, &group.members[*at], &reach))
            .collect()
    }

    /// The groups that are active for `node`, as a package and as a provider.
    fn groups(&self, node: &'a ConcreteSpec) -> Vec<Group> {
        let mut groups = Vec::new();
        if let Some(recipe) = self.recipe(node) {
            let active = recipe
                .requirements
                .iter()
                .filter(|requirement| self.holds(node, &requirement.when));
            groups.extend(active.map(|requirement| Group {
                members: requirement.specs.clone(),
                is_exclusive: requirement.policy == spkg_recipe::Policy::OneOf,
                place: recipe.place(requirement.at).to_string(),
            }));
        }
        let packages = self.rules.packages;
        for kind in [Kind::Require, Kind::Prefer, Kind::Conflict] {
            match packages
                .get(&node.name)
                .filter(|settings| !kind.entries(settings).is_empty())
            {
                Some(own) => groups.extend(self.configured(node, own, kind, &|_| true)),
                None => groups.extend(self.configured(node, &packages.all, kind, &|spec| {
                    self.could_apply(node, spec)
                })),
            }
            let virtuals = self
                .providers
                .iter()
                .filter(|(provider, _)| *provider == node);
            for settings in virtuals.filter_map(|(_, name)| packages.get(name)) {
                groups.extend(self.configured(node, settings, kind, &|_| true));
            }
        }
        groups
    }

    fn configured(
        &self,
        node: &'a ConcreteSpec,
        settings: &PackageSettings,
        kind: Kind,
        applies: &dyn Fn(&Spec) -> bool,
    ) -> Vec<Group> {
        let entries = kind.entries(settings).iter();
        let active = entries.filter(|entry| {
            entry
                .when
                .as_ref()
                .is_none_or(|when| self.holds(node, when))
        });
        let groups = active.filter_map(|entry| {
            let mut members: Vec<Spec> = entry
                .specs
                .iter()
                .filter(|spec| applies(spec))
                .cloned()
                .collect();
            // A preference may give way to anything, and a conflict may not hold beside it.
            members.extend((kind != Kind::Require).then(Spec::default));
            let is_exclusive =
                kind == Kind::Conflict || (kind == Kind::Require && entry.policy == Policy::OneOf);
            (!members.is_empty()).then(|| Group {
                members,
                is_exclusive,
                place: entry.origin.to_string(),
            })
        });
        groups.collect()
    }

    /// What is said of `all` skips packages that lack the variant, and `%` skips the toolchain itself.
    fn could_apply(&self, node: &ConcreteSpec, spec: &Spec) -> bool {
        let is_toolchain = self.has_tag(node, "runtime") || self.has_tag(node, "compiler");
        let is_declared = |name: &str| {
            self.recipe(node)
                .is_some_and(|recipe| !recipe.variant_definitions(name).is_empty())
        };
        (spec.dependencies.is_empty() || !is_toolchain)
            && spec
                .variants
                .iter()
                .all(|variant| is_declared(&variant.name))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Require,
    Prefer,
    Conflict,
}

impl Kind {
    fn entries(self, settings: &PackageSettings) -> &[spkg_config::Requirement] {
        match self {
            Self::Require => &settings.require,
            Self::Prefer => &settings.prefer,
            Self::Conflict => &settings.conflict,
        }
    }
}

//! Words for a `^` dependency that the graph cannot hold.

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{Name, Spec};

use super::reasons::Wording;
use super::{Reason, about, some_of};
use crate::encode::Fact;

type Way<'a> = (&'a Recipe, &'a Dependency);

impl<'a> Wording<'_, 'a> {
    /// Why `^name` is not in the graph of a request. `ways` are the directives that lead its way.
    pub(super) fn needed(&self, request: usize, name: &str, ways: &[Way<'a>]) -> Vec<Reason> {
        let root = self.requests[request].name_or_empty();
        if let Some((rival, provided)) = self.rival_of(name) {
            let (first, second) = (name.min(rival), name.max(rival));
            return vec![Reason::new(format!(
                "{first} and {second} would both provide {provided}, and a graph has one provider of it"
            ))];
        }
        if !self.is_out_of_reach(name, ways) {
            // A line that leads to it says as much.
            let text = format!(
                "{root} must depend on {name}, directly or through what it links to or runs"
            );
            return Vec::from_iter((!self.is_depended_on(name)).then(|| Reason::new(text)));
        }
        let mut shut = self.shut_by_request(name, ways);
        let has_obstacle = self.facts.iter().any(|it| self.is_obstacle(it, name, ways));
        if shut.is_empty() && has_obstacle {
            let is_conditional = |way: &Way<'a>| !way.1.when.is_empty();
            shut.extend(self.straight(name, ways).filter(is_conditional));
        }
        let last = Reason::new(if !shut.is_empty() || has_obstacle {
            format!(
                "{root} cannot depend on {name} any other way, directly or through what it links to or runs"
            )
        } else if self.helps_build(name) {
            format!(
                "{name} only helps to build dependencies of {root}, where `^` does not reach; \
                 `packages:{name}:require` does"
            )
        } else {
            format!("{root} cannot depend on {name}, directly or through what it links to or runs")
        });
        let cases = shut
            .iter()
            .map(|(recipe, it)| about(&recipe.name, &it.when));
        let mut cases: Vec<_> = cases.collect();
        cases.dedup();
        let only = shut.first().map(|(recipe, it)| {
            let text = match &cases[..] {
                [only] => format!("only {only} needs {}", it.spec.name_or_empty()),
                _ => format!("only {} need {}", some_of(&cases), it.spec.name_or_empty()),
            };
            Reason::at(text, recipe.place(it.at))
        });
        only.into_iter().chain([last]).collect()
    }

    /// Keeps, of the proof that a `^` dependency cannot be reached, what stands in the straight way.
    /// The rest shows that no detour leads there either, which one line can say.
    pub(super) fn leave_out_detours(&self, groups: &mut Vec<Vec<&Fact<'a>>>) {
        let missing = self.facts.iter().filter_map(|fact| match fact {
            Fact::Needed { name, ways, .. } => Some((*name, &ways[..])),
            _ => None,
        });
        let is_summed_up =
            |(name, ways)| self.rival_of(name).is_some() || self.is_out_of_reach(name, ways);
        if missing.clone().next().is_none() || !missing.clone().all(is_summed_up) {
            return;
        }
        groups.retain_mut(|group| {
            group.retain(|fact| {
                matches!(
                    fact,
                    Fact::Request(_) | Fact::Needed { .. } | Fact::RootProvides(..)
                ) || (missing.clone()).any(|(name, ways)| self.is_obstacle(fact, name, ways))
            });
            !group.is_empty()
        });
    }

    /// Whether the facts show that no way leads to `name`. Otherwise they show that it cannot be as
    /// it was asked for, or cannot be there along with another `^` dependency.
    fn is_out_of_reach(&self, name: &str, ways: &[Way<'a>]) -> bool {
        let is_another =
            |fact: &&Fact<'_>| matches!(fact, Fact::Needed { name: it, .. } if *it != name);
        let is_shut = !self.shut_by_request(name, ways).is_empty() && !self.is_depended_on(name);
        !self.facts.iter().any(is_another) && (is_shut || !self.is_asked_in_particular(name))
    }

    fn is_depended_on(&self, name: &str) -> bool {
        let names_it = |fact: &&Fact<'_>| matches!(fact, Fact::Dependency(_, it) if it.spec.name_or_empty() == name);
        self.facts.iter().any(names_it)
    }

    /// Whether the fact restricts `name` itself, a virtual that it provides, or the condition of a
    /// directive that would bring it in.
    fn is_obstacle(&self, fact: &Fact<'_>, name: &str, ways: &[Way<'a>]) -> bool {
        let guards = |package: &str, spec: &Spec| {
            let shares_a_subject = |when: &Spec| {
                (!when.versions.is_any() && !spec.versions.is_any())
                    || (when.variants.iter()).any(|it| spec.variants.get(&it.name).is_some())
            };
            let mut straight = self.straight(name, ways);
            package == name
                || straight.any(|(recipe, it)| recipe.name == package && shares_a_subject(&it.when))
        };
        match *fact {
            Fact::Rule(subject, rule) => {
                self.stands_for(subject, name) || rule.members.iter().any(|it| guards(subject, it))
            }
            Fact::Conflict(recipe, it) => {
                guards(&recipe.name, &it.spec) || guards(&recipe.name, &it.when)
            }
            Fact::Dependency(recipe, it) => {
                recipe.name == name
                    || (it.spec.name_or_empty() != name
                        && guards(it.spec.name_or_empty(), &it.spec))
            }
            Fact::Variant {
                recipe,
                definitions,
                ..
            } => {
                let is_condition = |(by, it): Way<'a>| {
                    by.name == recipe.name && it.when.variants.get(&definitions[0].name).is_some()
                };
                recipe.name == name || self.straight(name, ways).any(is_condition)
            }
            Fact::Unbuildable { name: package, .. } => package == name,
            Fact::Provides(recipe, _) => recipe.name == name,
            _ => false,
        }
    }

    /// Whether `needed` is the package `name`, or a virtual that it may provide.
    fn stands_for(&self, needed: &str, name: &str) -> bool {
        needed == name
            || self
                .problem
                .recipes
                .providers(needed)
                .iter()
                .any(|it| it == name)
    }

    /// Those of `ways` that would bring in `name` at once.
    fn straight(&self, name: &str, ways: &[Way<'a>]) -> impl Iterator<Item = Way<'a>> {
        let all = ways.iter().copied();
        all.filter(move |(_, it)| self.stands_for(it.spec.name_or_empty(), name))
    }

    /// Whether the refusal rests on a version, a variant or the like that is asked of `name`.
    fn is_asked_in_particular(&self, name: &str) -> bool {
        let mut parts = self.facts.iter().filter_map(|fact| fact.request_part());
        parts.any(|it| it.spec.name_or_empty() == name && !it.spec.is_unconstrained())
    }

    fn helps_build(&self, name: &str) -> bool {
        self.facts.iter().any(
            |fact| matches!(fact, Fact::Needed { name: it, helps_build: true, .. } if *it == name),
        )
    }

    /// The directives that would bring in `name` at once, but for what the request says.
    fn shut_by_request(&self, name: &str, ways: &[Way<'a>]) -> Vec<Way<'a>> {
        let is_shut = |recipe: &Recipe, when: &Spec| {
            let mut asked = self.facts.iter().filter_map(|fact| fact.request_part());
            asked.any(|it| it.spec.name_or_empty() == recipe.name && !it.spec.intersects_node(when))
        };
        let shut = |(recipe, it): &Way<'a>| is_shut(recipe, &it.when);
        self.straight(name, ways).filter(shut).collect()
    }

    /// Another missing `^` dependency that could only come in as the same virtual, and that virtual.
    fn rival_of(&self, name: &str) -> Option<(&'a str, Name)> {
        let own = self.recipe(name)?;
        self.facts.iter().find_map(|fact| {
            let Fact::Needed {
                name: other, ways, ..
            } = fact
            else {
                return None;
            };
            let mut needed = ways.iter().filter_map(|(_, it)| it.spec.name.as_ref());
            let shared = needed.find(|&needed| {
                own.provided
                    .iter()
                    .any(|it| it.spec.name.as_ref() == Some(needed))
                    && self
                        .problem
                        .recipes
                        .providers(needed)
                        .contains(&(*other).into())
            })?;
            (*other != name).then(|| (*other, shared.clone()))
        })
    }
}

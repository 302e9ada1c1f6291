//! Words for a `^` dependency that the graph cannot hold.

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{Name, Spec};

use super::reasons::Wording;
use super::{Reason, about};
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
        // Then it is in the graph, and the other lines say why not as it was asked for.
        let names_it = |fact: &&Fact<'_>| matches!(fact, Fact::Dependency(_, it) if it.spec.name_or_empty() == name);
        if self.facts.iter().any(names_it) && self.is_asked_in_particular(name) {
            return Vec::new();
        }
        let shut = self.shut_by_request(name, ways);
        let otherwise = if shut.is_empty() {
            ""
        } else {
            " any other way"
        };
        let only = |(recipe, it): &Way<'a>| {
            let text = format!("only {} needs {}", about(&recipe.name, &it.when), it.spec);
            Reason::at(text, recipe.place(it.at))
        };
        let last = Reason::new(if shut.is_empty() && self.helps_build(name) {
            format!(
                "{name} only helps to build dependencies of {root}, where `^` does not reach; \
                 `packages:{name}:require` does"
            )
        } else {
            format!(
                "{root} cannot depend on {name}{otherwise}, directly or through what it links to or runs"
            )
        });
        shut.iter().take(2).map(only).chain([last]).collect()
    }

    /// Whether the refusal rests on a version, a variant or the like that is asked of `name`.
    pub(super) fn is_asked_in_particular(&self, name: &str) -> bool {
        let mut parts = self.facts.iter().filter_map(|fact| fact.request_part());
        parts.any(|it| it.spec.name_or_empty() == name && !it.spec.is_unconstrained())
    }

    fn helps_build(&self, name: &str) -> bool {
        self.facts.iter().any(
            |fact| matches!(fact, Fact::Needed { name: it, helps_build: true, .. } if *it == name),
        )
    }

    /// The directives that would bring in `name` at once, but for what the request says.
    pub(super) fn shut_by_request(&self, name: &str, ways: &[Way<'a>]) -> Vec<Way<'a>> {
        let is_shut = |recipe: &Recipe, when: &Spec| {
            let mut asked = self.facts.iter().filter_map(|fact| fact.request_part());
            asked.any(|it| it.spec.name_or_empty() == recipe.name && !it.spec.intersects_node(when))
        };
        let leads_straight = |it: &Dependency| {
            let needed = it.spec.name_or_empty();
            needed == name
                || self
                    .problem
                    .recipes
                    .providers(needed)
                    .contains(&name.into())
        };
        let shut = |(recipe, it): &Way<'a>| leads_straight(it) && is_shut(recipe, &it.when);
        ways.iter().copied().filter(shut).collect()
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

//! The directives and settings on which a proof rests.
//!
//! A condition such as `^x`, and the rule of one copy, rest on an edge's being there. The clauses
//! know that edge only by its own condition, so the directive that makes it is looked up here.

use spkg_recipe::{Dependency, Recipe};
use spkg_spec::Spec;

use crate::Problem;
use crate::encode::{Fact, Rule};

/// The file and line of everything that `facts` rest on.
pub(super) fn of(problem: &Problem<'_>, facts: &[&Fact<'_>]) -> Vec<String> {
    let mut sources = Vec::new();
    for &fact in facts {
        match *fact {
            Fact::Dependency(recipe, it) => sources.push(recipe.place(it.at).to_string()),
            Fact::Conflict(recipe, it) => sources.push(recipe.place(it.at).to_string()),
            Fact::Runtime { at, .. } => sources.extend(at.map(ToString::to_string)),
            Fact::Rule(_, rule) => sources.extend(of_rule(rule)),
            Fact::Unbuildable { origin, .. } => sources.push(origin.to_string()),
            Fact::Variant {
                recipe,
                definitions,
                ..
            } => sources.extend(definitions.iter().map(|it| recipe.place(it.at).to_string())),
            Fact::Provides(recipe, name) => {
                let own = (recipe.provided.iter()).filter(|it| it.spec.name_or_empty() == name);
                sources.extend(own.map(|it| recipe.place(it.at).to_string()));
            }
            Fact::OneCopy { parent, child, .. } => sources.extend(of_edge(problem, parent, child)),
            Fact::Edges(_, ref edges) => {
                sources.extend(
                    edges
                        .iter()
                        .flat_map(|(parent, child)| of_edge(problem, parent, child)),
                );
            }
            _ => {}
        }
        for (recipe, name) in named_by_conditions(fact) {
            let edges = directives_for(problem, recipe, name);
            sources.extend(edges.iter().map(|it| recipe.place(it.at).to_string()));
        }
    }
    sources.sort_unstable();
    sources.dedup();
    sources
}

fn of_edge(problem: &Problem<'_>, parent: &str, child: &str) -> Vec<String> {
    let Ok(Some(recipe)) = problem.recipes.recipe(parent, None) else {
        return Vec::new();
    };
    let directives = directives_for(problem, &recipe, child);
    directives
        .iter()
        .map(|it| recipe.place(it.at).to_string())
        .collect()
}

/// Where a rule was written. One from the command line has no line.
pub(super) fn of_rule(rule: &Rule) -> Option<String> {
    rule.at.as_ref().map(|at| match at.line {
        0 => at.file.display().to_string(),
        _ => at.to_string(),
    })
}

/// The dependencies that conditions in `facts` take for granted, where it is plain which they are.
pub(super) fn implied_dependencies<'a>(
    problem: &Problem<'_>,
    facts: &[&Fact<'a>],
) -> Vec<Fact<'a>> {
    let mut implied = Vec::new();
    for (recipe, name) in facts.iter().flat_map(|fact| named_by_conditions(fact)) {
        let [directive] = directives_for(problem, recipe, name)[..] else {
            continue;
        };
        let is_stated = |fact: &Fact<'_>| match fact {
            Fact::Dependency(by, it) => {
                by.name == recipe.name && it.spec.name == directive.spec.name
            }
            _ => false,
        };
        if !facts.iter().copied().chain(&implied).any(is_stated) {
            implied.push(Fact::Dependency(recipe, directive));
        }
    }
    implied
}

/// Each package that a condition of the fact names with `^`, after the recipe that holds it.
fn named_by_conditions<'a>(fact: &Fact<'a>) -> Vec<(&'a Recipe, &'a str)> {
    let (recipe, conditions): (_, Vec<&Spec>) = match *fact {
        Fact::Dependency(recipe, it) => (recipe, vec![&it.when]),
        Fact::Conflict(recipe, it) => (recipe, vec![&it.when, &it.spec]),
        _ => return Vec::new(),
    };
    let edges = conditions.into_iter().flat_map(|it| &it.dependencies);
    let carets = edges.filter(|edge| !edge.direct);
    carets.map(|it| (recipe, it.spec.name_or_empty())).collect()
}

/// The directives that may give the recipe an edge to `name`. One that always does is enough.
fn directives_for<'a>(
    problem: &Problem<'_>,
    recipe: &'a Recipe,
    name: &str,
) -> Vec<&'a Dependency> {
    let leads_there = |it: &&Dependency| {
        let needed = it.spec.name_or_empty();
        needed == name
            || problem
                .recipes
                .providers(needed)
                .iter()
                .any(|it| it == name)
    };
    let all: Vec<_> = recipe.dependencies.iter().filter(leads_there).collect();
    let has_every_type = |one: &Dependency| all.iter().all(|it| one.types.contains(it.types));
    let always = |it: &&&Dependency| {
        it.when.is_empty() && it.spec.name_or_empty() == name && has_every_type(it)
    };
    match all.iter().find(always) {
        Some(&enough) => vec![enough],
        None => all,
    }
}

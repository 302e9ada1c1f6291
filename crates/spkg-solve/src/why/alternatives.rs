//! What a node is not, and what stands in the way. Each answer comes from a solve that insists.

use spkg_recipe::{Recipe, TRUE, VariantKind};
use spkg_spec::{
    ConcreteSpec, DepTypes, Order, Spec, Variant, VariantValue, Version, VersionList, traverse,
};

use crate::explain::label;
use crate::solution::Mode;
use crate::{Criterion, Error, Problem, Reason, Scope, Solution};

/// Something that a node could be expected to be.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub spec: Spec,
    /// What singles it out, such as "the newest release".
    pub title: Option<&'static str>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// These facts rule it out.
    Impossible(Vec<Reason>),
    /// There is such a graph, and it loses on this criterion first.
    Worse {
        criterion: Criterion,
        scope: Scope,
        best: u64,
        instead: u64,
        /// How its other nodes differ from the best graph's.
        changes: Vec<String>,
    },
    /// Nothing speaks against it: it ties, or the graph was locked when it did not.
    Open,
}

pub(super) fn of(
    problem: &Problem<'_>,
    requests: &[Spec],
    node: &ConcreteSpec,
    subject: &Spec,
) -> Result<Vec<Alternative>, Error> {
    let candidates = if !subject.is_unconstrained() {
        Vec::from_iter((!node.satisfies(subject)).then(|| (subject.clone(), None)))
    } else {
        let recipe = problem.recipes.recipe(&node.name, Some(&node.namespace))?;
        recipe.map_or_else(Vec::new, |recipe| expected(&recipe, node))
    };
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let best = problem.solve(requests)?;
    let judge = |(spec, title): (Spec, _)| {
        let verdict = verdict(problem, requests, &best, &spec)?;
        Ok(Alternative {
            spec,
            title,
            verdict,
        })
    };
    candidates.into_iter().map(judge).collect()
}

/// The newest release and each default, where the node has something else.
fn expected(recipe: &Recipe, node: &ConcreteSpec) -> Vec<(Spec, Option<&'static str>)> {
    let named = || Spec::named(node.name.clone());
    let is_release = |it: &&Version| !it.is_develop() && !it.is_prerelease();
    let current = recipe.versions.iter().filter(|it| !it.deprecated);
    let newest = current.map(|it| &it.version).filter(is_release).max();
    let mut found = Vec::new();
    if let Some(newest) = newest.filter(|it| **it > node.version) {
        let versions = VersionList::exactly(newest.clone());
        found.push((
            Spec {
                versions,
                ..named()
            },
            Some("the newest release"),
        ));
    }
    for own in node.variants.iter().filter(|_| !node.is_external()) {
        let mut definitions = recipe.variant_definitions(&own.name).iter();
        let Some(definition) = definitions.rfind(|it| node.satisfies(&it.when)) else {
            continue;
        };
        let default = match (definition.kind, definition.default.as_slice()) {
            (_, []) => continue,
            (VariantKind::Bool, [value]) => VariantValue::Bool(value == TRUE),
            (VariantKind::Single, [value]) => VariantValue::Single(value.clone()),
            (_, values) => VariantValue::exactly(values.iter().cloned()),
        };
        if default.values() != own.value.values() {
            let mut spec = named();
            spec.variants
                .insert(Variant::new(own.name.clone(), default));
            found.push((spec, Some("the default")));
        }
    }
    found
}

fn verdict(
    problem: &Problem<'_>,
    requests: &[Spec],
    best: &Solution,
    pin: &Spec,
) -> Result<Verdict, Error> {
    let pins = [problem.pins, std::slice::from_ref(pin)].concat();
    let insisting = Problem {
        pins: &pins,
        ..*problem
    };
    let other = match insisting.solve_as(requests, Mode::Reasons) {
        Err(Error::Refused(refusal)) => return Ok(Verdict::Impossible(refusal.reasons)),
        result => result?,
    };
    let mut pairs = best.costs.all().zip(other.costs.all());
    Ok(match pairs.find(|(ours, theirs)| ours != theirs) {
        Some(((criterion, scope, cost), (.., instead))) if instead > cost => Verdict::Worse {
            criterion,
            scope,
            best: cost,
            instead,
            changes: changes(&best.roots, &other.roots, pin),
        },
        _ => Verdict::Open,
    })
}

/// The packages that come, go or change between two graphs. What `pin` asks is no news.
fn changes(before: &[ConcreteSpec], after: &[ConcreteSpec], pin: &Spec) -> Vec<String> {
    let [before, after] = [before, after].map(|it| traverse(it, Order::Pre, DepTypes::ALL));
    let namesake = |nodes: &[&ConcreteSpec], node: &ConcreteSpec| {
        let same = nodes.iter().filter(|it| it.name == node.name);
        same.max_by_key(|it| it.version == node.version)
            .map(|it| (*it).clone())
    };
    let mut changes = Vec::new();
    for node in &after {
        let Some(old) = namesake(&before, node) else {
            changes.push(format!("add {}", label(node)));
            continue;
        };
        let mut new = Spec::named(node.name.clone());
        if old.version != node.version {
            new.versions = VersionList::exactly(node.version.clone());
        }
        new.variants = node.variants.clone();
        new.variants
            .retain(|it| old.variants.get(&it.name).is_some_and(|then| then != it));
        new.variants.retain(|it| !crate::is_automatic(&it.name));
        if pin.name == new.name {
            crate::explain::hints::remove(&mut new, pin);
        }
        if !new.is_unconstrained() {
            changes.push(format!("take {new}").replacen("@=", "@", 1));
        }
    }
    changes.sort_by_key(|change| !change.starts_with("take"));
    let gone = before.iter().filter(|it| namesake(&after, it).is_none());
    changes.extend(gone.map(|it| format!("drop {}", it.name)));
    changes
}

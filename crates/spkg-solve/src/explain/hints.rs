//! Ways out of a refusal, each proved by solving it.

use std::iter::once_with;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use spkg_recipe::{TRUE, VariantKind};
use spkg_spec::{
    ConcreteSpec, DepTypes, Order, Spec, Variant, VariantValue, VersionList, traverse,
};

use super::{solvable, some_of};
use crate::Problem;
use crate::encode::{Fact, RequestPart, VariantLimit};
use crate::solution::Mode;

const MOST_HINTS: usize = 2;
/// Each attempt is a whole solve.
const MOST_ATTEMPTS: usize = 4;
/// For all attempts together: a refusal does not wait for advice that is hard to find.
const MOST_SEARCHES: usize = 600;

pub(super) fn checked(
    problem: &Problem<'_>,
    requests: &[Spec],
    involved: &[usize],
    facts: &[&Fact<'_>],
) -> Vec<String> {
    let searches = AtomicUsize::new(0);
    let problem = &Problem {
        stop: &|| (problem.stop)() || searches.fetch_add(1, Relaxed) >= MOST_SEARCHES,
        ..*problem
    };
    let mut parts: Vec<_> = facts
        .iter()
        .filter_map(|fact| fact.request_part())
        .collect();
    // A `^` that nothing leads to is at fault as a whole.
    for fact in facts {
        if let Fact::Needed { request, name, .. } = fact {
            let mut edges = requests[*request].dependencies.iter();
            let edge = edges.position(|it| {
                !it.direct
                    && (it.spec.name_or_empty() == *name || it.virtuals.iter().any(|it| it == name))
            });
            parts.extend(edge.map(|edge| RequestPart {
                request: *request,
                edge: Some(edge),
                spec: &WHOLE,
            }));
        }
    }
    parts.retain(|part| part.edge.is_some() || !part.spec.is_unconstrained());
    let mut proved = Vec::new();
    let relaxations = parts
        .iter()
        .take(MOST_ATTEMPTS)
        .map(|part| relaxed(problem, requests, part, &mut proved));
    // Lazy, since each is a solve.
    let attempts = once_with(|| super::gpu_targets::hint(problem, requests, facts))
        .chain(once_with(|| apart(problem, requests, involved)))
        .chain(facts.iter().map(|fact| unstuck(problem, requests, fact)))
        .chain(once_with(|| {
            let may_help = facts.iter().any(|fact| meets_deprecation(problem, fact));
            may_help.then(|| with_deprecated(problem, requests))?
        }))
        .chain(relaxations);
    let mut hints = Vec::new();
    for hint in attempts.flatten() {
        if !hints.contains(&hint) {
            hints.push(hint);
        }
        if hints.len() == MOST_HINTS {
            break;
        }
    }
    hints
}

/// Whether the fact could come out otherwise with deprecated versions allowed.
fn meets_deprecation(problem: &Problem<'_>, fact: &Fact<'_>) -> bool {
    let names = match fact {
        Fact::Request(part) => [part.spec.name_or_empty(); 2],
        Fact::Dependency(recipe, it) => [&recipe.name, it.spec.name_or_empty()],
        Fact::Provides(recipe, _) => [recipe.name.as_str(); 2],
        Fact::Rule(name, _) | Fact::Needed { name, .. } => [*name; 2],
        _ => return false,
    };
    let mut recipes = names
        .iter()
        .filter_map(|name| problem.recipes.recipe(name, None).ok()?);
    recipes.any(|recipe| recipe.versions.iter().any(|it| it.deprecated))
}

/// The request with a sticky switch thrown.
fn unstuck(problem: &Problem<'_>, requests: &[Spec], fact: &Fact<'_>) -> Option<String> {
    let (
        Fact::Variant {
            recipe,
            definitions: [.., last],
            limit: VariantLimit::Sticky,
        },
        [request],
    ) = (fact, requests)
    else {
        return None;
    };
    let thrown =
        (last.kind == VariantKind::Bool).then(|| VariantValue::Bool(last.default != [TRUE]))?;
    let mut setting = Spec::named(recipe.name.clone());
    setting
        .variants
        .insert(Variant::new(last.name.clone(), thrown));
    if setting.name != request.name {
        setting = format!("^{setting}").parse().ok()?;
    }
    solvable(problem, request.constrained(&setting).ok()?)
}

/// Stands for a whole `^` dependency.
static WHOLE: std::sync::LazyLock<Spec> = std::sync::LazyLock::new(Spec::default);

fn node_of<'s>(request: &'s mut Spec, part: &RequestPart<'_>) -> &'s mut Spec {
    match part.edge {
        Some(edge) => &mut request.dependencies[edge].spec,
        None => request,
    }
}

/// The request without `part`, or with what the solver would choose in its place.
///
/// `proved` gathers requests that an earlier attempt has found a graph for along the way.
fn relaxed(
    problem: &Problem<'_>,
    requests: &[Spec],
    part: &RequestPart<'_>,
    proved: &mut Vec<Vec<Spec>>,
) -> Option<String> {
    let mut changed = requests.to_vec();
    let request = &mut changed[part.request];
    match part.edge {
        Some(edge) if part.spec.is_unconstrained() => drop(request.dependencies.remove(edge)),
        _ => remove(node_of(request, part), part.spec),
    }
    let mut request = changed[part.request].clone();
    // The graph matters only if it has to fill in for the part.
    if part.spec.is_unconstrained() {
        if !proved.contains(&changed) {
            problem.solve_as(&changed, Mode::Any).ok()?;
        }
    } else {
        let solution = problem.solve_as(&changed, Mode::Silent).ok()?;
        let root = &solution.roots[part.request];
        // A `^` that is only a name sets nothing, so the same graph does without it.
        let is_bare = |&edge: &usize| {
            let edge = &request.dependencies[edge];
            !edge.direct && edge.spec.is_unconstrained()
        };
        if let Some(edge) = part.edge.filter(is_bare) {
            changed[part.request].dependencies.remove(edge);
            proved.push(changed);
        }
        let mut filled = request.clone();
        let node = node_of(&mut filled, part);
        if let Some(chosen) = root
            .find(node.name_or_empty())
            .filter(|it| Some(&it.name) == node.name.as_ref())
        {
            fill(node, part.spec, chosen);
        }
        // The graph that was just found must be an answer to the very words suggested.
        if root.satisfies(&filled) {
            request = filled;
        }
    }
    Some(match requests {
        [_] => format!("try `{request}`"),
        _ => format!("try `{request}` in place of `{}`", requests[part.request]),
    })
}

/// Takes from `node` each attribute that `part` speaks of.
pub(crate) fn remove(node: &mut Spec, part: &Spec) {
    if !part.versions.is_any() {
        node.versions = VersionList::any();
    }
    if !part.flags.is_empty() {
        node.flags = Default::default();
    }
    node.namespace.take_if(|_| part.namespace.is_some());
    node.hash.take_if(|_| part.hash.is_some());
    node.arch.platform.take_if(|_| part.arch.platform.is_some());
    node.arch.os.take_if(|_| part.arch.os.is_some());
    node.arch.target.take_if(|_| part.arch.target.is_some());
    node.variants
        .retain(|setting| part.variants.get(&setting.name).is_none());
    node.dependencies.retain(|edge| {
        !part
            .dependencies
            .iter()
            .any(|it| (&it.spec, &it.virtuals) == (&edge.spec, &edge.virtuals))
    });
}

fn fill(node: &mut Spec, part: &Spec, chosen: &ConcreteSpec) {
    if !part.versions.is_any() {
        node.versions = chosen.version.as_str().parse().unwrap_or_default();
    }
    for setting in part
        .variants
        .iter()
        .filter(|it| it.value.as_bool().is_some())
    {
        chosen
            .variants
            .get(&setting.name)
            .map(|own| node.variants.insert(own.clone()));
    }
}

fn apart(problem: &Problem<'_>, requests: &[Spec], involved: &[usize]) -> Option<String> {
    let alone = |&at: &usize| problem.solve_as(&requests[at..=at], Mode::Any).is_ok();
    let helps = (2..=MOST_ATTEMPTS).contains(&involved.len()) && involved.iter().all(alone);
    helps.then(|| {
        "each solves alone; `concretizer:unify: when_possible` lets them differ".to_owned()
    })
}

pub(crate) fn with_deprecated(problem: &Problem<'_>, requests: &[Spec]) -> Option<String> {
    let lenient = Some(Problem {
        allow_deprecated: true,
        ..*problem
    })
    .filter(|_| !problem.allow_deprecated)?;
    let roots = lenient.solve_as(requests, Mode::Silent).ok()?.roots;
    let mut nodes = traverse(&roots, Order::Pre, DepTypes::ALL);
    nodes.retain(|node| !node.is_external() && problem.is_deprecated(node));
    let used = some_of(
        nodes
            .iter()
            .map(|node| format!("{}@{}", node.name, node.version)),
    );
    Some(format!("`--deprecated` solves it, with {used}"))
}

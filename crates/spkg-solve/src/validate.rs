//! Requests and recipes that name something which does not exist.

use spkg_recipe::{Generation, Recipe, Validator, VariantDefinition, VariantKind};
use spkg_spec::{
    ConcreteSpec, DepTypes, Name, Spec, Target, Variant, Version, VersionList, near_match,
};

use crate::encode::{allows, is_automatic, listed};
use crate::explain::{hints, solvable};
use crate::solution::Mode;
use crate::{Error, Problem, Reason, Refusal, some_of};

/// What is wrong, and perhaps what to do about it.
struct Fault(Reason, Option<String>);

/// A version that is not to be had, and those to try in its place.
struct Unavailable {
    reason: Reason,
    is_deprecated: bool,
    nearest: Vec<Version>,
}

fn did_you_mean(word: Option<impl std::fmt::Display>) -> Option<String> {
    word.map(|word| format!("did you mean `{word}`?"))
}

pub(crate) fn request(problem: &Problem<'_>, request: &Spec, mode: Mode) -> Result<(), Error> {
    for node in request.nodes() {
        let (reason, hints) = if let Some(Fault(reason, hint)) = fault(problem, node)? {
            (reason, Vec::from_iter(hint))
        } else if let Some(version) = version_fault(problem, node)? {
            let hints = match mode {
                Mode::Explained => version_hints(problem, request, node, &version),
                _ => Vec::new(),
            };
            (version.reason, hints)
        } else {
            continue;
        };
        let reasons = vec![reason];
        return Err(Refusal {
            reasons,
            hints,
            ..Refusal::of([request])
        }
        .into());
    }
    Ok(())
}

fn version_hints(
    problem: &Problem<'_>,
    request: &Spec,
    node: &Spec,
    fault: &Unavailable,
) -> Vec<String> {
    let instead = fault.nearest.iter().rev().find_map(|version| {
        let mut changed = request.clone();
        replace_versions(&mut changed, node, &version.as_str().parse().ok()?);
        solvable(problem, changed)
    });
    let other = if fault.is_deprecated {
        hints::with_deprecated(problem, std::slice::from_ref(request))
    } else {
        Some(format!(
            "`spkg versions {}` lists all",
            node.name_or_empty()
        ))
    };
    let nearest = || {
        let list: Vec<_> = fault.nearest.iter().map(Version::as_str).collect();
        let list = list.join(" or ");
        (!fault.is_deprecated && !list.is_empty()).then(|| format!("did you mean {list}?"))
    };
    let instead = instead.or_else(nearest);
    instead.into_iter().chain(other).collect()
}

fn replace_versions(spec: &mut Spec, node: &Spec, versions: &VersionList) {
    if (&spec.name, &spec.versions) == (&node.name, &node.versions) {
        spec.versions = versions.clone();
    }
    for edge in &mut spec.dependencies {
        replace_versions(&mut edge.spec, node, versions);
    }
}

fn fault(problem: &Problem<'_>, node: &Spec) -> Result<Option<Fault>, Error> {
    let recipes = problem.recipes;
    let Some(name) = &node.name else {
        return Ok(Some(Fault(Reason::new("it names no package"), None)));
    };
    if let Some(unknown) = node
        .dependencies
        .iter()
        .flat_map(|it| &it.virtuals)
        .find(|it| !recipes.is_virtual(it))
    {
        let virtuals = recipes
            .names()
            .into_iter()
            .filter(|it| recipes.is_virtual(it));
        let reason = Reason::new(format!("`{unknown}` is not a virtual package"));
        return Ok(Some(Fault(
            reason,
            did_you_mean(near_match(unknown, virtuals)),
        )));
    }
    if let Some(unknown) = node
        .arch
        .target
        .iter()
        .flat_map(|it| it.named_targets())
        .find(|it| !it.is_known())
    {
        let known = Target::known();
        let hint = did_you_mean(near_match(unknown.name(), known.iter().map(Target::name)));
        return Ok(Some(Fault(
            Reason::new(format!("there is no target `{unknown}`")),
            hint,
        )));
    }
    if recipes.is_virtual(name) {
        return Ok(None);
    }
    let Some(recipe) = recipes.recipe(name, node.namespace.as_deref())? else {
        let place = node
            .namespace
            .as_ref()
            .map(|it| format!(" in the repository `{it}`"))
            .unwrap_or_default();
        let reason = Reason::new(format!("there is no package `{name}`{place}"));
        let others = recipes.names().into_iter().filter(|it| it != name);
        return Ok(Some(Fault(reason, did_you_mean(near_match(name, others)))));
    };
    if node.hash.is_some() {
        return Ok(None);
    }
    for setting in node
        .variants
        .iter()
        .filter(|it| !it.propagate && !is_automatic(&it.name))
    {
        if let Some(fault) = variant_fault(problem, &recipe, setting)? {
            return Ok(Some(fault));
        }
    }
    Ok(None)
}

fn version_fault(problem: &Problem<'_>, node: &Spec) -> Result<Option<Unavailable>, Error> {
    let recipe = problem
        .recipes
        .recipe(node.name_or_empty(), node.namespace.as_deref())?;
    let Some(recipe) = recipe.filter(|_| node.hash.is_none()) else {
        return Ok(None);
    };
    let (name, wanted) = (&recipe.name, &node.versions);
    let allow_deprecated = problem.allow_deprecated || recipe.generation == Generation::Legacy;
    let mut matching = recipe
        .versions
        .iter()
        .filter(|it| wanted.contains(&it.version))
        .peekable();
    let first = matching.peek().copied();
    let is_new = first.is_none() && wanted.exact().is_some();
    if wanted.is_any() || is_new || matching.any(|it| allow_deprecated || !it.deprecated) {
        return Ok(None);
    }
    let fits = |spec: &ConcreteSpec| spec.name == *name && wanted.contains(&spec.version);
    let mut concretes = problem.externals.named(name)?;
    concretes.extend(problem.reusable.named(name)?);
    if concretes
        .iter()
        .chain(problem.given)
        .chain(problem.compilers.iter().map(|it| &it.spec))
        .any(fits)
    {
        return Ok(None);
    }
    let current = recipe
        .versions
        .iter()
        .filter(|it| allow_deprecated || !it.deprecated)
        .map(|it| &it.version);
    let mut known: Vec<_> = current
        .chain(concretes.iter().map(|it| &it.version))
        .collect();
    known.sort_unstable();
    known.dedup();
    Ok(Some(Unavailable {
        reason: match first {
            Some(it) => Reason::at(
                format!("{name}@{wanted} is deprecated"),
                recipe.place(it.at),
            ),
            None => Reason::new(format!("{name} has no version {wanted}")),
        },
        is_deprecated: first.is_some(),
        nearest: nearest_versions(&known, node)
            .into_iter()
            .cloned()
            .collect(),
    }))
}

/// The releases on either side of what was asked for.
fn nearest_versions<'v>(known: &[&'v Version], node: &Spec) -> Vec<&'v Version> {
    let releases: Vec<_> = known
        .iter()
        .copied()
        .filter(|it| !it.is_develop() && !it.is_git())
        .collect();
    let releases = if releases.is_empty() {
        known
    } else {
        &releases
    };
    let text = node.versions.to_string();
    let bound = text
        .split([':', ',', '='])
        .find_map(|part| Version::parse(part).ok());
    let at = bound.map_or(releases.len(), |bound| {
        releases.partition_point(|it| **it < bound)
    });
    releases[at.saturating_sub(1)..releases.len().min(at + 1)].to_vec()
}

fn variant_fault(
    problem: &Problem<'_>,
    recipe: &Recipe,
    setting: &Variant,
) -> Result<Option<Fault>, Error> {
    let (package, name, values) = (&recipe.name, &setting.name, setting.value.values());
    let definitions = recipe.variant_definitions(name);
    let Some(last) = definitions.last() else {
        let hint = did_you_mean(near_match(name, recipe.variants.iter().map(|it| &it.name)));
        let hint = hint.unwrap_or_else(|| format!("`spkg info {package}` lists its variants"));
        return Ok(Some(Fault(
            Reason::new(format!("{package} has no variant `{name}`")),
            Some(hint),
        )));
    };
    let at_definition = |text| Reason::at(text, recipe.place(last.at));
    if values.len() > 1 && definitions.iter().all(|it| it.kind != VariantKind::Multi) {
        let reason = at_definition(format!(
            "the variant `{name}` of {package} takes only one value"
        ));
        return Ok(Some(Fault(
            reason,
            Some(format!("choose one of {}", some_of(values))),
        )));
    }
    if let Some(value) = values
        .iter()
        .find(|value| !definitions.iter().any(|it| allows(it, value)))
    {
        return Ok(Some(Fault(
            at_definition(format!(
                "the variant `{name}` of {package} cannot be `{value}`"
            )),
            Some(value_hint(definitions, value)),
        )));
    }
    let mut complaint = None;
    for definition in definitions.iter().filter(|_| !values.is_empty()) {
        let is_checked =
            definition.validator == Validator::Function || definition.has_group_validator;
        complaint = if is_checked {
            problem.recipes.check_variant(recipe, definition, values)?
        } else {
            None
        };
        if complaint.is_none() {
            break;
        }
    }
    Ok(complaint.map(|why| {
        Fault(
            at_definition(format!(
                "{package} rejects `{}`: {why}",
                setting.to_string().trim()
            )),
            None,
        )
    }))
}

fn value_hint(definitions: &[VariantDefinition], value: &Name) -> String {
    if definitions.iter().all(|it| it.kind == VariantKind::Bool) {
        return format!("write `+{0}` or `~{0}`", definitions[0].name);
    }
    let mut allowed: Vec<_> = definitions.iter().flat_map(listed).collect();
    allowed.sort_unstable();
    allowed.dedup();
    did_you_mean(near_match(value, &allowed))
        .unwrap_or_else(|| format!("its values are {}", some_of(allowed)))
}

/// Refuses a recipe whose conditions name a variant that it lacks. Such a condition never holds, so
/// a slip of the pen would drop a dependency or a conflict in silence.
pub(crate) fn conditions(recipe: &Recipe) -> Result<(), Error> {
    // Releases of Spack from that time let it pass, and their recipes have such slips.
    if recipe.generation == Generation::Legacy {
        return Ok(());
    }
    let dependencies = recipe
        .dependencies
        .iter()
        .filter(|it| it.types != DepTypes::TEST);
    let conditions = (dependencies.map(|it| (&*it.when, it.at)))
        .chain(
            recipe
                .conflicts
                .iter()
                .flat_map(|it| [(&*it.when, it.at), (&*it.spec, it.at)]),
        )
        .chain(recipe.provided.iter().map(|it| (&it.when, it.at)))
        .chain(recipe.requirements.iter().map(|it| (&it.when, it.at)))
        .chain(recipe.variants.iter().map(|it| (&*it.when, it.at)));
    let package = &recipe.name;
    let is_unknown = |it: &&Variant| {
        recipe.variant_definitions(&it.name).is_empty() && !it.propagate && !is_automatic(&it.name)
    };
    for (condition, at) in conditions {
        if let Some(Variant { name, .. }) = condition.variants.iter().find(is_unknown)
            && condition.name.as_ref().is_none_or(|it| it == package)
        {
            let condition = condition.to_string();
            let text = format!(
                "its recipe has the condition `{}`, but no variant `{name}`",
                condition.trim()
            );
            let known = recipe.variants.iter().map(|it| &it.name);
            return Err(Refusal {
                reasons: vec![Reason::at(text, recipe.place(at))],
                hints: Vec::from_iter(did_you_mean(near_match(name, known))),
                ..Refusal::new(format!("cannot concretize `{package}`"))
            }
            .into());
        }
    }
    Ok(())
}

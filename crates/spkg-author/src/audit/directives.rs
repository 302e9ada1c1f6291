//! Whether a recipe's directives speak of things that exist.

use spkg_recipe::{Dependency, Details, Location, PatchLocation, Recipe, Recipes};
use spkg_recipe::{Validator, VariantKind};
use spkg_solve::{allows, is_automatic};
use spkg_spec::{Name, Spec, near_match};

use super::Findings;

pub(super) fn check(recipe: &Recipe, details: &Details, recipes: &Recipes) -> Findings {
    let mut findings = Findings::default();
    let mut add = |at, problem: String| findings.add(recipe.place(at), problem);
    for (at, condition) in conditions(recipe) {
        if let Some(other) = condition.name.as_ref().filter(|name| **name != recipe.name) {
            add(
                at,
                format!("the condition `{condition}` can never hold; a dependency is `^{other}`"),
            );
        } else {
            variant_problems(recipe, condition).for_each(|problem| add(at, problem));
        }
    }
    let needed = recipe.dependencies.iter().map(|it| (it.at, &*it.spec));
    let conflicts = recipe.conflicts.iter();
    let conflicts = conflicts.flat_map(|it| [(it.at, &*it.spec), (it.at, &*it.when)]);
    for (at, spec) in conditions(recipe).chain(needed).chain(conflicts) {
        if spec.variants.iter().any(|variant| variant.propagate) {
            add(
                at,
                format!("`{spec}` propagates a variant, which only a request may"),
            );
        }
        if spec.dependencies.iter().any(|edge| edge.propagate) {
            add(
                at,
                format!("`{spec}` propagates a dependency, which only a request may"),
            );
        }
    }
    for conflict in &recipe.conflicts {
        let own = [&conflict.spec, &conflict.when].into_iter();
        let own = own.filter(|spec| spec.name.as_ref().is_none_or(|name| *name == recipe.name));
        own.flat_map(|spec| variant_problems(recipe, spec))
            .for_each(|it| add(conflict.at, it));
    }
    for dependency in &recipe.dependencies {
        dependency_problems(dependency, recipes)
            .into_iter()
            .for_each(|it| add(dependency.at, it));
    }
    for (variant, text) in recipe.variants.iter().zip(&details.variants) {
        let name = &variant.name;
        if text.description.trim().is_empty() {
            add(
                variant.at,
                format!("the variant `{name}` has no description"),
            );
        }
        // A solve takes the default whatever the values are, so `allows` does not tell.
        let has_list = variant.validator == Validator::Listed && variant.kind != VariantKind::Bool;
        let is_listed = |value: &&Name| variant.values.iter().any(|it| it.value == **value);
        if variant.default.iter().any(|value| value.is_empty()) {
            add(
                variant.at,
                format!("the variant `{name}` has an empty default"),
            );
        } else if let Some(value) = variant.default.iter().find(|it| has_list && !is_listed(it)) {
            add(
                variant.at,
                format!("the default `{value}` of the variant `{name}` is not among its values"),
            );
        }
    }
    for patch in &recipe.patches {
        if let Some(PatchLocation::Url { url, .. }) = details
            .patches
            .get(patch.order as usize)
            .map(|it| &it.location)
            && let Some(advice) = unstable_patch(url)
        {
            add(
                patch.at,
                format!("the patch at {url} will change under its checksum; {advice}"),
            );
        }
    }
    findings
}

fn conditions(recipe: &Recipe) -> impl Iterator<Item = (Location, &Spec)> {
    (recipe.dependencies.iter().map(|it| (it.at, &*it.when)))
        .chain(recipe.provided.iter().map(|it| (it.at, &it.when)))
        .chain(recipe.requirements.iter().map(|it| (it.at, &it.when)))
        .chain(recipe.patches.iter().map(|it| (it.at, &it.when)))
        .chain(recipe.variants.iter().map(|it| (it.at, &*it.when)))
}

/// What is wrong with the variants that `spec` asks of a package.
pub(super) fn variant_problems(recipe: &Recipe, spec: &Spec) -> impl Iterator<Item = String> {
    spec.variants
        .iter()
        .filter(|it| !is_automatic(&it.name))
        .filter_map(|setting| {
            let (package, name, values) = (&recipe.name, &setting.name, setting.value.values());
            let definitions = recipe.variant_definitions(name);
            if definitions.is_empty() {
                let near = near_match(name, recipe.variants.iter().map(|it| &it.name));
                return Some(format!(
                    "{package} has no variant `{name}`{}",
                    suggestion(near)
                ));
            }
            if values.len() > 1 && definitions.iter().all(|it| it.kind != VariantKind::Multi) {
                return Some(format!(
                    "the variant `{name}` of {package} takes only one value"
                ));
            }
            let refused = values
                .iter()
                .find(|value| !definitions.iter().any(|it| allows(it, value)));
            refused.map(|value| format!("the variant `{name}` of {package} cannot be `{value}`"))
        })
}

fn dependency_problems(dependency: &Dependency, recipes: &Recipes) -> Vec<String> {
    let (spec, name) = (&dependency.spec, dependency.spec.name_or_empty());
    if recipes.is_virtual(name) {
        let problem = format!("`{spec}` has variants, but {name} is virtual");
        return Vec::from_iter((!spec.variants.is_empty()).then_some(problem));
    }
    if spkg_recipe::LANGUAGES.contains(&name) {
        return Vec::new();
    }
    if !recipes.contains(name) {
        let near = near_match(name, recipes.names());
        return vec![format!("there is no package `{name}`{}", suggestion(near))];
    }
    // A dependency that does not load has a finding of its own.
    let Ok(other) = recipes.get(name) else {
        return Vec::new();
    };
    let mut problems = Vec::from_iter(variant_problems(&other, spec));
    // With this attribute a recipe says that its versions depend on the host.
    let is_exempt = || {
        let mut texts = other
            .files
            .iter()
            .filter_map(|file| std::fs::read_to_string(file).ok());
        texts.any(|text| text.contains("skip_version_audit"))
    };
    if !spec.versions.is_any()
        && !other
            .versions
            .iter()
            .any(|it| spec.versions.contains(&it.version))
        && !is_exempt()
    {
        problems.push(format!("no version of {name} satisfies `{spec}`"));
    }
    problems
}

fn suggestion(near: Option<impl std::fmt::Display>) -> String {
    near.map(|word| format!("; did you mean `{word}`?"))
        .unwrap_or_default()
}

/// Forges abbreviate the hashes in a patch, by more digits as the repository grows.
fn unstable_patch(url: &str) -> Option<&'static str> {
    let (host, path) = url.split_once("://")?.1.split_once('/')?;
    let (folder, file) = path.split('?').next()?.rsplit_once('/')?;
    let (id, kind) = file.split_once('.')?;
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) || !matches!(kind, "patch" | "diff") {
        return None;
    }
    let is_github = host == "github.com" || host == "patch-diff.githubusercontent.com";
    match folder.rsplit('/').next()? {
        "commits" if is_github => Some("take the commit from `/commit/`, not from a pull request"),
        "commit" | "pull" if is_github && !url.ends_with("?full_index=1") => {
            Some("append `?full_index=1`")
        }
        "commit" | "merge_requests"
            if host.contains("gitlab") && folder.contains("/-/") && kind == "patch" =>
        {
            Some("take the `.diff`")
        }
        _ => None,
    }
}

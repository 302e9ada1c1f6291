//! The advice for a request that turns on GPU support and names no GPU.

use spkg_recipe::Recipe;
use spkg_spec::{Name, Spec, Variant, VariantValue};

use super::solvable;
use crate::Problem;
use crate::encode::Fact;

/// The variants by which recipes are told which GPUs to compile for.
pub const GPU_VARIANTS: [&str; 2] = ["amdgpu_target", "cuda_arch"];
/// Their default, which recipes forbid once GPU support is on.
const NO_TARGET: &str = "none";

/// The package that the fact keeps from having no GPU target, with the variant that gives one.
fn lacking<'a>(fact: &Fact<'a>) -> Option<(&'a Recipe, &'static str)> {
    let Fact::Conflict(recipe, conflict) = fact else {
        return None;
    };
    let is_unset = |variant: &&str| {
        let sides = [&conflict.spec, &conflict.when].map(|it| it.variants.value(variant));
        sides.into_iter().flatten().any(|it| it.contains(NO_TARGET))
    };
    Some((recipe, GPU_VARIANTS.into_iter().find(is_unset)?))
}

/// The setting to add. Its values are those that a request gives elsewhere, or else the machine's.
pub(crate) fn hint(
    problem: &Problem<'_>,
    requests: &[Spec],
    facts: &[&Fact<'_>],
) -> Option<String> {
    let (recipe, variant) = facts.iter().find_map(|fact| lacking(fact))?;
    let mut nodes = requests.iter().flat_map(Spec::nodes);
    let asked = nodes.find_map(|it| {
        it.variants
            .value(variant)
            .filter(|it| !it.contains(NO_TARGET))
    });
    let values = asked.map_or_else(
        || problem.recipes.gpu_targets(variant),
        |it| it.values().to_vec(),
    );
    let package = &recipe.name;
    if values.is_empty() {
        return Some(format!(
            "give {package} the `{variant}=` that `spkg arch --gpu` prints on a node with a GPU, \
             or set it for all packages under `packages:all:variants`"
        ));
    }
    let solved = match requests {
        [request] => with_setting(problem, request, package, variant, &values),
        _ => None,
    };
    Some(solved.unwrap_or_else(|| {
        format!(
            "give {package} `{variant}={}`, or set that for all packages under \
             `packages:all:variants`",
            values.join(",")
        )
    }))
}

/// The request with the setting on `package` or, if others lack it too, on everything.
fn with_setting(
    problem: &Problem<'_>,
    request: &Spec,
    package: &Name,
    variant: &str,
    values: &[Name],
) -> Option<String> {
    let mut setting = Variant::new(variant, VariantValue::at_least(values.iter().cloned()));
    let mut alone = Spec::named(package.clone());
    alone.variants.insert(setting.clone());
    if alone.name != request.name {
        alone = format!("^{alone}").parse().ok()?;
    }
    let alone = request.constrained(&alone).ok();
    alone.and_then(|it| solvable(problem, it)).or_else(|| {
        setting.propagate = true;
        let mut everywhere = request.clone();
        everywhere.variants.insert(setting);
        solvable(problem, everywhere)
    })
}

//! Version lists made short enough to read.

use spkg_recipe::Recipe;
use spkg_spec::{Spec, VersionList};

/// Lists of up to this many ranges are shown as they were written.
const SHORT: usize = 2;

/// `versions`, with runs of neighbouring versions of the recipe joined into ranges.
pub(super) fn collapsed(recipe: Option<&Recipe>, versions: VersionList) -> VersionList {
    let Some(recipe) = recipe.filter(|_| versions.items().len() > SHORT) else {
        return versions;
    };
    let mut declared: Vec<_> = recipe.versions.iter().map(|it| &it.version).collect();
    declared.sort_unstable();
    let runs = declared.chunk_by(|a, b| versions.contains(a) == versions.contains(b));
    let ranges = runs
        .filter(|run| versions.contains(run[0]))
        .map(|run| match run {
            [first, .., last] => format!("{first}:{last}"),
            _ => run[0].to_string(),
        });
    ranges
        .collect::<Vec<_>>()
        .join(",")
        .parse()
        .unwrap_or(versions)
}

/// The first of `specs`, with every version that any of them has.
pub(super) fn widened<'s>(
    recipe: Option<&Recipe>,
    mut specs: impl Iterator<Item = &'s Spec>,
) -> Spec {
    let first = specs.next().cloned().unwrap_or_default();
    let versions = specs.fold(first.versions.clone(), |all, spec| {
        all.union(&spec.versions)
    });
    Spec {
        versions: collapsed(recipe, versions),
        ..first
    }
}

/// Whether two specs differ in their versions at most.
pub(super) fn alike(a: &Spec, b: &Spec) -> bool {
    *a == Spec {
        versions: a.versions.clone(),
        ..b.clone()
    }
}

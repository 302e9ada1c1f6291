//! Whether a recipe is finished, and its sources are pinned well.

use spkg_core::Result;
use spkg_fetch::{Algorithm, Source};
use spkg_recipe::{Details, Location, Recipe, Recipes};

use super::Findings;

/// What the templates of spkg and of Spack leave for the author to do.
const UNFINISHED: [&str; 3] = ["FIXME: Add", "FIXME: Put", "remove this boilerplate"];

pub(super) fn check(recipe: &Recipe, details: &Details, recipes: &Recipes) -> Result<Findings> {
    let mut findings = Findings::default();
    let line = |line| recipe.place(Location { file: 0, line });
    let class = line(recipe.line);
    if recipe.name == "all"
        || recipe
            .name
            .contains(|it: char| it.is_uppercase() || it == '_')
    {
        findings.add(
            &class,
            "a package's name has only small letters, digits and `-`, and is not `all`",
        );
    }
    if details.about.description.trim().is_empty() {
        findings.add(&class, "the class has no docstring");
    }
    let text = fs_err::read(&class.file)?;
    for (number, text) in (1..).zip(String::from_utf8_lossy(&text).lines()) {
        if UNFINISHED.iter().any(|mark| text.contains(mark)) {
            findings.add(
                line(number),
                format!("left over from a template: {}", text.trim()),
            );
        }
    }

    let name = format!("{}.{}", recipe.namespace, recipe.name);
    for (number, mistake) in recipes.lint(&name)? {
        findings.add(line(number), mistake);
    }
    let maintainers = details.about.maintainers.iter();
    for placeholder in maintainers.filter(|it| it.starts_with("github_user")) {
        findings.add(
            &class,
            format!("the maintainer `{placeholder}` is left over from a template"),
        );
    }
    let versions: Vec<_> = recipe
        .versions
        .iter()
        .map(|it| it.version.clone())
        .collect();
    // Vendors of such packages often publish no better sum.
    let is_manual = || {
        recipes
            .release_search(&name)
            .is_ok_and(|it| it.manual_download.is_some())
    };
    let weakness = |checksum: &Option<String>| match Algorithm::of_checksum(checksum.as_ref()?) {
        Ok(Algorithm::Sha256 | Algorithm::Sha384 | Algorithm::Sha512) => None,
        Ok(_) if is_manual() => None,
        Ok(weak) => Some(format!("has a {} checksum, not sha256", weak.name())),
        Err(_) => Some("has a malformed checksum".to_owned()),
    };
    for (declared, source) in recipe
        .versions
        .iter()
        .zip(recipes.main_sources(&name, &versions)?)
    {
        let problem = match source {
            Ok(Some(Source::Url(archive))) => weakness(&archive.checksum),
            Ok(_) => None,
            Err(failure) => Some(format!("has no source: {}", failure.message)),
        };
        if let Some(problem) = problem {
            findings.add(
                recipe.place(declared.at),
                format!("version {} {problem}", declared.version),
            );
        }
    }
    for resource in &details.resources {
        if let Some(problem) = weakness(&resource.checksum) {
            findings.add(
                &class,
                format!("the resource `{}` {problem}", resource.name),
            );
        }
    }
    Ok(findings)
}

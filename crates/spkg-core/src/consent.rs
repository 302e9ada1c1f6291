//! The risks that a user must accept before anything is fetched or built.

use spkg_build::{BuildRecipes, SourcesBySpec};
use spkg_fetch::{Source, Sources};
use spkg_recipe::{Generation, Recipe};
use spkg_spec::ConcreteSpec;

use crate::{Error, Result, Workspace};

/// Fails unless every source can be verified or the user accepts those that cannot.
/// Returns whether the user does.
pub(crate) fn consent_to_unverified(
    workspace: &Workspace,
    recipes: &BuildRecipes,
    sources: &SourcesBySpec,
    given: bool,
) -> Result<bool> {
    if given || !workspace.config()?.settings()?.checksum {
        return Ok(true);
    }
    let mut lines = Vec::new();
    for (spec, sources) in sources {
        let doubtful = sources
            .unverifiable()
            .chain(bare_tag(recipes, spec, sources)?);
        lines.extend(doubtful.map(|source| format!("{}@{}: {source}", spec.name, spec.version)));
    }
    lines.sort();
    lines.dedup();
    let problem = "no checksum or commit vouches for these sources";
    consent(
        workspace,
        problem,
        &lines,
        "add one to the recipe, or accept them with `--no-checksum`",
    )?;
    Ok(!lines.is_empty())
}

/// The main source, if the recipe names only a tag for it. The commit that the solve found behind
/// the tag vouches for nothing: the tag may have been moved before.
fn bare_tag<'a>(
    recipes: &BuildRecipes,
    spec: &ConcreteSpec,
    sources: &'a Sources,
) -> Result<Option<&'a Source>> {
    if !matches!(&sources.main, Some(Source::Git(git)) if git.tag.is_some()) {
        return Ok(None);
    }
    let recipe = recipes.of(spec).of_node(spec)?;
    let declared = recipe.version(&spec.version);
    let is_bare = declared.is_some_and(|version| version.commit.is_none());
    Ok(sources.main.as_ref().filter(|_| is_bare))
}

/// Fails if a spec's version is deprecated and the user does not accept that. If only recipes newer
/// than those it is built with say so, that is a warning.
pub(crate) fn consent_to_deprecated<'a>(
    workspace: &Workspace,
    recipes: &BuildRecipes,
    specs: impl Iterator<Item = &'a ConcreteSpec>,
) -> Result<()> {
    let mut lines = Vec::new();
    for spec in specs.filter(|spec| spec.dev_path().is_none()) {
        let deprecates = |recipe: &Recipe| {
            let declared = recipe.version(&spec.version);
            recipe.generation == Generation::Current && declared.is_some_and(|it| it.deprecated)
        };
        let label = format!("{}@{}", spec.name, spec.version);
        if deprecates(&*recipes.of(spec).of_node(spec)?) {
            lines.push(label);
        } else if recipes
            .current
            .of_node(spec)
            .is_ok_and(|it| deprecates(&it))
        {
            workspace
                .reporter()
                .warn(format_args!("today's recipes deprecate {label}"));
        }
    }
    consent(
        workspace,
        "these versions are deprecated",
        &lines,
        "concretize again, or accept them with `--deprecated`",
    )
}

fn consent(workspace: &Workspace, problem: &str, items: &[String], hint: &str) -> Result<()> {
    let risk = format!("{problem}:\n  {}", items.join("\n  "));
    if items.is_empty() || workspace.reporter().accepts(&risk)? {
        return Ok(());
    }
    Err(Error::refused(risk).hint(hint))
}

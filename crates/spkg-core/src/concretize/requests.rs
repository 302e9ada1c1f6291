//! Fills in what a request leaves to be looked up: the spec behind a `/hash`, the place of a git
//! reference among the versions, and the host behind `default_target`.

use crate::{Context, Error, Result, WithHint, bail};
use spkg_fetch::Git;
use spkg_recipe::LANGUAGES;
use spkg_solve::Refusal;
use spkg_spec::{ConcreteSpec, Spec, Variant, Version, VersionList, compiler_package_name};

use crate::Workspace;

/// The spec that a request names by its hash, if it does.
pub(super) fn already_concrete(workspace: &Workspace, spec: &Spec) -> Result<Option<ConcreteSpec>> {
    let Some(start) = &spec.hash else {
        return Ok(None);
    };
    let has_hash = |it: &ConcreteSpec| it.dag_hash().starts_with(start.as_str());
    let mut found: Vec<_> = workspace.spec_from_file(start).into_iter().collect();
    if let Some(environment) = workspace.environment()?.filter(|_| found.is_empty()) {
        // A lockfile that cannot be read is no reason to refuse a hash that the store knows.
        let locked = environment
            .lockfile()
            .map(|it| it.specs())
            .unwrap_or_default();
        found.extend(locked.into_iter().filter(|it| has_hash(it)).cloned());
    }
    if found.is_empty() {
        let by_hash = Spec {
            hash: spec.hash.clone(),
            ..Spec::default()
        };
        let installs = workspace
            .store()?
            .installs()?
            .matching(&by_hash, &|_, _| false, &|_| Vec::new())?;
        found.extend(installs.into_iter().map(|install| install.spec));
    }
    if found.is_empty() {
        found = workspace.cached_specs()?.with_hash_prefix(start)?;
    }
    found.retain(|it| spec.name.as_ref().is_none_or(|name| it.name == *name));
    found.dedup();
    let recipes = |node: &_, wanted: &_| {
        workspace
            .recipes()
            .is_ok_and(|it| it.provides(node, wanted))
    };
    match found.as_slice() {
        [] => {
            let reason = format!("no installed, locked or cached spec matches `{spec}`");
            Err(Error::refused(reason).hint("`spkg find -l` lists hashes"))
        }
        [only] if only.satisfies_with(spec, &recipes) => Ok(Some(only.clone())),
        [only] => bail!(
            "{} has that hash, but does not satisfy `{spec}`",
            only.label()
        ),
        several => {
            let specs: Vec<_> = several.iter().map(ConcreteSpec::to_string).collect();
            let reason = format!("`{spec}` matches {}", specs.join(", "));
            Err(Error::refused(reason).hint("give more of the hash"))
        }
    }
}

/// `spec`, ready for the solver. Each spec that it names by hash is added to `named`.
pub(super) fn complete(
    workspace: &Workspace,
    spec: &Spec,
    named: &mut Vec<ConcreteSpec>,
) -> Result<Spec> {
    if let Some(concrete) = already_concrete(workspace, spec)? {
        named.push(concrete.clone());
        return Ok(concrete.to_hash_spec());
    }
    let mut spec = spec.clone();
    spec.resolve_host_aliases(workspace.host()?);
    if let Some(version) = spec
        .versions
        .exact()
        .filter(|it| it.is_git() && it.ref_version().is_none())
    {
        let place = place_among_versions(workspace, spec.name_or_empty(), version);
        let place = place
            .with_context(|| format!("cannot place `{spec}` among the versions"))
            .hint(format_args!("say which it is, as in `@{version}=1.2`"))?;
        spec.versions = VersionList::exactly(version.with_ref_version(&place));
    }
    for edge in &mut spec.dependencies {
        // The parser knows short names only after `%`, but `^c=clang` means a compiler too.
        if edge
            .virtuals
            .iter()
            .any(|it| LANGUAGES.contains(&it.as_str()))
        {
            let name = edge.spec.name.as_deref();
            edge.spec.name = name.map(|name| compiler_package_name(name).into());
        }
        edge.spec = complete(workspace, &edge.spec, named)?;
    }
    Ok(spec)
}

/// The nearest tagged version, and how many commits past it the reference is.
fn place_among_versions(
    workspace: &Workspace,
    package: &str,
    version: &Version,
) -> Result<Version> {
    let recipes = workspace.recipes()?;
    let url = recipes
        .git_url(package, version)?
        .context("its recipe has no `git` attribute")?;
    let known: Vec<_> = recipes
        .get(package)?
        .versions
        .iter()
        .map(|it| it.version.to_string())
        .collect();
    let reference = version.git_ref().unwrap_or_default();
    let clones = workspace.cache()?.join("git");
    let ancestry = Git::new(&workspace.network()?).locate(&url, reference, &known, &clones)?;
    let tagged = ancestry.version.unwrap_or_else(|| "0".to_owned());
    Ok(Version::parse(&match ancestry.distance {
        0 => tagged,
        distance => format!("{tagged}-git.{distance}"),
    })?)
}

/// Leads the hints with today's spelling of a refused request such as `hdf5%gcc+mpi`.
pub(super) fn advise_on_spelling(refusal: &mut Refusal, requests: &[Spec], workspace: &Workspace) {
    let has = |compiler: &Spec, variant: &Variant| {
        let recipes = workspace.recipes().ok();
        let recipe = recipes.and_then(|all| all.get(compiler.name_or_empty()).ok());
        recipe.is_some_and(|it| !it.variant_definitions(&variant.name).is_empty())
    };
    let text = refusal.to_string();
    let mut blamed = requests.iter().filter(|it| text.contains(&it.to_string()));
    if let Some(today) = blamed.find_map(|it| spkg_config::respelled(it, &has)) {
        let hint =
            format!("what follows `%` describes the compiler; for the package, write `{today}`");
        refusal.hints.insert(0, hint);
    }
}

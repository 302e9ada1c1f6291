//! Listing and removing compilers. [`crate::externals`] finds them.

use spkg_config::{Config, External, Node, Section};
use spkg_recipe::{COMPILER_TAG, LANGUAGES, Recipes};
use spkg_spec::{Arch, ConcreteSpec, Spec, compiler_package_name};

use crate::externals::{self, label};
use crate::{Error, Result, Workspace};

/// The compilers that a solve may use.
#[derive(Debug, Default)]
pub struct Compilers {
    pub external: Vec<External>,
    pub installed: Vec<ConcreteSpec>,
    /// Those that binary caches have for this machine, if they were asked for.
    pub cached: Vec<ConcreteSpec>,
}

/// All compilers or, with a scope, the externals of that scope. With `remote`, caches count too.
pub fn list(workspace: &Workspace, scope: Option<&str>, remote: bool) -> Result<Compilers> {
    let config = workspace.config()?;
    let only = scope.map(|name| config.only(name)).transpose()?;
    let external = configured(only.as_ref().unwrap_or(config), workspace)?;
    Ok(Compilers {
        external: external.into_iter().cloned().collect(),
        installed: match scope {
            Some(_) => Vec::new(),
            None => installed(workspace)?,
        },
        cached: match remote {
            true => cached(workspace)?,
            false => Vec::new(),
        },
    })
}

/// Those of them that satisfy `wanted`, of which there must be some.
pub fn matching(
    workspace: &Workspace,
    scope: Option<&str>,
    wanted: Spec,
    remote: bool,
) -> Result<Compilers> {
    let (mut found, wanted) = (list(workspace, scope, remote)?, by_package(wanted));
    found.external.retain(|it| it.spec.satisfies(&wanted));
    found.installed.retain(|it| it.satisfies(&wanted));
    found.cached.retain(|it| it.satisfies(&wanted));
    if found.external.is_empty() && found.installed.is_empty() && found.cached.is_empty() {
        return Err(no_match(&wanted));
    }
    Ok(found)
}

fn no_match(wanted: &Spec) -> Error {
    Error::refused(format!("no compiler matches `{wanted}`"))
        .hint("`spkg compiler list` shows them")
}

/// `clang@17` means `llvm@17`, as it does after `%`.
fn by_package(mut spec: Spec) -> Spec {
    spec.name = spec.name.map(|name| compiler_package_name(&name).into());
    spec
}

fn configured<'a>(config: &'a Config, workspace: &Workspace) -> Result<Vec<&'a External>> {
    Ok(externals::compilers(
        config.packages()?.externals(),
        workspace.recipes()?,
    ))
}

fn installed(workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let (recipes, installs) = (workspace.recipes()?, workspace.store()?.installs()?);
    let mut found = Vec::new();
    for name in recipes.with_tag(COMPILER_TAG) {
        found.extend(installs.named(&name)?);
    }
    found.retain(|spec| is_built_compiler(spec, recipes));
    Ok(found)
}

fn cached(workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let (recipes, installs) = (workspace.recipes()?, workspace.store()?.installs()?);
    let (catalog, host) = (workspace.cached_specs()?, workspace.host()?);
    let runs_here = |arch: &Arch| arch.os == host.os && host.target.can_run(&arch.target);
    let mut found = Vec::new();
    for name in recipes.with_tag(COMPILER_TAG) {
        found.extend(catalog.named(&name, &runs_here)?);
    }
    found.retain(|it| is_built_compiler(it, recipes) && !installs.is_installed(it.dag_hash()));
    Ok(found)
}

fn is_built_compiler(spec: &ConcreteSpec, recipes: &Recipes) -> bool {
    let provides = |language: &&str| recipes.provides(spec, &Spec::named(*language));
    !spec.is_external() && LANGUAGES.iter().any(provides)
}

/// Removes the external that satisfies `wanted`, or with `all` each that does. Gives their specs.
pub fn remove(
    workspace: &Workspace,
    scope: Option<&str>,
    wanted: Spec,
    all: bool,
) -> Result<Vec<Spec>> {
    let (config, wanted) = (workspace.config()?, &by_package(wanted));
    let mut matches = Vec::new();
    for scope in config.writable_scopes(scope)? {
        let own = config.only(&scope.name)?;
        let fitting = configured(&own, workspace)?
            .into_iter()
            .filter(|it| it.spec.satisfies(wanted));
        matches.extend(fitting.map(|compiler| (&scope.name, compiler.clone())));
    }
    let labels: Vec<_> = matches
        .iter()
        .map(|(_, compiler)| label(&compiler.spec))
        .collect();
    if labels.is_empty() {
        return Err(no_match(wanted));
    } else if labels.len() > 1 && !all {
        return Err(
            Error::refused(format!("`{wanted}` matches {}", labels.join(", ")))
                .hint("be more exact, or remove them all with `--all`"),
        );
    }
    for (scope, compiler) in &matches {
        let is_it = |entry: &Node| {
            entry
                .get("spec")
                .is_some_and(|text| text.parse().is_ok_and(|spec: Spec| spec == compiler.spec))
        };
        let keys = [compiler.spec.name_or_empty(), "externals"];
        let is_listed = |document: &spkg_config::Document| {
            document
                .get(&keys)
                .is_some_and(|list| list.items().iter().any(is_it))
        };
        config.edit(Some(scope), Section::Packages, |document| {
            let is_repeat = matches
                .iter()
                .filter(|(other, it)| other == scope && it.spec == compiler.spec)
                .count()
                > 1;
            if !is_listed(document) && !is_repeat {
                return Err(Error::refused(format!(
                    "{} is not an entry of `packages`",
                    label(&compiler.spec)
                ))
                .hint(format!("delete it at {}", compiler.origin)));
            }
            Ok(document.remove_items(&keys, is_it)?)
        })?;
    }
    Ok(matches.into_iter().map(|(_, it)| it.spec).collect())
}

/// What the configuration says of an external compiler, and where it says so.
pub fn configuration_of(compiler: &spkg_config::External) -> spkg_config::Node {
    let mut facts = serde_json::Map::new();
    if let Some(prefix) = &compiler.prefix {
        facts.insert("prefix".to_owned(), prefix.to_string_lossy().into());
    }
    facts.extend(compiler.extra_attributes.clone());
    if !compiler.modules.is_empty() {
        facts.insert("modules".to_owned(), compiler.modules.clone().into());
    }
    facts.insert("defined in".to_owned(), compiler.origin.to_string().into());
    serde_json::Value::Object(facts).into()
}

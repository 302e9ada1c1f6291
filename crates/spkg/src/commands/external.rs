//! `spkg external`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use spkg_config::Section;
use spkg_core::externals::{self, Search, label};
use spkg_core::{Error, Result, Workspace};
use spkg_recipe::{DETECTABLE_TAG, Detected, ROCM_TAG, Recipes};
use spkg_spec::Name;

use crate::output;

/// What is looked for when nothing is named.
const USUAL_TAGS: [&str; 2] = ["build-tools", "core-packages"];

/// Find software that is already on this machine
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Find(Find),
    /// List the packages that can be detected
    #[command(visible_alias = "ls")]
    List,
}

/// Detect packages, and add them to `packages` as externals
///
/// With no names or tags it looks for build tools, and for all of ROCm if a path is a ROCm tree.
#[derive(Debug, clap::Args)]
struct Find {
    /// The packages to look for
    packages: Vec<Name>,
    /// Look for every package that can be detected
    #[arg(long)]
    all: bool,
    /// Look for the packages with this tag, such as `rocm`
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Do not look for this package
    #[arg(long, value_name = "PACKAGE")]
    exclude: Vec<Name>,
    /// A prefix or folder to look in, instead of PATH and the library path
    #[arg(short, long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Forbid building what was found, and the virtual packages that it provides
    #[arg(long)]
    not_buildable: bool,
    /// The scope to change
    #[arg(long)]
    scope: Option<String>,
    /// How many packages to look for at a time
    #[arg(short, long)]
    jobs: Option<usize>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Find(find) => find.run(workspace),
        Action::List => list(workspace.recipes()?),
    }
}

fn detectable(recipes: &Recipes) -> BTreeSet<Name> {
    [DETECTABLE_TAG, ROCM_TAG]
        .into_iter()
        .flat_map(|tag| recipes.with_tag(tag))
        .collect()
}

fn list(recipes: &Recipes) -> Result<()> {
    let mut by_namespace: BTreeMap<&str, Vec<Name>> = BTreeMap::new();
    for name in detectable(recipes) {
        if let Some(repository) = recipes.repository_of(&name) {
            by_namespace
                .entry(&repository.namespace)
                .or_default()
                .push(name);
        }
    }
    for (namespace, names) in by_namespace {
        outln!("Repository: {namespace}");
        output::list(names, 4);
    }
    Ok(())
}

impl Find {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let scope = self.scope.as_deref();
        let file = externals::file(scope, workspace)?;
        let search = Search {
            paths: &self.paths,
            jobs: self.jobs,
        };
        let found = externals::detect(&self.candidates(workspace.recipes()?)?, &search, workspace)?
            .externals;
        let unbuildable = if self.not_buildable {
            unbuildable(&found, workspace)?
        } else {
            BTreeSet::new()
        };
        let new = externals::only_new(found, workspace)?;
        if !new.is_empty() || !unbuildable.is_empty() {
            workspace
                .config()?
                .edit(scope, Section::Packages, |document| {
                    externals::add(document, &new)?;
                    unbuildable.iter().try_for_each(|name| {
                        document.set(&[name, "buildable"], serde_json::json!(false))
                    })
                })?;
        }
        if new.is_empty() {
            status!("No new external packages detected");
        } else {
            status!("Detected these, and added them to {}", file.display());
            output::list(new.iter().map(|external| label(&external.spec)), 0);
        }
        Ok(())
    }

    fn candidates(&self, recipes: &Recipes) -> Result<Vec<Name>> {
        let mut names = detectable(recipes);
        if !self.packages.is_empty() {
            names = self.named(&names, recipes)?;
        } else if !self.all {
            let tagged: BTreeSet<Name> = self
                .tags()
                .iter()
                .flat_map(|tag| recipes.with_tag(tag))
                .collect();
            names.retain(|name| tagged.contains(name));
        }
        let bare = |name: &Name| name.rsplit('.').next().unwrap_or_default().to_owned();
        names.retain(|name| {
            self.exclude
                .iter()
                .all(|excluded| bare(excluded) != bare(name))
        });
        Ok(names.into_iter().collect())
    }

    /// Those of the named packages that can be detected. It is an error if none can.
    fn named(&self, detectable: &BTreeSet<Name>, recipes: &Recipes) -> Result<BTreeSet<Name>> {
        let (mut named, mut others) = (BTreeSet::new(), Vec::new());
        for package in &self.packages {
            if detectable.contains(&recipes.get(package)?.name) {
                named.insert(package.clone());
            } else {
                others.push(format!("the recipe of `{package}` has no way to detect it"));
            }
        }
        if named.is_empty() {
            return Err(Error::refused(others.join("\n").to_string())
                .hint("list it under `externals` with `spkg config edit packages`"));
        }
        others.iter().for_each(|complaint| warning!("{complaint}"));
        Ok(named)
    }

    fn tags(&self) -> Vec<&str> {
        if !self.tags.is_empty() {
            return self.tags.iter().map(String::as_str).collect();
        }
        let has_rocm = self
            .paths
            .iter()
            .any(|path| path.join(".info/version").is_file());
        USUAL_TAGS
            .into_iter()
            .chain(has_rocm.then_some(ROCM_TAG))
            .collect()
    }
}

/// The packages that were found, and those of their virtuals about which nothing has been said.
fn unbuildable(found: &[Detected], workspace: &Workspace) -> Result<BTreeSet<Name>> {
    let packages = workspace.config()?.packages()?;
    let is_open = |name: &Name| {
        packages
            .get(name)
            .is_none_or(|entry| entry.buildable.is_none())
    };
    let mut names = BTreeSet::new();
    for external in found {
        let recipe = workspace.recipes()?.get(external.spec.name_or_empty())?;
        names.insert(recipe.name.clone());
        names.extend(
            recipe
                .provided
                .iter()
                .filter_map(|it| it.spec.name.clone())
                .filter(is_open),
        );
    }
    Ok(names)
}

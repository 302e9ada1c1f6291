//! Looking for software that the machine has already, and recording it as externals.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use spkg_config::Section;
use spkg_recipe::{DETECTABLE_TAG, Detected, ROCM_TAG, Recipes};
use spkg_spec::Name;

use crate::externals::{self, Search};
use crate::{Error, Reporter, Result, Workspace};

/// What is looked for when nothing is named.
const USUAL_TAGS: [&str; 2] = ["build-tools", "core-packages"];

/// What to look for. The default is build tools, and all of ROCm if a path is a ROCm tree.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub packages: Vec<Name>,
    /// Every package that can be detected.
    pub all: bool,
    /// The packages with one of these tags.
    pub tags: Vec<String>,
    pub exclude: Vec<Name>,
    /// Prefixes or folders to look in, in place of `PATH` and the library path.
    pub paths: Vec<PathBuf>,
    /// Forbid building what was found, and the virtual packages that it provides.
    pub not_buildable: bool,
    /// The scope to change.
    pub scope: Option<String>,
    /// How many packages to look for at a time.
    pub jobs: Option<usize>,
}

/// The externals that are new, and the file that now has them.
#[derive(Debug)]
pub struct Recorded {
    pub externals: Vec<Detected>,
    pub file: PathBuf,
}

/// The packages whose recipes can recognise an installation.
pub fn detectable(recipes: &Recipes) -> BTreeSet<Name> {
    [DETECTABLE_TAG, ROCM_TAG]
        .into_iter()
        .flat_map(|tag| recipes.with_tag(tag))
        .collect()
}

/// The same, under the namespaces of their repositories.
pub fn detectable_by_namespace(recipes: &Recipes) -> BTreeMap<&str, Vec<Name>> {
    let mut groups: BTreeMap<&str, Vec<Name>> = BTreeMap::new();
    for name in detectable(recipes) {
        if let Some(repository) = recipes.repository_of(&name) {
            groups.entry(&repository.namespace).or_default().push(name);
        }
    }
    groups
}

/// Detects packages, and adds those that are new to `packages`.
pub fn find(workspace: &Workspace, options: &Options) -> Result<Recorded> {
    let scope = options.scope.as_deref();
    let file = externals::file(scope, workspace)?;
    let search = Search {
        paths: &options.paths,
        jobs: options.jobs,
    };
    let found = externals::detect(&options.candidates(workspace)?, &search, workspace)?.externals;
    let unbuildable = if options.not_buildable {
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
    Ok(Recorded {
        externals: new,
        file,
    })
}

impl Options {
    fn candidates(&self, workspace: &Workspace) -> Result<Vec<Name>> {
        let recipes = workspace.recipes()?;
        let mut names = detectable(recipes);
        if !self.packages.is_empty() {
            names = self.named(&names, recipes, workspace.reporter())?;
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
    fn named(
        &self,
        detectable: &BTreeSet<Name>,
        recipes: &Recipes,
        reporter: &dyn Reporter,
    ) -> Result<BTreeSet<Name>> {
        let (mut named, mut others) = (BTreeSet::new(), Vec::new());
        for package in &self.packages {
            if detectable.contains(&recipes.get(package)?.name) {
                named.insert(package.clone());
            } else {
                others.push(format!("the recipe of `{package}` has no way to detect it"));
            }
        }
        if named.is_empty() {
            return Err(Error::refused(others.join("\n"))
                .hint("list it under `externals` with `spkg config edit packages`"));
        }
        others.iter().for_each(|complaint| reporter.warn(complaint));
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

//! Mistakes that can be seen before the first build starts.

use std::path::{Path, PathBuf};

use regex_lite::Regex;
use rustc_hash::FxHashSet;
use spkg_recipe::{LANGUAGES, Recipe, Recipes};
use spkg_spec::{ConcreteSpec, External, RESERVED_VARIANT_NAMES};

use crate::{BuildRecipes, Error, Plan, Result};

/// Fails if a recipe is no longer the one that a spec to be built was concretized with: the
/// result would be installed under a hash that does not describe it.
pub fn check_recipes(plan: &Plan, recipes: &BuildRecipes) -> Result<()> {
    let mut changes = String::new();
    for step in plan.builds() {
        let (spec, recipes) = (&step.spec, recipes.of(&step.spec));
        if has_changed(spec, recipes)? {
            let recipe = recipes.of_node(spec)?;
            let file = recipe.files.first().cloned().unwrap_or_default();
            changes += &format!(
                "\n  {}: {} ({})",
                spec.label(),
                what_changed(spec, &recipe),
                file.display()
            );
        }
    }
    if changes.is_empty() {
        Ok(())
    } else {
        Err(Error::RecipesChanged(changes))
    }
}

/// Whether the spec's recipe is no longer the one that it was concretized with. A spec from before
/// Spack 1.0 has a hash of another kind, which tells nothing.
pub fn has_changed(spec: &ConcreteSpec, recipes: &Recipes) -> Result<bool> {
    Ok(match &spec.package_hash {
        Some(locked) if spec.annotations.compiler.is_none() => {
            *locked != recipes.package_hash(spec)?
        }
        _ => false,
    })
}

fn what_changed(spec: &ConcreteSpec, recipe: &Recipe) -> String {
    let is_gone = |name: &str| {
        recipe.variant_definitions(name).is_empty() && !RESERVED_VARIANT_NAMES.contains(&name)
    };
    let mut applying = recipe
        .patches
        .iter()
        .filter(|patch| spec.satisfies(&patch.when));
    if let Some(variant) = spec.variants.iter().find(|variant| is_gone(&variant.name)) {
        format!("the variant `{}` is gone", variant.name)
    } else if let Some(patch) = applying.find(|patch| !spec.patches.contains(&patch.sha256)) {
        format!(
            "the patch on line {} is new or was edited",
            recipe.place(patch.at).line
        )
    } else if recipe.version(&spec.version).is_none() {
        format!("version {} is not listed", spec.version)
    } else {
        "its code, or this version's checksum, is different".to_owned()
    }
}

/// Fails if an external that a build needs is not where the configuration says.
pub fn check_externals(plan: &Plan, recipes: &Recipes) -> Result<()> {
    let mut seen = FxHashSet::default();
    for spec in plan.builds().flat_map(|step| step.inputs()) {
        // A module may mount or create its prefix when it is loaded.
        let external = spec
            .external
            .as_ref()
            .filter(|external| external.modules.is_empty());
        if let Some(external) = external.filter(|_| seen.insert(spec))
            && let Some((problem, remedy)) = fault(spec, external, recipes)
        {
            let spec = format!("{}@{}", spec.name, spec.version);
            return Err(Error::WrongExternal {
                spec,
                problem,
                remedy,
            });
        }
    }
    crate::rocm::check_releases(plan)
}

/// A warning for each language whose external compiler has no path. It is no error, since many
/// recipes declare a language that they never compile.
pub(crate) fn compilers_without_paths(spec: &ConcreteSpec) -> Vec<String> {
    let mut warnings = Vec::new();
    for edge in &spec.dependencies {
        let external = edge.spec.external.as_ref();
        let Some(paths) = external.and_then(|it| it.extra_attributes.get("compilers")) else {
            continue;
        };
        let languages = edge.virtuals.iter().map(|it| it.as_str());
        for language in languages.filter(|it| LANGUAGES.contains(it)) {
            if paths.get(language).is_none_or(|path| path.is_null()) {
                warnings.push(format!(
                    "the external {}@{} has no `extra_attributes:compilers:{language}` in `packages.yaml`",
                    edge.spec.name, edge.spec.version
                ));
            }
        }
    }
    warnings
}

fn fault(spec: &ConcreteSpec, external: &External, recipes: &Recipes) -> Option<(String, String)> {
    let prefix = external.path.as_ref()?;
    if !prefix.is_dir() {
        return Some((
            format!("its prefix {} is not a folder", prefix.display()),
            "correct its `prefix`".into(),
        ));
    }
    if let Some(compilers) = external
        .extra_attributes
        .get("compilers")
        .and_then(|all| all.as_object())
    {
        let mut programs = compilers
            .values()
            .filter_map(|program| program.as_str())
            .map(Path::new);
        let missing = programs.find(|program| program.is_absolute() && !program.exists())?;
        return Some((
            format!("its compiler {} does not exist", missing.display()),
            "correct its `compilers`".into(),
        ));
    }
    // Only evidence counts: many sound externals lack the files by which a recipe detects them.
    let about = &recipes.details(&spec.name).ok()?.about;
    let signs = Signs::new(&about.executables, &about.libraries);
    if signs.is_empty() || signs.found_in(prefix).is_some() {
        return None;
    }
    let (right, file) = neighbours(prefix).find_map(|other| {
        Some((signs.found_in(&other)?, other)).map(|(file, other)| (other, file))
    })?;
    Some((
        format!(
            "its files are not in {}, but {} exists",
            prefix.display(),
            file.display()
        ),
        format!("set its `prefix` to {}", right.display()),
    ))
}

/// The folders one level above and below a prefix, apart from the system's own.
fn neighbours(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let is_system = |path: &Path| spkg_shell::is_system_path(&path.to_string_lossy());
    let is_bin = prefix.ends_with("bin");
    let above = prefix
        .parent()
        .filter(|parent| is_bin || !is_system(parent))
        .map(Path::to_owned);
    let below = prefix.read_dir().ok().filter(|_| !is_system(prefix));
    above.into_iter().chain(
        below
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path()),
    )
}

/// The names of the files by which a recipe recognises an installation, by folder.
struct Signs(Vec<(&'static str, Regex)>);

impl Signs {
    fn new(executables: &[String], libraries: &[String]) -> Self {
        let kinds = [
            ("bin", executables),
            ("sbin", executables),
            ("lib", libraries),
            ("lib64", libraries),
        ];
        let compile = |(folder, patterns): (&'static str, &[String])| {
            let patterns = patterns
                .iter()
                .filter_map(|pattern| Regex::new(pattern).ok());
            patterns
                .map(|pattern| (folder, pattern))
                .collect::<Vec<_>>()
        };
        Self(kinds.into_iter().flat_map(compile).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn found_in(&self, prefix: &Path) -> Option<PathBuf> {
        self.0.iter().find_map(|(folder, pattern)| {
            let mut entries = prefix.join(folder).read_dir().ok()?.flatten();
            Some(
                entries
                    .find(|entry| pattern.is_match(&entry.file_name().to_string_lossy()))?
                    .path(),
            )
        })
    }
}

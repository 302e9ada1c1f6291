//! What a spec does to the environment of somebody who uses it.
//!
//! Part of it follows from the folders in the prefix ([`Inspections`]). The rest comes from recipe
//! code, which runs once for each installation; its answer is kept in [`Records`].

mod inspections;
mod records;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use spkg_config::Node;
use spkg_python::build::RunEnvironment;
use spkg_shell::{Change, Changes, Op, is_system_path};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, traverse};
use spkg_store::Installs;

pub use inspections::Inspections;
pub use records::{Reader, Records};

use crate::Result;

/// Gives the folder of a spec in a view, or `None` if the view leaves it out.
pub type View<'a> = &'a dyn Fn(&ConcreteSpec) -> Option<PathBuf>;

/// The variable that lists the hashes which `load` has loaded.
pub const LOADED_HASHES: &str = "SPACK_LOADED_HASHES";

/// What recipe code says about each installation, by hash.
pub type RecipeEnvironments = FxHashMap<Name, RunEnvironment>;

/// The installed specs that using `roots` involves, each after its dependencies.
pub fn closure(roots: &[ConcreteSpec], installs: &Installs) -> Vec<ConcreteSpec> {
    let specs = traverse(roots, Order::Topological, DepTypes::LINK_RUN)
        .into_iter()
        .rev();
    specs
        .filter(|s| s.is_external() || installs.is_installed(s.dag_hash()))
        .cloned()
        .collect()
}

/// The site's modules that using `roots` takes: those of the externals that they link or run.
pub fn site_modules(roots: &[ConcreteSpec]) -> Vec<String> {
    let specs = traverse(roots, Order::Post, DepTypes::LINK_RUN);
    let names: IndexSet<_> = specs.into_iter().flat_map(modules_of).collect();
    names.into_iter().cloned().collect()
}

/// The `modules` of an external.
pub(crate) fn modules_of(spec: &ConcreteSpec) -> &[String] {
    spec.external.as_ref().map_or(&[], |it| &it.modules)
}

/// The changes that make `roots` and what they need usable: those of `load`, and with a view those
/// of activating an environment. `recipes` covers the [`closure`] of the roots.
pub fn changes(
    roots: &[ConcreteSpec],
    installs: &Installs,
    inspections: &Inspections,
    recipes: &RecipeEnvironments,
    view: Option<View<'_>>,
) -> Result<Changes> {
    let mut specs = closure(roots, installs);
    let mut changes = Changes::new();
    // Many specs share the folder of a view, which need be looked at only once.
    let folder = |spec| {
        view.and_then(|view| view(spec))
            .map_or_else(|| installs.prefix(spec), Ok)
    };
    let (mut inspected, mut searched) = (FxHashSet::default(), FxHashSet::default());
    let mut for_dependents = FxHashMap::<&str, Vec<&Changes>>::default();
    let mut programs: FxHashSet<&ConcreteSpec> = roots.iter().collect();
    let in_order = specs.clone();
    for spec in &in_order {
        let folder = folder(spec)?;
        if inspected.insert(folder.clone()) {
            changes.extend(inspections.of(&folder));
        }
        programs.extend(spec.dependencies_of(DepTypes::RUN).map(|edge| &edge.spec));
        let answers = recipes.get(spec.dag_hash()).into_iter();
        for (dependency, added) in answers.flat_map(|answer| &answer.from_dependencies) {
            for_dependents.entry(dependency).or_default().push(added);
        }
    }
    // Externals go first, so that a folder full of other software ends up last in each path.
    specs.sort_by_key(|spec| !spec.is_external());
    for spec in &specs {
        let folder = folder(spec)?;
        if programs.contains(spec) && searched.insert(folder.clone()) {
            changes.extend(program_folders(&folder));
        }
        let own = recipes.get(spec.dag_hash()).map(|answer| &answer.own);
        let added = for_dependents
            .get(spec.dag_hash())
            .into_iter()
            .flatten()
            .copied();
        changes.extend(added.chain(own).flatten().cloned());
        changes.extend(configured(spec));
    }
    if let Some(view) = view {
        project(&mut changes, &specs, installs, view)?;
    }
    Ok(without_repeats(changes))
}

/// Of the times that one path is put first in a list, only the last counts.
fn without_repeats(changes: Changes) -> Changes {
    let mut seen = FxHashSet::default();
    let is_needed = |change: &Change| change.op != Op::PrependPath || seen.insert(change.clone());
    let mut kept: Vec<_> = changes.into_iter().rev().filter(is_needed).collect();
    kept.reverse();
    Changes(kept)
}

fn program_folders(prefix: &Path) -> Changes {
    let mut changes = Changes::new();
    if prefix.is_absolute() && !is_system_path(&prefix.to_string_lossy()) {
        for folder in ["bin", "bin64"]
            .map(|name| prefix.join(name))
            .iter()
            .filter(|f| f.is_dir())
        {
            changes.prepend_path("PATH", folder.to_string_lossy());
        }
    }
    changes
}

/// An external's `extra_attributes:environment`.
fn configured(spec: &ConcreteSpec) -> Changes {
    let external = spec.external.as_ref();
    let written = external.and_then(|external| external.extra_attributes.get("environment"));
    let read = |json: &serde_json::Value| {
        spkg_config::environment_changes(&Node::from(json.clone()), str::to_owned)
    };
    written.map(read).unwrap_or_default()
}

/// Replaces the prefixes of `specs` by their places in a view.
pub(crate) fn project(
    changes: &mut Changes,
    specs: &[ConcreteSpec],
    installs: &Installs,
    view: View<'_>,
) -> Result<()> {
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let mut places = FxHashMap::default();
    for spec in specs.iter().filter(|spec| !spec.is_external()) {
        if let Some(place) = view(spec) {
            places.insert(text(installs.prefix(spec)?), text(place));
        }
    }
    let lengths: BTreeSet<usize> = places.keys().map(String::len).collect();
    // Without a hash in it, one prefix can be the start of another, so the longest wins.
    let leading = |text: &str| {
        lengths
            .iter()
            .rev()
            .find_map(|n| Some((*n, places.get(text.get(..*n)?)?)))
    };
    for change in &mut changes.0 {
        let (mut projected, mut rest) = (String::new(), change.value.as_str());
        while let Some(slash) = rest.find('/') {
            let (length, place) = leading(&rest[slash..]).map_or((1, "/"), |(n, place)| (n, place));
            projected.extend([&rest[..slash], place]);
            rest = &rest[slash + length..];
        }
        change.value = projected + rest;
    }
    Ok(())
}

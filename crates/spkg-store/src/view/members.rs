//! Which packages a view holds, and in which folder each goes.

use std::path::PathBuf;
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use spkg_host::tree::stays_below;
use spkg_spec::{ConcreteSpec, DepTypes, Format, FormatContext, Node, Order, Spec, traverse};

use super::{Reach, Result, View, ViewError, ViewRecipes};
use crate::prefix::SPEC;
use crate::{Installs, METADATA};

/// A package of a view.
pub(super) struct Member {
    pub(super) spec: ConcreteSpec,
    pub(super) prefix: PathBuf,
    /// Relative to the view's root; empty for the root itself.
    pub(super) folder: PathBuf,
    pub(super) extends_python: bool,
    /// A package that is installed again keeps its hash, but may have other files.
    pub(super) installed: Option<SystemTime>,
}

/// Dependents come before their dependencies, so their files win.
pub(super) fn of(
    view: &View,
    roots: &[ConcreteSpec],
    installs: &Installs,
    recipes: &dyn ViewRecipes,
) -> Result<Vec<Member>> {
    let deptypes = match view.reach {
        Reach::Roots => DepTypes::empty(),
        Reach::Run => DepTypes::RUN,
        Reach::LinkAndRun => DepTypes::LINK_RUN,
    };
    let mut specs = traverse(roots, Order::Topological, deptypes);
    specs.retain(|spec| {
        let matches = |condition| satisfies(spec, condition, recipes);
        !spec.is_external()
            && installs.is_installed(spec.dag_hash())
            && (view.select.is_empty() || view.select.iter().any(matches))
            && !view.exclude.iter().any(matches)
    });
    drop_older_runtimes(&mut specs, recipes);

    let mut members = Vec::new();
    let mut taken = FxHashMap::default();
    for spec in specs {
        // Opening the recipes takes longer than all the rest of an install with nothing to do.
        let may_matter = !view.projections.is_empty() || spec.direct_dependency("python").is_some();
        let extendee = may_matter.then(|| recipes.extendee(spec)).flatten();
        let folder = project(view, extendee.unwrap_or(spec), recipes)?;
        if let Some(other) = taken.insert((folder.clone(), &spec.name), spec) {
            return Err(ViewError::SameFolder(other.clone(), spec.clone()));
        }
        let extends_python = extendee.is_some_and(|extendee| extendee.name == "python");
        let prefix = installs.prefix(spec)?;
        let spec_file = std::fs::metadata(prefix.join(METADATA).join(SPEC));
        members.push(Member {
            spec: spec.clone(),
            prefix,
            installed: spec_file.and_then(|file| file.modified()).ok(),
            folder,
            extends_python,
        });
    }
    Ok(members)
}

fn satisfies(spec: &ConcreteSpec, condition: &Spec, recipes: &dyn ViewRecipes) -> bool {
    spec.satisfies_with(condition, &|node: &Node, wanted: &Spec| {
        recipes.provides(node, wanted)
    })
}

fn drop_older_runtimes(specs: &mut Vec<&ConcreteSpec>, recipes: &dyn ViewRecipes) {
    let mut newest = FxHashMap::default();
    let mut older = Vec::new();
    for &spec in specs.iter() {
        let known = newest.entry(&spec.name).or_insert(spec);
        // Only a name that appears twice is worth reading a recipe for.
        if *known != spec && recipes.is_runtime(spec) {
            older.push(if spec.version > known.version {
                std::mem::replace(known, spec)
            } else {
                spec
            });
        }
    }
    specs.retain(|spec| !older.contains(spec));
}

pub(super) fn project(
    view: &View,
    spec: &ConcreteSpec,
    recipes: &dyn ViewRecipes,
) -> Result<PathBuf> {
    let mut rules = view.projections.iter();
    let Some((_, format)) = rules.find(|(condition, _)| satisfies(spec, condition, recipes)) else {
        return Ok(PathBuf::new());
    };
    let context = FormatContext {
        package: Some(&|spec, path| recipes.attribute(spec, path)),
        ..FormatContext::default()
    };
    let folder = Format::parse(format)?.render_path(spec, &context)?;
    if !folder.as_os_str().is_empty() && !stays_below(&folder) {
        return Err(ViewError::Escapes(format.clone()));
    }
    Ok(folder)
}

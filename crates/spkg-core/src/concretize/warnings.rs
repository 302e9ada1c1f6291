//! What a user should know about a graph that was solved.

use std::collections::BTreeSet;

use spkg_solve::{Externals, MixedRocm, Problem, some_of};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Version, traverse};

use crate::{Level, Notice, Reporter};

pub(super) fn about(problem: &Problem<'_>, roots: &[ConcreteSpec], reporter: &dyn Reporter) {
    let nodes = traverse(roots, Order::Pre, DepTypes::ALL);
    for node in nodes.iter().filter(|node| !node.is_external()) {
        if problem.is_deprecated(node) {
            reporter.warn(format_args!("{}@{} is deprecated", node.name, node.version));
        }
    }
    unknown_preferences(problem, &nodes, reporter);
    broken_providers(problem, &nodes, reporter);
    for root in roots {
        mixed_rocm(problem, root, reporter);
    }
}

pub(super) fn of_unused_externals(externals: &Externals<'_>, reporter: &dyn Reporter) {
    for entry in externals.unversioned() {
        reporter.warn(format_args!(
            "{}: the external `{}` has no single version, and is not used",
            entry.origin, entry.spec
        ));
    }
    for fault in externals.faults() {
        reporter.warn_of("an external is not used", crate::Error::other(fault));
    }
}

/// The solver keeps to one release wherever it can, so a mix is what the site or the request forces.
fn mixed_rocm(problem: &Problem<'_>, root: &ConcreteSpec, reporter: &dyn Reporter) {
    let Some(MixedRocm { lead, others }) = MixedRocm::find(problem.recipes, root) else {
        return;
    };
    let label = |part: &ConcreteSpec| format!("{}@{}", part.name, part.version);
    let text = format!(
        "{} mixes releases of ROCm, because no single one meets the request and the settings: {} \
         is used with {}",
        root.name,
        label(&lead),
        some_of(others.iter().map(label))
    );
    let hint = "declare every part of one release under `externals`".to_owned();
    reporter.notice(Notice::new(Level::Warning, text).with_hints([hint]));
}

/// An entry of `packages:NAME:version` that names no version has had no say.
fn unknown_preferences(problem: &Problem<'_>, nodes: &[&ConcreteSpec], reporter: &dyn Reporter) {
    let names: BTreeSet<_> = nodes.iter().map(|node| &node.name).collect();
    for name in names {
        let (Some(settings), Ok(Some(recipe))) = (
            problem.packages.get(name),
            problem.recipes.recipe(name, None),
        ) else {
            continue;
        };
        for entry in &settings.versions {
            let externals = || problem.externals.named(name).unwrap_or_default();
            let is_known = entry.exact().is_some_and(Version::is_git)
                || recipe.versions.iter().any(|it| entry.contains(&it.version))
                || externals().iter().any(|it| entry.contains(&it.version));
            if !is_known {
                reporter.warn(format_args!(
                    "{}: {name} has no version {}, so this preference has no effect",
                    entry.origin, entry.value
                ));
            }
        }
    }
}

/// A recipe that does not load provides nothing, so the solve went past it without a word.
fn broken_providers(problem: &Problem<'_>, nodes: &[&ConcreteSpec], reporter: &dyn Reporter) {
    let edges = nodes.iter().flat_map(|node| &node.dependencies);
    let chosen: BTreeSet<_> = edges
        .flat_map(|edge| edge.virtuals.iter().map(|name| (name, &edge.spec.name)))
        .collect();
    let mut passed_over = BTreeSet::new();
    for (name, provider) in chosen {
        let listed = problem.packages.providers.get(name).into_iter().flatten();
        let names = listed.map(|it| it.value.name_or_empty());
        passed_over.extend(names.take_while(|name| name != provider));
    }
    for name in passed_over {
        if let Err(error) = problem.recipes.recipe(name, None) {
            reporter.warn(format_args!("a preferred provider is not used: {error}"));
        }
    }
}

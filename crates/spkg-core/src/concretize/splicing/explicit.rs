//! `concretizer:splice:explicit`, which changes the answer after it has been solved.

use spkg_config::{ExplicitSplice, Sourced};
use spkg_solve::Problem;
use spkg_spec::{ConcreteSpec, External, Name, Node, Spec, same_splices};

use crate::concretize::attempt::Attempt;
use crate::concretize::requests::already_concrete;
use crate::{Context, Result};

/// Makes each configured splice, in order, in the `roots` that have its target.
pub(in crate::concretize) fn apply(
    attempt: &Attempt<'_>,
    problem: &Problem<'_>,
    requests: &[Spec],
    roots: &mut [ConcreteSpec],
) -> Result<()> {
    let recipes = attempt.recipes;
    let provides = |node: &Node, wanted: &Spec| recipes.provides(node, wanted);
    let virtuals_of = |node: &Node| -> Vec<Name> {
        let recipe = recipes.of_node(node).ok();
        let provided = recipe.iter().flat_map(|recipe| &recipe.provided);
        let provided = provided.filter(|it| node.satisfies(&it.when));
        provided.filter_map(|it| it.spec.name.clone()).collect()
    };
    for splice in &problem.concretizer.explicit_splices {
        let has_target = |root: &ConcreteSpec| root.contains(&splice.target, &provides);
        // A configuration that many machines share may name a replacement that this one lacks.
        if !roots.iter().any(has_target) {
            continue;
        }
        let replacement = find_replacement(attempt, problem, splice)
            .with_context(|| format!("{}: cannot find what to splice in", splice.origin))?;
        for (root, request) in roots.iter_mut().zip(requests) {
            if !has_target(root) {
                continue;
            }
            let Some(spliced) = root.splice(&replacement, splice.transitive, &virtuals_of) else {
                return Err(misfit(splice, &replacement, root).into());
            };
            let satisfies = |spec: &ConcreteSpec| spec.satisfies_with(request, &provides);
            if satisfies(root) && !satisfies(&spliced) {
                attempt.reporter().warn(format_args!(
                    "with {} spliced in, {} no longer satisfies `{request}`",
                    replacement.label(),
                    root.name
                ));
            }
            *root = spliced;
        }
        let same = same_splices(&*roots);
        for root in roots.iter_mut() {
            *root = same.get(root).unwrap_or(root).clone();
        }
    }
    Ok(())
}

fn misfit(
    splice: &Sourced<ExplicitSplice>,
    replacement: &ConcreteSpec,
    root: &ConcreteSpec,
) -> spkg_config::Remark {
    let (new, root) = (replacement.label(), root.label());
    let problem = format!("cannot splice {new} into {root}");
    splice.origin.remark(problem).hint(
        "it must have the name of a link or run dependency, or provide every virtual that one is used for",
    )
}

/// A configured external need not have been installed, or used in any solve.
fn find_replacement(
    attempt: &Attempt<'_>,
    problem: &Problem<'_>,
    splice: &ExplicitSplice,
) -> Result<ConcreteSpec> {
    let wanted = &splice.replacement;
    let configured = problem.packages.by_name.iter();
    let configured = configured.filter(|(_, settings)| !settings.externals.is_empty());
    for (name, _) in configured {
        let mut externals = problem.externals.named(name)?.into_iter();
        if let Some(external) = externals.find(|it| it.satisfies(wanted)) {
            return with_prefix(external, problem);
        }
    }
    already_concrete(attempt.workspace, wanted)?.context("it has no hash")
}

/// An external that names only modules gets its prefix, and keeps the hash of its entry.
fn with_prefix(spec: ConcreteSpec, problem: &Problem<'_>) -> Result<ConcreteSpec> {
    let mut node = spec.node().clone();
    if let Some(External {
        path: path @ None, ..
    }) = &mut node.external
    {
        *path = problem.recipes.external_prefix(&spec)?;
    }
    Ok(ConcreteSpec::with_hash(node, spec.dag_hash()))
}

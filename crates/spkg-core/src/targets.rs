//! From the specs that a user names to the concrete specs to work on.

use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::{SolveOptions, concretize_specs};
use crate::{Error, Result, Workspace, bail};

/// The specs named, as the active environment has them if it does. Without any, all that it has.
pub fn targets(
    workspace: &Workspace,
    specs: &[Spec],
    solve: &SolveOptions,
) -> Result<Vec<ConcreteSpec>> {
    if !specs.is_empty() {
        return specs
            .iter()
            .map(|spec| target(workspace, spec, solve))
            .collect();
    }
    let Some(environment) = workspace.environment()? else {
        return Err(Error::usage(
            "this command needs a spec, or an active environment",
        ));
    };
    let locked = environment.lockfile()?.specs();
    if locked.is_empty() {
        return Err(
            Error::refused(format!("{} has no concrete specs", environment.name()?))
                .hint("run `spkg concretize`"),
        );
    }
    Ok(locked.into_iter().cloned().collect())
}

/// The spec as the active environment has it, or else as it is solved.
pub fn target(workspace: &Workspace, spec: &Spec, solve: &SolveOptions) -> Result<ConcreteSpec> {
    if let Some(environment) = workspace.environment()? {
        let lockfile = environment.lockfile()?;
        let roots = lockfile.all_roots();
        let mut found = lockfile.specs();
        found.retain(|locked| locked.satisfies(spec));
        let is_root = |locked: &&ConcreteSpec| roots.iter().any(|root| root.concrete == **locked);
        if found.iter().any(is_root) {
            found.retain(is_root);
        }
        match found[..] {
            [] => {}
            [only] => return Ok(only.clone()),
            _ => {
                let labels: Vec<String> = found.iter().map(|locked| locked.label()).collect();
                return Err(
                    Error::refused(format!("`{spec}` matches {}", labels.join(", ")))
                        .hint("choose one by its `/hash`"),
                );
            }
        }
    }
    match concretize_specs(workspace, std::slice::from_ref(spec), solve)?.pop() {
        Some(concrete) => Ok(concrete),
        None => bail!("`{spec}` has no solution"),
    }
}

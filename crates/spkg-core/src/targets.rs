//! From a spec as the user wrote it to the concrete spec to work on.

use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::{SolveOptions, concretize_specs};
use crate::{Error, Result, Workspace, bail};

/// The spec as the active environment has it, or else as it is solved.
pub fn target(workspace: &Workspace, spec: Spec, solve: &SolveOptions) -> Result<ConcreteSpec> {
    if let Some(environment) = workspace.environment()? {
        let lockfile = environment.lockfile()?;
        let roots = lockfile.all_roots();
        let mut found = lockfile.specs();
        found.retain(|locked| locked.satisfies(&spec));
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
    match concretize_specs(workspace, std::slice::from_ref(&spec), solve)?.pop() {
        Some(concrete) => Ok(concrete),
        None => bail!("`{spec}` has no solution"),
    }
}

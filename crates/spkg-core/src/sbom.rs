//! One software bill of materials for some specs, or for an environment.

use indexmap::IndexSet;
use spkg_build::sbom::Sboms;
pub use spkg_build::sbom::Standard;
use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::SolveOptions;
use crate::installed::Selector;
use crate::targets::target;
use crate::{Error, Result, Workspace};

/// The document, as JSON, for `specs` and all below them. Without any it is for the environment.
pub fn document(
    workspace: &Workspace,
    specs: &[Spec],
    standard: Standard,
    solve: &SolveOptions,
) -> Result<String> {
    let (name, roots) = match (specs, workspace.environment()?) {
        ([], None) => {
            return Err(Error::usage(
                "this command needs a spec, or an active environment",
            ));
        }
        ([], Some(environment)) => {
            let roots = environment.lockfile()?.all_roots().into_iter();
            let roots: IndexSet<_> = roots.map(|root| root.concrete.clone()).collect();
            let name = environment.name()?;
            if roots.is_empty() {
                return Err(Error::refused(format!("{name} has no concrete specs"))
                    .hint("run `spkg concretize`"));
            }
            (name, roots)
        }
        _ => {
            let roots = specs.iter().map(|spec| root(workspace, spec, solve));
            let roots: IndexSet<_> = roots.collect::<Result<_>>()?;
            let name = |it: &ConcreteSpec| format!("{}-{}", it.name, it.version);
            (Vec::from_iter(roots.iter().map(name)).join(" "), roots)
        }
    };
    let mut unknown = |spec: &ConcreteSpec, error| {
        let loss = format!(
            "the document lacks the sources and licence of {}",
            spec.label()
        );
        workspace.reporter().warn_of(loss, error);
    };
    let sboms = Sboms::new(workspace.store()?, Some(workspace.recipes()?));
    let document = sboms.document(&name, &Vec::from_iter(roots), standard, &mut unknown)?;
    Ok(serde_json::to_string_pretty(&document)?)
}

/// The installation that `spec` names or, if there is none, what would be installed.
fn root(workspace: &Workspace, spec: &Spec, solve: &SolveOptions) -> Result<ConcreteSpec> {
    let installed = Selector::everywhere(workspace);
    if workspace.environment()?.is_none() && !installed.any(std::slice::from_ref(spec))?.is_empty()
    {
        return Ok(installed.one(spec, None)?.spec);
    }
    let root = target(workspace, spec, solve)?;
    if !root.is_external() && !workspace.store()?.installs()?.is_installed(root.dag_hash()) {
        let news = format!(
            "{} is not installed, so this is what it would have",
            root.label()
        );
        workspace.reporter().status(news);
    }
    Ok(root)
}

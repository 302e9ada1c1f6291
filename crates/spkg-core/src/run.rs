//! The variables with which a command can use packages, which are installed if need be.

use spkg_build::Observer;
use spkg_modules::run::LOADED_HASHES;
use spkg_shell::Variables;
use spkg_spec::ConcreteSpec;

use crate::environments::{ActivateOptions, Place, activate};
use crate::install::{self, InstallOptions};
use crate::installed::Selector;
use crate::{Error, Result, Workspace};

/// All the variables of a shell that has activated the environment, if there is one, and loaded
/// the specs. `observer` is called once no question is left for the user.
pub fn variables<O: Observer>(
    workspace: &Workspace,
    options: &InstallOptions,
    observer: impl FnOnce() -> Result<O>,
) -> Result<Variables> {
    let roots = match already_installed(workspace, options)? {
        Some(roots) => roots,
        None => {
            let prepared = install::plan(workspace, options)?.prepare()?;
            let roots = prepared.plan.roots().to_vec();
            prepared.run(observer()?)?.into_result()?;
            roots
        }
    };
    let mut variables = workspace.variables()?.clone();
    if let Some(environment) = workspace.environment()? {
        let choice = ActivateOptions {
            place: Place::Folder(environment.folder().to_string_lossy().into_owned()),
            ..ActivateOptions::default()
        };
        variables = activate(workspace, &choice)?.variables;
        if options.specs.is_empty() && environment.view(spkg_env::DEFAULT_VIEW)?.is_some() {
            return Ok(variables);
        }
    }
    let mut changes = workspace.run_environment(&roots, None)?;
    for root in &roots {
        changes.prepend_path(LOADED_HASHES, root.dag_hash());
    }
    changes.apply(&mut variables);
    Ok(variables)
}

/// Outside an environment, specs that each match one installation need no solve.
fn already_installed(
    workspace: &Workspace,
    options: &InstallOptions,
) -> Result<Option<Vec<ConcreteSpec>>> {
    if workspace.environment()?.is_some() {
        return Ok(None);
    }
    if options.specs.is_empty() {
        let problem = "this command needs a spec, or an active environment";
        return Err(Error::usage(problem).hint("for example, `spkg run cmake -- cmake --version`"));
    }
    let (selector, mut roots) = (Selector::new(workspace)?, Vec::new());
    for spec in &options.specs {
        match &selector.any(std::slice::from_ref(spec))?[..] {
            [only] => roots.push(only.spec.clone()),
            _ => return Ok(None),
        }
    }
    Ok(Some(roots))
}

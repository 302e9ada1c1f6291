//! From the specs on a command line to the concrete specs to work on.

use anyhow::{Result, bail};
use spkg_spec::{ConcreteSpec, Spec};

use crate::concretize::{SolveArgs, concretize_specs};
use crate::failure::Usage;
use crate::session::{Session, SpecArgs};

/// The specs named, as the active environment has them if it does. Without any, all that it has.
pub(crate) fn targets(
    session: &Session,
    specs: &SpecArgs,
    solve: &SolveArgs,
) -> Result<Vec<ConcreteSpec>> {
    if !specs.is_empty() {
        return specs
            .parse(session)?
            .into_iter()
            .map(|spec| target(session, spec, solve))
            .collect();
    }
    let Some(environment) = session.environment()? else {
        return Err(Usage("this command needs a spec, or an active environment".into()).into());
    };
    let locked = environment.lockfile()?.specs();
    if locked.is_empty() {
        bail!(
            "{} has no concrete specs\nhint: run `spkg concretize`",
            environment.name()?
        );
    }
    Ok(locked.into_iter().cloned().collect())
}

/// The one spec that these words name.
pub(crate) fn one_target(
    session: &Session,
    words: &[String],
    solve: &SolveArgs,
) -> Result<ConcreteSpec> {
    match <[Spec; 1]>::try_from(session.parse_specs(words)?) {
        Ok([spec]) => target(session, spec, solve),
        Err(_) => Err(Usage("this command takes exactly one spec".into()).into()),
    }
}

/// The spec as the active environment has it, or else as it is solved.
pub(crate) fn target(session: &Session, spec: Spec, solve: &SolveArgs) -> Result<ConcreteSpec> {
    if let Some(environment) = session.environment()? {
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
                bail!(
                    "`{spec}` matches {}\nhint: choose one by its `/hash`",
                    labels.join(", ")
                );
            }
        }
    }
    match concretize_specs(session, std::slice::from_ref(&spec), solve)?.pop() {
        Some(concrete) => Ok(concrete),
        None => bail!("`{spec}` has no solution"),
    }
}

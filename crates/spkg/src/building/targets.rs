//! From the specs on a command line to the concrete specs to work on.

use anyhow::{Result, bail};
use spkg_build::Tests;
use spkg_env::Lockfile;
use spkg_spec::{ConcreteSpec, Spec};

use crate::failure::Usage;
use crate::session::{Session, SpecArgs};

#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct SolveArgs {
    /// Allow deprecated versions
    #[arg(long)]
    pub(crate) deprecated: bool,
}

/// Concretizes specs outside any environment.
pub(crate) fn concretize(
    session: &Session,
    specs: &[Spec],
    _: &SolveArgs,
    _: Option<Tests>,
) -> Result<Vec<ConcreteSpec>> {
    let from_file = |spec: &Spec| match spec
        .hash
        .as_ref()
        .and_then(|hash| session.spec_from_file(hash))
    {
        Some(concrete) => Ok(concrete),
        None => bail!("cannot concretize `{spec}`"),
    };
    specs.iter().map(from_file).collect()
}

/// Concretizes what the environment's lockfile lacks, and saves the result if `write`.
pub(crate) fn lock_environment(
    _: &Session,
    _: &SolveArgs,
    _: Option<Tests>,
    _write: bool,
) -> Result<Lockfile> {
    bail!("cannot concretize the environment")
}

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

fn target(session: &Session, spec: Spec, solve: &SolveArgs) -> Result<ConcreteSpec> {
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
    match concretize(session, std::slice::from_ref(&spec), solve, None)?.pop() {
        Some(concrete) => Ok(concrete),
        None => bail!("`{spec}` has no solution"),
    }
}

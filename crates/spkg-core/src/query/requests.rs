//! What an environment asks for, and how far each request has come.

use std::collections::{HashMap, HashSet};

use spkg_env::{Environment, OutlinedRoot};
use spkg_spec::{ConcreteSpec, InstallStatus, Spec};
use spkg_store::Installs;

use crate::{Result, installed};

/// The roots of an environment, each list in order.
#[derive(Debug)]
pub struct Requests<'a> {
    /// Those of each group of the manifest, with its name.
    pub groups: Vec<(&'a str, Vec<Requested<'a>>)>,
    /// Those of the environments that it includes.
    pub included: Vec<Requested<'a>>,
}

/// One root.
#[derive(Debug)]
pub struct Requested<'a> {
    pub spec: &'a Spec,
    /// The hash that it is locked to, if it is.
    pub hash: Option<&'a str>,
    pub status: InstallStatus,
}

/// Reads only the outline of the lockfile, and none of its specs.
pub fn requests<'a>(environment: &'a Environment, installs: &Installs) -> Result<Requests<'a>> {
    let (declared, outline) = (environment.groups()?, environment.outline()?);
    let mut groups = Vec::new();
    for group in declared {
        let own = outline.roots.iter().filter(|it| it.group == group.name);
        let locked: HashMap<_, _> = own.map(|root| (root.spec.to_string(), root)).collect();
        let roots = group.roots.iter();
        let roots = roots.map(|root| (&root.value, locked.get(&root.to_string()).copied()));
        groups.push((group.name.as_str(), describe(roots, installs)?));
    }
    let included = outline.included_roots.iter();
    let included = describe(included.map(|root| (&root.spec, Some(root))), installs)?;
    Ok(Requests { groups, included })
}

fn describe<'a>(
    roots: impl Iterator<Item = (&'a Spec, Option<&'a OutlinedRoot>)>,
    installs: &Installs,
) -> Result<Vec<Requested<'a>>> {
    let mut described = Vec::new();
    for (spec, locked) in roots {
        let hash = locked.map(|root| root.hash.as_str());
        let status = match hash.map(|hash| installs.get(hash)).transpose()?.flatten() {
            Some(install) => installed::status(installs, &install.spec),
            None if locked.is_some_and(|root| root.is_external) => InstallStatus::External,
            None => InstallStatus::Absent,
        };
        described.push(Requested { spec, hash, status });
    }
    described.sort_by_cached_key(|root| (root.spec.name.clone(), root.spec.to_string()));
    Ok(described)
}

/// Those of `specs` that are roots of the environment, or of one that it includes.
pub fn roots_among(environment: &Environment, specs: &[ConcreteSpec]) -> Result<Vec<ConcreteSpec>> {
    let outline = environment.outline()?;
    let locked = outline.roots.iter().chain(&outline.included_roots);
    let hashes: HashSet<_> = locked.map(|root| root.hash.as_str()).collect();
    let is_root = |spec: &&ConcreteSpec| hashes.contains(spec.dag_hash());
    Ok(specs.iter().filter(is_root).cloned().collect())
}

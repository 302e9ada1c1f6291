//! The concrete specs that `concretizer:reuse` lets a solve choose from.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Context, Result};
use spkg_config::{Concretizer, Reuse, ReuseKind, ReuseSource};
use spkg_env::Lockfile;
use spkg_recipe::Recipes;
use spkg_solve::{CatalogError, Reusable};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Name, Order, traverse};
use spkg_store::Installs;

use crate::Workspace;

type ByName = HashMap<Name, Vec<ConcreteSpec>>;

enum Pool {
    Store,
    Caches,
    Listed(ByName),
}

pub(super) struct Candidates<'a> {
    workspace: &'a Workspace,
    recipes: &'a Recipes,
    reuse: &'a Reuse,
    host_compatible: bool,
    installs: Arc<Installs>,
    /// Each with the filters that apply to it.
    pools: Vec<(Pool, Option<&'a ReuseSource>)>,
}

fn listed<'s>(roots: impl IntoIterator<Item = &'s ConcreteSpec>) -> Pool {
    just(traverse(roots, Order::Pre, DepTypes::ALL))
}

/// These specs, without what they depend on.
fn just<'s>(specs: impl IntoIterator<Item = &'s ConcreteSpec>) -> Pool {
    let mut by_name = ByName::new();
    for spec in specs {
        by_name
            .entry(spec.name.clone())
            .or_default()
            .push(spec.clone());
    }
    Pool::Listed(by_name)
}

impl<'a> Candidates<'a> {
    /// `locked` are the active environment's roots; `offered` may be reused in any case.
    pub(super) fn new(
        workspace: &'a Workspace,
        recipes: &'a Recipes,
        concretizer: &'a Concretizer,
        locked: &[ConcreteSpec],
        offered: &[ConcreteSpec],
    ) -> Result<Self> {
        let reuse = &concretizer.reuse;
        let mut pools = vec![(just(offered), None)];
        for source in reuse.sources.iter().filter(|_| reuse.enabled) {
            let pool = match &source.kind {
                ReuseKind::External => continue,
                ReuseKind::Local => Pool::Store,
                // Solves run on several threads, which must not each ask the mirrors.
                ReuseKind::BuildCache => workspace.cached_specs().map(|_| Pool::Caches)?,
                ReuseKind::Environment(None) => {
                    let included = workspace
                        .environment()?
                        .map(|it| it.read_included())
                        .transpose()?
                        .unwrap_or_default();
                    let included = included
                        .iter()
                        .flat_map(|it| it.lockfile.all_roots())
                        .map(|root| &root.concrete);
                    listed(locked.iter().chain(included))
                }
                ReuseKind::Environment(Some(name)) => {
                    let folder = workspace
                        .find_environment(name)
                        .context("cannot reuse the specs of an environment")?;
                    listed(
                        Lockfile::read(&folder.join(spkg_env::LOCKFILE))?
                            .unwrap_or_default()
                            .specs(),
                    )
                }
            };
            pools.push((pool, Some(source)));
        }
        Ok(Self {
            workspace,
            recipes,
            reuse,
            host_compatible: concretizer.host_compatible,
            installs: workspace.store()?.installs()?,
            pools,
        })
    }

    fn find(&self, name: &str) -> Result<Vec<ConcreteSpec>> {
        let mut found = Vec::new();
        for (pool, filters) in &self.pools {
            let specs = match pool {
                Pool::Store => self.installs.named(name)?,
                Pool::Caches => self.cached(name)?,
                Pool::Listed(by_name) => by_name.get(name).cloned().unwrap_or_default(),
            };
            let passes =
                |spec: &ConcreteSpec| filters.is_none_or(|source| self.passes(source, spec));
            found.extend(specs.into_iter().filter(passes));
        }
        Ok(found)
    }

    fn passes(&self, source: &ReuseSource, spec: &ConcreteSpec) -> bool {
        let matches =
            |wanted| spec.satisfies_with(wanted, &|node, it| self.recipes.provides(node, it));
        (source.include.is_empty() || source.include.iter().any(matches))
            && !source.exclude.iter().any(matches)
    }

    /// Whether `reuse:from` lets an external through.
    pub(super) fn admits(&self, external: &ConcreteSpec) -> bool {
        let mut sources = self
            .reuse
            .sources
            .iter()
            .filter(|it| it.kind == ReuseKind::External);
        sources.any(|source| self.passes(source, external))
    }

    /// The externals that it [admits](Self::admits).
    pub(super) fn among<'e>(&'e self, externals: &'e dyn Reusable) -> impl Reusable + 'e {
        Admitted {
            candidates: self,
            externals,
        }
    }

    /// Most of a public cache is for other machines, and is not even decoded.
    fn cached(&self, name: &str) -> Result<Vec<ConcreteSpec>> {
        let host = self.workspace.host()?;
        let is_usable = |arch: &Arch| {
            arch.platform == host.platform
                && (!self.host_compatible || host.target.can_run(&arch.target))
        };
        Ok(self.workspace.cached_specs()?.named(name, &is_usable)?)
    }

    /// The builds of a compiler's package. Installed ones count even when nothing is reused.
    pub(super) fn compilers_named(&self, name: &str) -> Result<Vec<ConcreteSpec>> {
        let mut found = self.installs.named(name)?;
        found.extend(self.find(name)?);
        found.retain(|spec| !spec.is_external());
        found.sort_unstable();
        Ok(found)
    }
}

impl Reusable for Candidates<'_> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        Ok(self.find(name)?)
    }
}

struct Admitted<'a> {
    candidates: &'a Candidates<'a>,
    externals: &'a dyn Reusable,
}

impl Reusable for Admitted<'_> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        let mut specs = self.externals.named(name)?;
        specs.retain(|spec| self.candidates.admits(spec));
        Ok(specs)
    }
}

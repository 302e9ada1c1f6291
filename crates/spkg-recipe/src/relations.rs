//! Which packages may depend on which, under any condition.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Walker};
use rustc_hash::FxBuildHasher;
use spkg_spec::{Arch, DepTypes, Name, Spec, TargetRange};

use crate::{Error, Recipe, Recipes};

/// A set of names for each package.
pub type Relation = BTreeMap<Name, BTreeSet<Name>>;

/// How far [`Recipes::possible_dependencies`] looks.
#[derive(Clone, Copy, Debug)]
pub struct Reach<'a> {
    pub deptypes: DepTypes,
    pub transitive: bool,
    /// Whether a virtual stands for all its providers, or for itself.
    pub expand_virtuals: bool,
    /// Packages that require another platform or CPU family are left out.
    pub host: &'a Arch,
}

impl Recipes {
    /// What each of `names`, or each of its providers, may depend on; if transitive, those
    /// packages too.
    pub fn possible_dependencies(
        &self,
        names: &[&str],
        reach: Reach<'_>,
    ) -> Result<Relation, Error> {
        let mut pending = Vec::new();
        for &name in names {
            if self.is_virtual(name) {
                pending.extend_from_slice(self.providers(name));
            } else {
                pending.push(name.into());
            }
        }
        let mut found = Relation::new();
        while let Some(package) = pending.pop() {
            if found.contains_key(&package) {
                continue;
            }
            let direct = self.direct_dependencies(&*self.get(&package)?, reach);
            pending.extend(
                direct
                    .iter()
                    .filter(|name| reach.transitive && !self.is_virtual(name))
                    .cloned(),
            );
            found.insert(package, direct);
        }
        Ok(found)
    }

    /// The packages that may depend on `name` or on a virtual that it provides. A recipe that does
    /// not load depends on nothing.
    pub fn possible_dependents(
        &self,
        name: &str,
        transitive: bool,
    ) -> Result<BTreeSet<Name>, Error> {
        if !self.is_virtual(name) && !self.contains(name) {
            // For its error, which has the near match.
            self.get(name)?;
        }
        let mut edges = Vec::new();
        for package in self.names() {
            for (needed, _) in self.dependency_names(&package).unwrap_or_default() {
                let targets = self.providers(&needed).iter().chain([&needed]);
                edges.extend(targets.map(|target| (target.clone(), package.clone())));
            }
        }
        let mut found = BTreeSet::new();
        if transitive {
            let edges = edges.iter().map(|(from, to)| (from.as_str(), to.as_str()));
            let graph = DiGraphMap::<_, (), FxBuildHasher>::from_edges(edges);
            found.extend(Bfs::new(&graph, name).iter(&graph).map(Name::new));
        } else {
            found.extend(
                edges
                    .into_iter()
                    .filter(|(from, _)| from == name)
                    .map(|(_, to)| to),
            );
        }
        found.remove(name);
        Ok(found)
    }

    fn direct_dependencies(&self, recipe: &Recipe, reach: Reach<'_>) -> BTreeSet<Name> {
        let mut direct = BTreeSet::new();
        // A C library is always external, so what would build it never counts.
        if self.providers("libc").contains(&recipe.name) {
            return direct;
        }
        let directives = recipe
            .dependencies
            .iter()
            .filter(|directive| directive.types.intersects(reach.deptypes));
        for name in directives
            .filter_map(|directive| directive.spec.name.as_ref())
            .collect::<BTreeSet<_>>()
        {
            let is_possible = |name: &&Name| {
                self.get(name)
                    .is_ok_and(|recipe| suits(&recipe, reach.host))
            };
            match (self.is_virtual(name), reach.expand_virtuals) {
                (true, true) => {
                    direct.extend(self.providers(name).iter().filter(is_possible).cloned())
                }
                (true, false) => direct.extend([name.clone()]),
                (false, _) => direct.extend(Some(name).filter(is_possible).cloned()),
            }
        }
        direct
    }
}

/// Whether every unconditional requirement can be met on a machine like `host`.
fn suits(recipe: &Recipe, host: &Arch) -> bool {
    let mut machine = Spec::default();
    machine.arch.platform = Some(host.platform.clone());
    machine.arch.target = Some(TargetRange::new(format!("{}:", host.target.family())));
    let mut unconditional = recipe
        .requirements
        .iter()
        .filter(|requirement| requirement.when.is_empty());
    unconditional.all(|requirement| {
        requirement
            .specs
            .iter()
            .any(|spec| spec.intersects(&machine))
    })
}

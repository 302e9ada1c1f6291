//! What a store and its upstreams hold at one moment.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use spkg_spec::{ConcreteSpec, Name, Provides, Spec};

use crate::database::{Record, Tree, external_prefix};
use crate::{Result, Store};

/// Why a spec has a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It can be used.
    Installed,
    /// Spack's `deprecate` has replaced its prefix by a link to another.
    Deprecated,
    /// It is not installed, but something installed was built with it.
    Missing,
}

/// One record of a store.
#[derive(Clone, Debug)]
pub struct Install {
    /// The spec, with all its dependencies.
    pub spec: ConcreteSpec,
    /// Where it is. An external that is given by modules may have no prefix.
    pub prefix: Option<PathBuf>,
    /// Whether it is there.
    pub state: State,
    /// Whether it was asked for, and not only needed by something else.
    pub explicit: bool,
    /// When it was installed, in seconds since 1970.
    pub time: f64,
    /// What made the record, if not an installation.
    pub origin: Option<String>,
    /// The hash that has replaced it.
    pub deprecated_for: Option<Name>,
    /// Its store's position among the upstreams, or `None` for the store itself.
    pub upstream: Option<usize>,
}

/// A snapshot of a store and its upstreams. Specs are decoded when they are first asked for.
#[derive(Clone, Debug)]
pub struct Installs {
    store: Store,
    /// The store's own records, then those of each upstream.
    trees: Vec<Arc<Tree>>,
    /// Prefixes that a killed process left half-built and that we may not repair.
    interrupted: Vec<PathBuf>,
}

impl Installs {
    pub(crate) fn new(store: Store, trees: Vec<Arc<Tree>>, interrupted: Vec<PathBuf>) -> Self {
        Self {
            store,
            trees,
            interrupted,
        }
    }

    /// Whether the hash is installed, here or upstream. Nothing is decoded.
    pub fn is_installed(&self, hash: &str) -> bool {
        let found = self.record(hash).ok().flatten();
        found.is_some_and(|(_, record)| self.state(&record) == State::Installed)
    }

    /// Whether one store has a record of the hash: an upstream by its position, or with `None` ours.
    pub fn records(&self, upstream: Option<usize>, hash: &str) -> bool {
        let tree = self.trees.get(upstream.map_or(0, |position| position + 1));
        tree.is_some_and(|tree| matches!(tree.get(hash), Ok(Some(_))))
    }

    /// The record of a hash, in any state: the first that is installed, or else the first.
    pub fn get(&self, hash: &str) -> Result<Option<Install>> {
        self.record(hash)?
            .map(|(tree, record)| self.install(hash, tree, &record))
            .transpose()
    }

    /// The record of a hash that is installed, here or upstream.
    pub fn installed(&self, hash: &str) -> Result<Option<Install>> {
        self.record(hash)?
            .filter(|(_, record)| self.state(record) == State::Installed)
            .map(|(tree, record)| self.install(hash, tree, &record))
            .transpose()
    }

    /// The installed specs of one package, here and upstream: what a solve may reuse.
    pub fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>> {
        let hashes = self.hashes(|tree| tree.named(name))?;
        let installed = hashes.iter().filter(|hash| self.is_installed(hash));
        installed.map(|hash| self.spec(hash)).collect()
    }

    /// The names of the packages that are recorded as installed, here or upstream, each once.
    pub fn names(&self) -> Result<Vec<Name>> {
        let names = self.trees.iter().map(|tree| tree.installed_names());
        let mut names = names.collect::<Result<Vec<_>>>()?.concat();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// For each hash that is installed in the store itself, whether it is explicit and when it was
    /// installed. Nothing is decoded.
    pub fn own(&self) -> Result<impl Iterator<Item = (&Name, bool, f64)>> {
        Ok(self
            .records_of(0)?
            .filter(|(_, record)| self.state(record) == State::Installed)
            .map(|(hash, Record { facts, .. })| (hash, facts.explicit, facts.installation_time)))
    }

    /// One record for each hash, in any state and no particular order.
    pub fn all(&self) -> Result<Vec<Install>> {
        self.collect(|tree| tree.hashes_starting_with(""))
    }

    /// The records of one store alone: an upstream by its position, or with `None` our own.
    pub fn of_tree(&self, upstream: Option<usize>) -> Result<Vec<Install>> {
        let position = upstream.map_or(0, |position| position + 1);
        self.records_of(position)?
            .map(|(hash, record)| self.install(hash, position, record))
            .collect()
    }

    /// The records, in any state, whose specs satisfy `query`. Only likely ones are decoded.
    /// `providers` names the packages for which `provides` may say yes to a virtual.
    pub fn matching(
        &self,
        query: &Spec,
        provides: Provides<'_>,
        providers: &dyn Fn(&str) -> Vec<Name>,
    ) -> Result<Vec<Install>> {
        let mut found = match (&query.hash, &query.name) {
            (Some(start), _) => self.collect(|tree| tree.hashes_starting_with(start))?,
            (None, Some(name)) => self.collect(|tree| tree.named(name))?,
            (None, None) => self.all()?,
        };
        // Finding the providers takes the recipes, which an empty store need not wait for.
        if let (None, Some(name)) = (&query.hash, &query.name)
            && found.is_empty()
            && self.trees.iter().any(|tree| !tree.is_empty())
        {
            for provider in providers(name) {
                found.extend(self.collect(|tree| tree.named(&provider))?);
            }
        }
        found.retain(|install| install.spec.satisfies_with(query, provides));
        Ok(found)
    }

    /// Where `spec` is installed, or where it would be.
    ///
    /// An external that is given only by modules has an empty path here.
    pub fn prefix(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        if let Some(prefix) = external_prefix(spec) {
            return Ok(prefix);
        }
        let record = self.record(spec.dag_hash())?;
        if spec.external.is_some() {
            let recorded = record.and_then(|(_, record)| record.facts.path.clone());
            return Ok(recorded.unwrap_or_default());
        }
        // An upstream's record says where a spec is, and never where it would be installed.
        let present = record.filter(|(tree, record)| {
            self.state(record) != State::Missing || *tree == 0 && record.facts.installed
        });
        match present.and_then(|(_, record)| record.facts.path.clone()) {
            Some(path) => Ok(path),
            None => self.store.layout().prefix(spec),
        }
    }

    /// Where a new installation of `spec` would go, which is never an upstream.
    pub fn destination(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        let own = self.trees.first().map(|tree| tree.get(spec.dag_hash()));
        let recorded = own.transpose()?.flatten().filter(|it| it.facts.installed);
        match recorded.and_then(|record| record.facts.path.clone()) {
            Some(path) => Ok(path),
            None => self.store.layout().prefix(spec),
        }
    }

    /// Refuses a [destination](Self::destination) that builds cannot handle.
    pub fn check_destination(&self, spec: &ConcreteSpec) -> Result<()> {
        self.store.layout().check(&self.destination(spec)?)
    }

    /// The root of the store that holds `install`.
    pub fn root_of(&self, install: &Install) -> &Path {
        let upstream = install
            .upstream
            .and_then(|position| self.trees.get(position + 1));
        upstream.map_or(self.store.root(), |tree| &tree.root)
    }

    fn records_of(&self, position: usize) -> Result<impl Iterator<Item = (&Name, &Record)>> {
        let records = self.trees.get(position).map(|tree| tree.records());
        Ok(records.transpose()?.into_iter().flatten())
    }

    /// The hashes that `pick` takes from any of the trees, each once.
    fn hashes(&self, pick: impl Fn(&Tree) -> Result<Vec<Name>>) -> Result<Vec<Name>> {
        let mut hashes = Vec::new();
        for tree in &self.trees {
            hashes.extend(pick(tree)?);
        }
        if self.trees.len() > 1 {
            let mut seen = FxHashSet::default();
            hashes.retain(|hash| seen.insert(hash.clone()));
        }
        Ok(hashes)
    }

    fn collect(&self, pick: impl Fn(&Tree) -> Result<Vec<Name>>) -> Result<Vec<Install>> {
        let hashes = self.hashes(pick)?;
        let found = hashes.iter().filter_map(|hash| self.get(hash).transpose());
        found.collect()
    }

    fn record(&self, hash: &str) -> Result<Option<(usize, Cow<'_, Record>)>> {
        let mut first = None;
        for (position, tree) in self.trees.iter().enumerate() {
            let Some(record) = tree.get(hash)? else {
                continue;
            };
            if self.state(&record) == State::Installed {
                return Ok(Some((position, record)));
            }
            first.get_or_insert((position, record));
        }
        Ok(first)
    }

    fn state(&self, Record { facts, .. }: &Record) -> State {
        let interrupted = || {
            facts
                .path
                .as_ref()
                .is_some_and(|path| self.interrupted.contains(path))
        };
        match (facts.installed && !interrupted(), &facts.deprecated_for) {
            (true, _) => State::Installed,
            (false, Some(_)) => State::Deprecated,
            (false, None) => State::Missing,
        }
    }

    fn spec(&self, hash: &str) -> Result<ConcreteSpec> {
        self.store.specs().get(hash, &self.trees)
    }

    fn install(&self, hash: &str, tree: usize, record: &Record) -> Result<Install> {
        Ok(Install {
            spec: self.spec(hash)?,
            prefix: record.facts.path.clone(),
            state: self.state(record),
            explicit: record.facts.explicit,
            time: record.facts.installation_time,
            origin: record.facts.origin.clone(),
            deprecated_for: record.facts.deprecated_for.clone(),
            upstream: tree.checked_sub(1),
        })
    }
}

impl Store {
    /// What is installed now. This takes no lock and needs no write permission, and it reads the
    /// database again only if it has changed.
    pub fn installs(&self) -> Result<Arc<Installs>> {
        let mut interrupted = self.recover_after_local_deaths();
        for root in &self.settings().upstreams {
            interrupted.extend(crate::recover::interrupted_prefixes(root));
        }
        Ok(Arc::new(Installs::new(
            self.clone(),
            self.trees()?,
            interrupted,
        )))
    }

    /// The database as it is on disk, with no repair before.
    pub(crate) fn recorded(&self) -> Result<Installs> {
        Ok(Installs::new(self.clone(), self.trees()?, Vec::new()))
    }
}

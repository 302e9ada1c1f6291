//! Searching the installed packages.

use spkg_config::External;
use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::{Install, State};

use crate::installed::{self, Selector, specs_of};
use crate::load::loaded_hashes;
use crate::{Context, Result, WithHint, Workspace};

/// Narrows a search. The default is all that is installed.
#[derive(Debug, Clone)]
pub struct Filter {
    pub states: Vec<State>,
    /// Whether the packages must, or must not, have been asked for.
    pub explicit: Option<bool>,
    /// Tags that their recipes must have.
    pub tags: Vec<String>,
    /// Only externals count.
    pub external: bool,
    /// Only packages without a recipe count.
    pub unknown: bool,
    /// Only what is loaded counts.
    pub loaded: bool,
    /// `all`, `local`, `upstream`, or an upstream's name or path.
    pub install_tree: Option<String>,
    /// Bounds on the time of installation, in seconds since 1970.
    pub start_date: Option<f64>,
    pub end_date: Option<f64>,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            states: vec![State::Installed],
            explicit: None,
            tags: Vec::new(),
            external: false,
            unknown: false,
            loaded: false,
            install_tree: None,
            start_date: None,
            end_date: None,
        }
    }
}

/// What to do about the specs of the active environment that are not installed yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pending {
    /// Leave them out, which saves reading the lockfile's specs.
    Ignored,
    Counted,
    /// Count them, and list them with the rest.
    Listed,
}

/// The answer to [`find`].
#[derive(Debug)]
pub struct Found {
    /// In order.
    pub specs: Vec<ConcreteSpec>,
    /// How many records of the store matched.
    pub recorded: usize,
    /// How many specs matched that are not installed yet.
    pub pending: usize,
}

/// What satisfies any of `queries`, within the active environment. If there are queries, it is an
/// error that nothing does.
pub fn find(
    workspace: &Workspace,
    queries: &[Spec],
    filter: &Filter,
    wanted: Pending,
) -> Result<Found> {
    if let Some(environment) = workspace.environment()? {
        // Reading these two large files is most of the work. Either's error comes up again below.
        std::thread::scope(|scope| {
            scope.spawn(|| environment.outline().is_ok());
            workspace
                .store()
                .is_ok_and(|store| store.installs().is_ok())
        });
    }
    let pending = match wanted {
        Pending::Ignored => Vec::new(),
        _ => filter.tagged(pending(queries, workspace)?, workspace)?,
    };
    let lists_pending = wanted == Pending::Listed && !pending.is_empty();
    let specs = filter.select(queries, lists_pending, workspace)?;
    let mut found = Found {
        recorded: specs.len(),
        pending: pending.len(),
        specs,
    };
    if lists_pending {
        found.specs.extend(pending);
        found.specs.sort();
        found.specs.dedup();
    }
    Ok(found)
}

/// The externals of the configuration that satisfy any of `queries`, or all of them, in order.
pub fn configured_externals<'a>(
    workspace: &'a Workspace,
    queries: &[Spec],
) -> Result<Vec<&'a External>> {
    let mut externals: Vec<_> = workspace.config()?.packages()?.externals().collect();
    externals.retain(|found| {
        queries.is_empty() || queries.iter().any(|query| found.spec.satisfies(query))
    });
    externals.sort_by_cached_key(|external| external.spec.to_string());
    Ok(externals)
}

/// The specs of the active environment that match and are not installed.
fn pending(queries: &[Spec], workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let Some(environment) = workspace.environment()? else {
        return Ok(Vec::new());
    };
    let installs = workspace.store()?.installs()?;
    let mut hashes = environment.outline()?.hashes.iter();
    if hashes.all(|hash| installs.is_installed(hash)) {
        return Ok(Vec::new());
    }
    let matches = installed::asked_for(workspace, queries);
    let locked = environment.lockfile()?.specs().into_iter();
    Ok(locked
        .filter(|spec| !installs.is_installed(spec.dag_hash()) && matches(spec))
        .cloned()
        .collect())
}

/// Which stores to look in.
#[derive(Clone, Copy)]
enum Trees {
    All,
    Upstreams,
    /// An upstream by position, or with `None` our own.
    One(Option<usize>),
}

impl Filter {
    /// The specs that match, in order. That a query matches nothing is an error, unless `may_be_empty`.
    fn select(
        &self,
        queries: &[Spec],
        may_be_empty: bool,
        workspace: &Workspace,
    ) -> Result<Vec<ConcreteSpec>> {
        let trees = self.trees(workspace)?;
        let recipes = self.unknown.then(|| workspace.recipes()).transpose()?;
        let installs = workspace.store()?.installs()?;
        let selector = Selector::new(workspace)?.accepting(|install| {
            let is_in = |upstream| installs.records(upstream, install.spec.dag_hash());
            let upstreams = workspace
                .store()
                .map_or(0, |store| store.settings().upstreams.len());
            let is_in_tree = match trees {
                Trees::All => true,
                Trees::Upstreams => (0..upstreams).any(|position| is_in(Some(position))),
                Trees::One(None) => install.upstream.is_none(),
                Trees::One(upstream) => is_in(upstream),
            };
            is_in_tree
                && self.accepts(install)
                && recipes.is_none_or(|r| !r.contains(&install.spec.name))
        });
        let mut found = specs_of(selector.any(queries)?);
        if let Some(query) = queries
            .first()
            .filter(|_| found.is_empty() && !may_be_empty)
        {
            selector.some(query)?;
        }
        if self.loaded {
            let loaded = loaded_hashes(workspace)?;
            found.retain(|spec| loaded.contains(&spec.dag_hash()));
        }
        self.tagged(found, workspace)
    }

    fn tagged(
        &self,
        mut specs: Vec<ConcreteSpec>,
        workspace: &Workspace,
    ) -> Result<Vec<ConcreteSpec>> {
        for tag in &self.tags {
            let names = workspace.recipes()?.with_tag(tag);
            specs.retain(|spec| names.contains(&spec.name));
        }
        Ok(specs)
    }

    fn accepts(&self, install: &Install) -> bool {
        self.states.contains(&install.state)
            && self
                .explicit
                .is_none_or(|wanted| install.explicit == wanted)
            && (!self.external || install.spec.is_external())
            && self.start_date.is_none_or(|start| install.time > start)
            && self.end_date.is_none_or(|end| install.time < end)
    }

    fn trees(&self, workspace: &Workspace) -> Result<Trees> {
        let (tree, store) = (
            self.install_tree.as_deref().unwrap_or("all"),
            workspace.store()?,
        );
        let path = || std::path::absolute(tree).unwrap_or_default();
        Ok(match tree {
            "all" => Trees::All,
            "upstream" => Trees::Upstreams,
            _ if tree == "local" || path() == store.root() || path() == store.unpadded_root() => {
                Trees::One(None)
            }
            _ => {
                let upstreams = workspace.config()?.upstreams()?;
                let position = upstreams
                    .iter()
                    .position(|u| u.name == tree || u.install_tree == path());
                Trees::One(Some(
                    position
                        .with_context(|| format!("there is no install tree `{tree}`"))
                        .hint(
                            "use `local`, `upstream`, or a name from `spkg config get upstreams`",
                        )?,
                ))
            }
        })
    }
}

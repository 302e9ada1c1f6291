//! Lmod's hierarchy: the folder that a module lies in, and those that loading it unlocks.
//!
//! Loading a provider of a virtual always unlocks a folder with one more level, so only compilers
//! could lead back to where they started. Those that would are moved to `Core`.

use std::path::PathBuf;

use indexmap::IndexSet;
use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;
use spkg_spec::{ConcreteSpec, Name};

use crate::settings::COMPILER;

const CORE: &str = "Core";

/// One level of the hierarchy, filled by one package.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    /// `compiler`, or a virtual.
    pub(crate) token: String,
    /// Its part of a path: `Core`, `gcc/14.3.0` or `mpich/4.2-abcdefg`.
    pub(crate) folder: String,
    /// What unlocks it. `Core` needs nothing.
    pub(crate) provider: Option<ConcreteSpec>,
}

/// A module's position. Both lists are in the order of the hierarchy.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub(crate) requires: Vec<Level>,
    pub(crate) provides: Vec<Level>,
    /// Whether this is a compiler that lies in `Core` only because it could not be loaded elsewhere.
    pub(crate) is_moved: bool,
}

/// A step of a path that loading a module unlocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Folder(String),
    /// Whichever provider of this level is loaded at the time.
    Loaded(String),
}

/// Which compiler's folder holds which other compiler, by package name.
pub(crate) struct Nesting(pub(crate) FxHashSet<(Name, Name)>);

impl Nesting {
    pub(crate) fn leads(&self, from: &Name, to: &Name) -> bool {
        let edges = self.0.iter().map(|(outer, inner)| (outer, inner));
        has_path_connecting(&DiGraphMap::<_, ()>::from_edges(edges), from, to, None)
    }
}

impl Level {
    pub(crate) fn core() -> Self {
        Self {
            token: COMPILER.to_owned(),
            folder: CORE.to_owned(),
            provider: None,
        }
    }

    pub(crate) fn is_compiler(&self) -> bool {
        self.token == COMPILER
    }
}

impl Place {
    /// Relative to the architecture's folder.
    pub(crate) fn folder(&self) -> PathBuf {
        self.requires.iter().map(|level| &level.folder).collect()
    }

    /// What must be loaded for the module to be seen, the compiler first.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &ConcreteSpec> {
        let virtuals = self.requires.iter().filter(|level| !level.is_compiler());
        self.compiler()
            .into_iter()
            .chain(virtuals)
            .filter_map(|level| level.provider.as_ref())
    }

    pub(crate) fn compiler(&self) -> Option<&Level> {
        self.requires.iter().find(|level| level.is_compiler())
    }

    pub(crate) fn provides_a_virtual(&self) -> bool {
        self.provides.iter().any(|level| !level.is_compiler())
    }

    /// The levels of which only one provider may be loaded. A compiler that lies in another's
    /// folder joins no family: evicting that one would take away the folder it is loaded from.
    pub(crate) fn families(&self) -> impl Iterator<Item = &Level> {
        let is_nested = self
            .compiler()
            .is_some_and(|level| level.provider.is_some());
        self.provides
            .iter()
            .filter(move |level| !(is_nested && level.is_compiler()))
    }

    /// The levels of `hierarchy` that the module neither needs nor fills.
    pub(crate) fn missing<'a>(&self, hierarchy: &'a [String]) -> Vec<&'a String> {
        let levels = || self.requires.iter().chain(&self.provides);
        hierarchy
            .iter()
            .filter(|token| levels().all(|level| level.token != **token))
            .collect()
    }

    /// The paths that loading the module unlocks, given that providers of the levels in `loaded`
    /// are loaded too. Its own folder and `Core`, which are already visible, are left out.
    pub(crate) fn unlocks(&self, hierarchy: &[String], loaded: &[&String]) -> IndexSet<Vec<Step>> {
        let is_replaced = |level: &&Level| self.provides.iter().any(|own| own.token == level.token);
        let mut paths = IndexSet::new();
        for chosen in subsets(&self.provides) {
            let levels = || {
                chosen
                    .iter()
                    .copied()
                    .chain(self.requires.iter().filter(|l| !is_replaced(l)))
            };
            let step = |token: &String| match levels().find(|level| level.token == *token) {
                Some(level) => Some(Step::Folder(level.folder.clone())),
                None => loaded.contains(&token).then(|| Step::Loaded(token.clone())),
            };
            paths.insert(hierarchy.iter().filter_map(step).collect::<Vec<_>>());
        }
        let own: Vec<_> = self
            .requires
            .iter()
            .map(|l| Step::Folder(l.folder.clone()))
            .collect();
        paths.retain(|path| *path != own && *path != [Step::Folder(CORE.to_owned())]);
        paths
    }

    /// Whether `other` is on MODULEPATH whenever this module is, once `also` are loaded.
    pub(crate) fn sees(&self, other: &Self, also: &[&Level]) -> bool {
        let loaded = || {
            self.requires
                .iter()
                .chain(&self.provides)
                .chain(also.iter().copied())
        };
        let is_loaded =
            |level: &Level| loaded().any(|l| l.token == level.token && l.folder == level.folder);
        other
            .requires
            .iter()
            .all(|level| level.provider.is_none() || is_loaded(level))
    }
}

/// Every subset but the empty one, the smallest first.
pub(crate) fn subsets<T>(items: &[T]) -> Vec<Vec<&T>> {
    let mut masks: Vec<u32> = (1..1 << items.len()).collect();
    masks.sort_by_key(|mask| mask.count_ones());
    let chosen = |mask: u32| {
        items
            .iter()
            .zip(0..)
            .filter(move |(_, bit)| mask >> bit & 1 == 1)
    };
    masks
        .into_iter()
        .map(|mask| chosen(mask).map(|(item, _)| item).collect())
        .collect()
}

/// A git version may hold `/` and `=`.
pub(crate) fn folder_name(text: &str) -> String {
    text.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"_+.-".contains(c),
        "_",
    )
}

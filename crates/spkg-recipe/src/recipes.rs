//! All repositories in use, overlaid in order.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use spkg_python::worker::{Launcher, Worker};
use spkg_spec::{DepTypes, Name, Node, Spec, near_match};

use crate::index::{Context, Entry, Index, Possible, Tables};
use crate::python::LazyLauncher;
use crate::{Details, Era, Error, Progress, Recipe, Repository, Settings, bundled, dating};

/// What a compiler brings into a graph. Recipes from before compilers were dependencies lack these
/// or mean something else by them, so the bundled ones take their place.
const COMPILER_SUPPORT: [&str; 3] = ["compiler-wrapper", "gcc-runtime", "glibc"];
/// The bundled recipes that such repositories borrow if they have none of their own.
const COMPILERS: [&str; 2] = ["gcc", "llvm"];

/// The recipes of all repositories.
///
/// Wherever a method takes a package's name, `namespace.name` picks the repository.
pub struct Recipes {
    pub(crate) settings: Settings,
    repositories: Vec<Repository>,
    /// The position of the bundled repository, if it is there only to lend what compilers need.
    lender: Option<usize>,
    indexes: Vec<Index>,
    providers: BTreeMap<Name, Vec<Name>>,
    decoded: RwLock<FxHashMap<Name, Arc<Recipe>>>,
    /// By namespace and name.
    pub(crate) hash_sources: RwLock<FxHashMap<(Name, Name), Arc<crate::index::HashSource>>>,
    launcher: LazyLauncher,
    /// Workers that wait for another question.
    pub(crate) idle_workers: Mutex<Vec<Worker>>,
}

impl Recipes {
    /// Checks the repositories for edits, and indexes what is new.
    pub fn open(settings: Settings, progress: &(dyn Fn(Progress) + Sync)) -> Result<Self, Error> {
        let recipes = Self::without_indexes(settings)?;
        let context = recipes.context(progress);
        let indexes = (0..recipes.repositories.len())
            .map(|position| Index::open(&context, position))
            .collect::<Result<_, _>>()?;
        Ok(recipes.with_indexes(indexes))
    }

    /// The recipes as they were last indexed. Nothing learnt from them may be shown or kept before
    /// [`Self::are_current`], or a narrower check that covers it, has said yes.
    ///
    /// `None` if it is plain that they are not current; [`Self::open`] reports any error.
    pub fn presume(settings: Settings) -> Option<Self> {
        let recipes = Self::without_indexes(settings).ok()?;
        let context = recipes.context(&|_| ());
        let indexes = (0..recipes.repositories.len())
            .map(|position| Index::presume(&context, position))
            .collect::<Option<_>>()?;
        Some(recipes.with_indexes(indexes))
    }

    /// Starts, on other threads, what [`Self::are_current_for_solve`] will wait for.
    pub fn begin_checks(&self) {
        self.indexes.iter().for_each(Index::begin_checks);
    }

    /// Whether the recipes that have been read are unedited, and all that no [`Seal`](crate::Seal) protects.
    pub fn are_current_for_solve(&self) -> bool {
        self.all_pass(Index::is_current_for_solve)
    }

    /// Whether the recipes that have been read are unedited.
    pub fn are_current_as_read(&self) -> bool {
        self.all_pass(Index::is_current_as_read)
    }

    /// Whether every recipe is unedited.
    pub fn are_current(&self) -> bool {
        self.all_pass(Index::is_current)
    }

    fn all_pass(&self, check: impl Fn(&Index, &Context) -> bool) -> bool {
        let context = self.context(&|_| ());
        self.indexes.iter().all(|index| check(index, &context))
    }

    /// Makes, beside a solve, those checks of [`Self::are_current_for_solve`] that are due so far.
    pub(crate) fn check_ahead(&self) {
        let context = self.context(&|_| ());
        self.indexes.iter().for_each(|it| it.check_ahead(&context));
    }

    /// Whether a check has already found an edit.
    pub fn are_known_to_be_outdated(&self) -> bool {
        self.indexes.iter().any(Index::is_known_to_be_outdated)
    }

    fn without_indexes(settings: Settings) -> Result<Self, Error> {
        let roots = settings.repositories.iter();
        let mut repositories: Vec<_> = roots
            .map(|root| Repository::open(root))
            .collect::<Result<_, _>>()?;
        dating::date(&mut repositories);
        let needs_lender = repositories.iter().any(|it| it.era < Era::COMPILER_NODES)
            && repositories
                .iter()
                .all(|it| it.namespace != bundled::NAMESPACE);
        let lender = needs_lender.then_some(repositories.len());
        if needs_lender {
            repositories.push(bundled::open(&settings.cache)?);
        }
        Ok(Self {
            settings,
            repositories,
            lender,
            indexes: Vec::new(),
            providers: BTreeMap::new(),
            decoded: RwLock::default(),
            launcher: LazyLauncher::default(),
            hash_sources: RwLock::default(),
            idle_workers: Mutex::default(),
        })
    }

    fn with_indexes(mut self, indexes: Vec<Index>) -> Self {
        self.indexes = indexes;
        let virtuals = self
            .indexes
            .iter()
            .flat_map(|index| index.tables().providers.keys());
        self.providers = virtuals
            .map(|name| (name.clone(), self.listed(|tables| &tables.providers, name)))
            .filter(|(_, names)| !names.is_empty())
            .collect();
        self
    }

    pub(crate) fn context<'a>(&'a self, progress: &'a (dyn Fn(Progress) + Sync)) -> Context<'a> {
        Context {
            settings: &self.settings,
            repositories: &self.repositories,
            launcher: &self.launcher,
            progress,
        }
    }

    /// Those that are configured, in order of precedence.
    pub fn repositories(&self) -> &[Repository] {
        &self.repositories[..self.lender.unwrap_or(self.repositories.len())]
    }

    /// The repository with a namespace.
    pub fn repository(&self, namespace: &str) -> Result<&Repository, Error> {
        let found = self
            .repositories
            .iter()
            .find(|repository| repository.namespace == namespace);
        found.ok_or_else(|| Error::UnknownNamespace(namespace.to_owned()))
    }

    /// What starts workers for these repositories.
    pub fn launcher(&self) -> Result<&Launcher, Error> {
        // A worker reads the files, and its answers are cached under what was read from the index.
        if !self.are_current_as_read() {
            return Err(Error::Outdated);
        }
        self.launcher.get(&self.settings, &self.repositories)
    }

    /// What the recipe of a package declares.
    pub fn get(&self, name: &str) -> Result<Arc<Recipe>, Error> {
        if let Some(recipe) = self.as_decoded(name) {
            return Ok(recipe);
        }
        // `builtin.zlib` and `zlib` are nearly always one recipe, which is decoded once.
        let is_first = |&(namespace, bare): &(&str, &str)| {
            self.repository_of(bare)
                .is_some_and(|it| it.namespace == namespace)
        };
        let name = name
            .rsplit_once('.')
            .filter(is_first)
            .map_or(name, |(_, bare)| bare);
        if let Some(recipe) = self.as_decoded(name) {
            return Ok(recipe);
        }
        let recipe = Arc::new(self.entry(name)?.recipe()?);
        let mut decoded = self.decoded.write().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::clone(decoded.entry(name.into()).or_insert(recipe)))
    }

    /// Like [`Self::get`], but `None` where [`Self::contains`] says no.
    pub fn get_if_any(&self, name: &str) -> Result<Option<Arc<Recipe>>, Error> {
        match self.as_decoded(name) {
            _ if self.is_virtual(name) => Ok(None),
            None if self.find(name).is_none() => Ok(None),
            None => self.get(name).map(Some),
            decoded => Ok(decoded),
        }
    }

    pub(crate) fn as_decoded(&self, name: &str) -> Option<Arc<Recipe>> {
        let decoded = self.decoded.read().unwrap_or_else(PoisonError::into_inner);
        decoded.get(name).cloned()
    }

    /// All that some chain of dependencies and providers leads to from `starts`, apart from
    /// compilers. It reads no recipe.
    pub fn possible_from(&self, starts: &[&str], with_tests: bool) -> Result<Possible<'_>, Error> {
        let context = self.context(&|_| ());
        let tables = self.indexes.iter().map(|index| index.needs(&context));
        let tables = tables.collect::<Result<Vec<_>, _>>()?;
        Ok(Possible::new(&tables, starts, with_tests))
    }

    /// Each package that a recipe may depend on, with all types that the edge can have, sorted.
    /// Far cheaper than [`Self::get`]. A broken recipe has none.
    pub fn dependency_names(&self, name: &str) -> Result<Vec<(Name, DepTypes)>, Error> {
        self.entry(name)?.dependency_names()
    }

    /// The packages that may give the `variant` of `package` this value, or with none, any value.
    /// It reads no recipe, and may name some that do not.
    pub fn setters(
        &self,
        package: &str,
        variant: &str,
        value: Option<&str>,
    ) -> Result<Vec<Name>, Error> {
        let mut names = Vec::new();
        let context = self.context(&|_| ());
        for index in &self.indexes {
            names.extend(index.setters((package, variant, value), &context)?);
        }
        Ok(names)
    }

    /// Reads the tables that [`Self::setters`] and [`Self::possible_from`] search.
    pub(crate) fn read_tables(&self) {
        let context = self.context(&|_| ());
        self.indexes.iter().for_each(|it| it.read_tables(&context));
    }

    /// The recipe of a node: that of its own namespace if there is one, else that of its name.
    pub fn of_node(&self, node: &Node) -> Result<Arc<Recipe>, Error> {
        self.get(&self.name_for(node))
    }

    /// Descriptions, licences, resources and the like.
    pub fn details(&self, name: &str) -> Result<Details, Error> {
        self.entry(name)?.details()
    }

    /// The description of a node's package, which is cheaper than all its [`Self::details`].
    pub fn about(&self, node: &Node) -> Result<crate::About, Error> {
        self.entry(&self.name_for(node))?.about()
    }

    /// The [`Self::details`] of a node's recipe.
    pub fn details_of(&self, node: &Node) -> Result<Details, Error> {
        self.details(&self.name_for(node))
    }

    /// Whether a package or a virtual has stand-alone tests of its own.
    pub fn has_tests(&self, name: &str) -> bool {
        let about = self.find(name).and_then(|(_, entry)| entry.about().ok());
        about.is_some_and(|about| about.has_tests)
    }

    /// The files that a recipe imports or reads while it loads, such as those of its base classes.
    pub fn input_files(&self, name: &str) -> Result<Vec<PathBuf>, Error> {
        self.entry(name)?.input_files()
    }

    /// Whether there is a recipe, even a broken one. The recipe of a virtual, which only holds tests, does not count.
    pub fn contains(&self, name: &str) -> bool {
        !self.is_virtual(name) && self.find(name).is_some()
    }

    /// The repository whose recipe counts for `name`.
    pub fn repository_of(&self, name: &str) -> Option<&Repository> {
        self.find(name)
            .map(|(position, _)| &self.repositories[position])
    }

    /// The names of all recipes, sorted.
    pub fn names(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for (position, index) in self.indexes.iter().enumerate() {
            let offered = index.names().filter(|name| self.offers(position, name));
            names.extend(offered);
        }
        names.sort();
        names.dedup();
        names.retain(|name| !self.is_virtual(name));
        names
    }

    /// Whether some recipe provides `name`.
    pub fn is_virtual(&self, name: &str) -> bool {
        self.providers.contains_key(name)
    }

    /// The names of all virtual packages, sorted.
    pub fn virtuals(&self) -> impl Iterator<Item = &Name> {
        self.providers.keys()
    }

    /// The packages that provide a virtual under some condition, sorted.
    pub fn providers(&self, name: &str) -> &[Name] {
        self.providers.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a node provides a virtual such as `mpi@3:`. It suits `Node::satisfies_with`.
    pub fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        let is_provider = self.providers(wanted.name_or_empty()).contains(&node.name);
        is_provider
            && self.of_node(node).is_ok_and(|recipe| {
                let mut provided = recipe.provided.iter();
                provided.any(|each| each.spec.intersects_node(wanted) && node.satisfies(&each.when))
            })
    }

    /// The packages that have a tag, sorted.
    pub fn with_tag(&self, tag: &str) -> Vec<Name> {
        self.listed(|tables| &tables.tagged, &tag.to_lowercase())
    }

    /// Every tag that some recipe has, in order.
    pub fn tags(&self) -> Vec<Name> {
        let tables = self.indexes.iter().map(|index| index.tables());
        let mut tags: Vec<_> = tables.flat_map(|it| it.tagged.keys().cloned()).collect();
        tags.sort();
        tags.dedup();
        tags
    }

    /// The packages that the table lists under `key`, leaving out recipes that others hide.
    pub(crate) fn listed(
        &self,
        table: impl Fn(&Tables) -> &BTreeMap<Name, Vec<Name>>,
        key: &str,
    ) -> Vec<Name> {
        let mut names = Vec::new();
        for (position, index) in self.indexes.iter().enumerate() {
            // Nothing hides the first repository, which saves a search for each name.
            let is_visible = |name: &&Name| match position {
                0 => self.offers(position, name),
                _ => self.find(name).is_some_and(|found| found.0 == position),
            };
            let listed = table(index.tables()).get(key).into_iter().flatten();
            names.extend(listed.filter(is_visible).cloned());
        }
        names.sort();
        names
    }

    /// Notes that an answer depends on the patches with these checksums.
    pub(crate) fn note_applied(&self, checksums: &[Name]) {
        for index in &self.indexes {
            index.note_applied(checksums);
        }
    }

    /// What to look up to get the recipe of a node.
    pub(crate) fn name_for(&self, node: &Node) -> Name {
        let is_first = match self.as_decoded(&node.name) {
            Some(first) => first.namespace == node.namespace,
            None => {
                (self.repository_of(&node.name)).is_none_or(|it| it.namespace == node.namespace)
            }
        };
        if !is_first {
            let qualified = format!("{}.{}", node.namespace, node.name);
            if self.contains(&qualified) {
                return qualified.into();
            }
        }
        node.name.clone()
    }

    fn find(&self, name: &str) -> Option<(usize, Entry<'_>)> {
        let (namespace, package) = name.rsplit_once('.').unwrap_or(("", name));
        let positions = self.repositories.iter().enumerate();
        positions
            .filter(|&(position, repository)| match namespace {
                "" => self.offers(position, package),
                _ => repository.namespace == namespace,
            })
            .find_map(|(position, _)| {
                Some((
                    position,
                    self.indexes[position].entry(package, self.context(&|_| ()))?,
                ))
            })
    }

    /// Whether the repository at `position` has a say on a package that is asked for by name alone.
    fn offers(&self, position: usize, package: &str) -> bool {
        if self.lender == Some(position) {
            return COMPILER_SUPPORT.contains(&package) || COMPILERS.contains(&package);
        }
        self.repositories[position].era >= Era::COMPILER_NODES
            || !COMPILER_SUPPORT.contains(&package)
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Entry<'_>, Error> {
        self.find(name)
            .map(|(_, entry)| entry)
            .ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> Error {
        let (namespace, package) = name.rsplit_once('.').unwrap_or(("", name));
        if let (false, Err(error)) = (namespace.is_empty(), self.repository(namespace)) {
            return error;
        }
        if self.is_virtual(name) {
            return Error::Virtual(name.into());
        }
        let known = self.names().into_iter().chain(self.virtuals().cloned());
        Error::UnknownPackage {
            name: name.to_owned(),
            similar: near_match(package, known),
        }
    }
}

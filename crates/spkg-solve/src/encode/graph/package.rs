//! A package's candidates: the versions that can be built, and the specs that can be reused.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spkg_config::{Duplicates, Origin};
use spkg_recipe::{Generation, Recipe};
use spkg_spec::{ConcreteSpec, Spec, Version, VersionItem, VersionList};

use super::copies::Demand;
use crate::Scope;
use crate::encode::terms::{Candidate, LANGUAGES, Language, NodeId, PackageId, Rule, VirtualId};
use crate::encode::{Encoder, Stop};
use crate::sat::Values;

pub(crate) struct Package<'a> {
    pub(crate) recipe: &'a Recipe,
    /// The values from 1 up stand for these, and those after them for `concretes`.
    pub(crate) versions: Vec<Version>,
    pub(crate) concretes: Vec<&'a ConcreteSpec>,
    pub(crate) built: Values,
    /// Those of them in each range that has been asked about. Many directives name the same one.
    ranges: RefCell<FxHashMap<VersionList, Values>>,
    /// For each value, the rank of its version in the order of preference.
    pub(crate) ranks: Rc<[u32]>,
    /// The values whose version is deprecated, externals aside.
    pub(crate) deprecated: Values,
    /// What a deprecated version weighs on top of its rank: enough to put it last.
    deprecation_penalty: u32,
    /// The values that are not absence, the most promising first.
    pub(crate) order: Rc<[u32]>,
    /// The setting that forbids building it.
    pub(crate) unbuildable: Option<&'a Origin>,
    /// A compiler's runtime, which counts as reused even when it is built.
    pub(crate) is_runtime: bool,
    /// For each language, whether some directive depends on it.
    pub(crate) languages: [bool; LANGUAGES.len()],
    pub(crate) max_copies: usize,
    pub(crate) copies: SmallVec<[NodeId; 2]>,
    /// Demands that so far bind only the first copy, unless there is a second. `None` once
    /// each edge chooses its copy.
    pub(crate) unsplit: Option<Vec<Demand<'a>>>,
    /// Filled when the package is first reached.
    pub(crate) rules: Option<&'a [Rule]>,
    /// For each dependency directive, the virtual that it names. Filled when first needed.
    pub(crate) virtuals: Option<Rc<[Option<VirtualId>]>>,
}

impl<'a> Package<'a> {
    pub(crate) fn name(&self) -> &'a str {
        &self.recipe.name
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.versions.len() + self.concretes.len()
    }

    pub(crate) fn candidate(&self, value: u32) -> Candidate<'a, '_> {
        let Some(index) = (value as usize).checked_sub(1) else {
            return Candidate::Absent;
        };
        match self.versions.get(index) {
            Some(version) => Candidate::Built(version),
            None => Candidate::Concrete(self.concretes[index - self.versions.len()]),
        }
    }

    pub(crate) fn built_where(&self, keep: impl Fn(&Version) -> bool) -> Values {
        (1..)
            .zip(&self.versions)
            .filter(|(_, version)| keep(version))
            .map(|it| it.0)
            .collect()
    }

    pub(crate) fn built_at(&self, versions: &VersionList) -> Values {
        if versions.is_any() {
            self.built.clone()
        } else if (versions.items().iter()).any(|it| matches!(it, VersionItem::Exact(_))) {
            self.built_where(|it| versions.contains(it))
        } else {
            let mut known = self.ranges.borrow_mut();
            let values = || self.built_where(|it| versions.contains(it));
            known.entry(versions.clone()).or_insert_with(values).clone()
        }
    }

    /// The concrete specs with their values.
    pub(crate) fn reusable(&self) -> impl Iterator<Item = (u32, &'a ConcreteSpec)> + '_ {
        (1 + self.versions.len() as u32..).zip(self.concretes.iter().copied())
    }

    pub(crate) fn concretes_where(&self, keep: impl Fn(&'a ConcreteSpec) -> bool) -> Values {
        self.reusable()
            .filter(|(_, spec)| keep(spec))
            .map(|(value, _)| value)
            .collect()
    }

    /// Where a build of the package counts.
    pub(crate) fn build_scope(&self) -> Scope {
        if self.is_runtime {
            Scope::Reused
        } else {
            Scope::Built
        }
    }

    /// What the version of a value costs.
    pub(crate) fn badness(&self, value: u32) -> u32 {
        self.ranks[value as usize]
            + self.deprecation_penalty * u32::from(self.deprecated.has(value))
    }

    /// Orders the values from the best: anything concrete beats a build.
    pub(crate) fn merit(&self, value: u32) -> (bool, u32) {
        (self.built.has(value), self.badness(value))
    }
}

impl<'a> Encoder<'a> {
    /// The package called `name`, if it has a recipe.
    pub(crate) fn package(&mut self, name: &'a str) -> Option<PackageId> {
        if let Some(&known) = self.graph.package_ids.get(name) {
            return known;
        }
        let mut asked = self.specs.iter().flat_map(Spec::nodes);
        let namespace = asked.find_map(|it| {
            it.namespace
                .as_deref()
                .filter(|_| it.name_or_empty() == name)
        });
        let id = match self.problem.recipes.recipe(name, namespace) {
            Ok(recipe) => recipe.map(|recipe| self.add_package(self.storage.recipes.alloc(recipe))),
            Err(error) => {
                self.fail(Stop::Catalog(error));
                None
            }
        };
        self.graph.package_ids.insert(name, id);
        id
    }

    fn add_package(&mut self, recipe: &'a Recipe) -> PackageId {
        let id = PackageId(self.graph.packages.len());
        let seen = self.concretes_named(&recipe.name);
        let is_candidate = |spec: &&_| self.is_usable(spec) && !self.is_shadowed(spec, recipe);
        let concretes: Vec<_> = seen.iter().filter(is_candidate).collect();
        let versions = self.buildable_versions(recipe);
        let ranking = self.rank_versions(recipe, &versions, seen);
        let all_versions = || {
            versions
                .iter()
                .chain(concretes.iter().map(|spec| &spec.version))
        };
        let rank = |version| ranking.iter().position(|&it| it == version).unwrap_or(0) as u32;
        let ranks = std::iter::once(0).chain(all_versions().map(rank)).collect();
        let deprecated: Vec<_> = recipe.versions.iter().filter(|it| it.deprecated).collect();
        let is_external = |value: u32| {
            let index = (value as usize).checked_sub(1 + versions.len());
            index.is_some_and(|index| concretes[index].is_external())
        };
        let deprecated = (1..)
            .zip(all_versions())
            .filter(|&(value, version)| {
                deprecated.iter().any(|it| it.version == *version) && !is_external(value)
            })
            .map(|(value, _)| value)
            .collect();
        let deprecation_penalty = ranking.len() as u32;
        let max_copies = self.max_copies(recipe);
        let mut languages = [false; LANGUAGES.len()];
        for dependency in recipe
            .dependencies
            .iter()
            .chain(self.graph.runtimes.dependencies)
        {
            if let Some(language) = Language::named(dependency.spec.name_or_empty()) {
                languages[language.0] = true;
            }
        }
        let mut package = Package {
            recipe,
            built: Values::below(versions.len() as u32 + 1).without(&Values::one(0)),
            ranges: RefCell::default(),
            versions,
            concretes,
            ranks,
            deprecated,
            deprecation_penalty,
            order: Rc::default(),
            unbuildable: self.unbuildable(recipe),
            is_runtime: self.graph.runtimes.includes(&recipe.name),
            languages,
            max_copies,
            copies: SmallVec::new(),
            unsplit: (max_copies > 1).then(Vec::new),
            rules: None,
            virtuals: None,
        };
        let mut order: Vec<u32> = (1..package.size() as u32).collect();
        order.sort_by_key(|&value| package.merit(value));
        package.order = order.into();
        self.graph.packages.push(package);
        id
    }

    /// The recipe's versions, and the exact ones that the request or the configuration name.
    fn buildable_versions(&self, recipe: &Recipe) -> Vec<Version> {
        let allow_deprecated =
            self.problem.allow_deprecated || recipe.generation == Generation::Legacy;
        let declared = recipe
            .versions
            .iter()
            .filter(|it| allow_deprecated || !it.deprecated);
        let mut versions: Vec<_> = declared.map(|it| it.version.clone()).collect();

        let settings = self.problem.packages.get(&recipe.name);
        let required = settings
            .into_iter()
            .flat_map(|it| &it.require)
            .flat_map(|it| &it.specs);
        let own = required
            .filter(|spec| spec.name.is_none())
            .map(|spec| &spec.versions);
        let named = (self
            .specs
            .iter()
            .chain(self.problem.develop)
            .chain(self.problem.pins))
        .chain(self.graph.runtimes.named_versions())
        .flat_map(Spec::nodes)
        .filter(|spec| spec.name.as_ref() == Some(&recipe.name))
        .map(|spec| &spec.versions);
        let preferred = settings
            .into_iter()
            .flat_map(|it| &it.versions)
            .map(|it| &it.value);
        let git = preferred.filter(|list| list.exact().is_some_and(Version::is_git));
        for version in own.chain(named).chain(git).filter_map(VersionList::exact) {
            if !versions.contains(version) && recipe.version(version).is_none() {
                versions.push(version.clone());
            }
        }
        versions
    }

    /// Every version that the solve knows of, the most preferred first.
    fn rank_versions<'v>(
        &self,
        recipe: &Recipe,
        buildable: &'v [Version],
        concretes: &'v [ConcreteSpec],
    ) -> Vec<&'v Version> {
        let marked: Vec<_> = recipe.versions.iter().filter(|it| it.preferred).collect();
        let mut ranking: Vec<_> = buildable
            .iter()
            .chain(concretes.iter().map(|it| &it.version))
            .collect();
        ranking.sort_by_cached_key(|&version| {
            let unmarked = !marked.iter().any(|it| it.version == *version);
            (
                unmarked,
                version.is_git(),
                version.is_develop(),
                version.is_prerelease(),
                Reverse(version),
            )
        });
        ranking.dedup();
        let listed = self
            .problem
            .packages
            .get(&recipe.name)
            .map_or(&[][..], |it| &it.versions);
        ranking.sort_by_key(|&version| {
            let entries = listed.iter().flat_map(|list| list.items());
            let at = entries
                .clone()
                .position(|entry: &VersionItem| entry.contains(version));
            at.map_or((usize::MAX, None), |at| (at, Some(Reverse(version))))
        });
        ranking
    }

    fn unbuildable(&self, recipe: &Recipe) -> Option<&'a Origin> {
        let packages = self.problem.packages;
        let setting = |name: &str| packages.get(name)?.buildable.as_ref();
        let virtuals = || {
            recipe
                .provided
                .iter()
                .filter_map(|it| setting(it.spec.name_or_empty()))
        };
        // No site can supply what spkg itself adds to a build.
        let general = packages
            .all
            .buildable
            .as_ref()
            .filter(|_| !self.graph.runtimes.includes(&recipe.name));
        let decisive = virtuals()
            .find(|it| !it.value)
            .or_else(|| setting(&recipe.name))
            .or_else(|| virtuals().next())
            .or(general)?;
        (!decisive.value).then_some(&decisive.origin)
    }

    fn max_copies(&self, recipe: &Recipe) -> usize {
        let concretizer = self.problem.concretizer;
        let is_tool = recipe.has_tag("build-tools") || recipe.has_tag("compiler");
        let configured = if is_tool {
            concretizer.max_dupes(&recipe.name)
        } else {
            1
        };
        match concretizer.duplicates {
            Duplicates::None => 1,
            Duplicates::Minimal => configured.max(1),
            Duplicates::Full if self.graph.runtimes.includes(&recipe.name) => 1,
            Duplicates::Full => 2,
        }
    }
}

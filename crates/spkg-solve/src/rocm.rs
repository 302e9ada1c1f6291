//! Which packages are parts of ROCm, and which release each belongs to.
//!
//! ROCm's parts work only with those of their own release. Recipes say so through their
//! dependencies, but an external has none, so the solver has a criterion for it.

use std::ops::RangeInclusive;
use std::path::Path;

use spkg_recipe::Recipe;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Version};

use crate::Catalog;

pub(crate) const TAG: &str = "rocm";
/// The part whose recipe lists the releases, and whose release the others follow.
pub(crate) const HIP: &str = "hip";
/// It holds only build scripts, and recipes accept one that is newer than their release.
const INDEPENDENT: &str = "rocm-cmake";
/// The first major release that any recipes have.
const FIRST_MAJOR: u32 = 3;
/// A third number of this size is HIP's build number, as in 6.3.42134.
const LEAST_BUILD_NUMBER: u32 = 100;

/// A release of ROCm. A version may leave the patch number open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release {
    pub(crate) series: (u32, u32),
    patch: Option<u32>,
}

impl Release {
    fn of(version: &Version) -> Option<Self> {
        let mut numbers = version.as_str().split(['.', '-']).map(str::parse::<u32>);
        let mut next = || numbers.next()?.ok();
        Some(Self {
            series: (next()?, next()?),
            patch: next().filter(|&patch| patch < LEAST_BUILD_NUMBER),
        })
    }

    pub(crate) fn matches(self, other: Self) -> bool {
        self.series == other.series && self.patch.zip(other.patch).is_none_or(|(a, b)| a == b)
    }
}

/// How ROCm's releases are numbered, as the recipe of HIP shows.
pub(crate) struct Numbering {
    known: Vec<Release>,
    /// A site may have a release that is newer than its recipes.
    majors: RangeInclusive<u32>,
}

impl Numbering {
    pub(crate) fn new(recipes: &dyn Catalog) -> Option<Self> {
        let known: Vec<_> = releases(&*recipes.recipe(HIP, None).ok()??).collect();
        let majors = FIRST_MAJOR..=known.iter().max()?.series.0 + 1;
        Some(Self { known, majors })
    }

    /// Whether the package is released with ROCm. Some with the tag have numbers of their own.
    pub(crate) fn is_part(&self, recipe: &Recipe) -> bool {
        let shared = || releases(recipe).filter(|it| self.known.contains(it));
        recipe.has_tag(TAG)
            && recipe.name != INDEPENDENT
            && 2 * shared().count() > releases(recipe).count()
    }

    /// The release that a part's version stands for. Sites also declare parts by other numbers,
    /// such as LLVM's for llvm-amdgpu, which say nothing of it.
    pub(crate) fn release(&self, version: &Version) -> Option<Release> {
        Release::of(version).filter(|it| self.majors.contains(&it.series.0))
    }
}

fn releases(recipe: &Recipe) -> impl Iterator<Item = Release> {
    let versions = recipe.versions.iter();
    versions.filter_map(|it| Release::of(&it.version))
}

/// Parts of ROCm from different releases in one graph, some of them externals.
#[derive(Clone, Debug)]
pub struct MixedRocm {
    /// HIP, or the first part if there is none.
    pub lead: ConcreteSpec,
    /// The parts that are not of its release.
    pub others: Vec<ConcreteSpec>,
}

impl MixedRocm {
    /// The mix below `root`, if it has one.
    pub fn find(recipes: &dyn Catalog, root: &ConcreteSpec) -> Option<Self> {
        let recipe = |node: &ConcreteSpec| recipes.recipe(&node.name, None).ok().flatten();
        let nodes = root.traverse(Order::Pre, DepTypes::ALL);
        let is_tagged = |node: &&ConcreteSpec| recipe(node).is_some_and(|it| it.has_tag(TAG));
        if !nodes.iter().any(|it| it.is_external() && is_tagged(it)) {
            return None;
        }
        let numbering = Numbering::new(recipes)?;
        // The tools that built a reused spec are history, so only the root's own count.
        let tools = root.dependencies.iter().map(|edge| &edge.spec);
        let mut used = root.traverse(Order::Pre, DepTypes::LINK_RUN);
        let compilers = used.iter().flat_map(|node| &node.dependencies);
        let compilers = compilers
            .map(|edge| &edge.spec)
            .filter(|it| it.is_external());
        used.extend(tools.chain(compilers).collect::<Vec<_>>());
        used.retain(|node| recipe(node).is_some_and(|it| numbering.is_part(&it)));
        used.sort_by_key(|node| (node.name != HIP, &node.node().name, *node));
        used.dedup();

        let mut parts = used
            .into_iter()
            .filter_map(|node| Some((node, numbering.release(&node.version)?)));
        let (lead, release) = parts.next()?;
        // Sites declare a neighbouring patch release for a part whose recipe lacks theirs.
        let is_foreign = |&(part, own): &(&ConcreteSpec, Release)| {
            let stands_in = own.series == release.series && share_a_tree(part, lead);
            !(own.matches(release) || stands_in)
        };
        let others: Vec<_> = parts.filter(is_foreign).map(|it| it.0.clone()).collect();
        (!others.is_empty()).then(|| Self {
            lead: lead.clone(),
            others,
        })
    }
}

fn share_a_tree(a: &ConcreteSpec, b: &ConcreteSpec) -> bool {
    fn prefix(spec: &ConcreteSpec) -> Option<&Path> {
        spec.external.as_ref()?.path.as_deref()
    }
    let prefixes = prefix(a).zip(prefix(b));
    prefixes.is_some_and(|(a, b)| a.starts_with(b) || b.starts_with(a))
}

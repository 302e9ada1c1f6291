//! Solves locked roots again so that some packages move and the rest stay as they were.
//!
//! What holds none of those packages is offered for reuse. What holds one gets a new hash, so it
//! cannot be reused; a preference for each of its attributes keeps it the same in all else.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::Result;
use spkg_recipe::LANGUAGES;
use spkg_spec::{
    ConcreteSpec, DepTypes, Dependency, Edge, Name, Order, RESERVED_VARIANT_NAMES, Spec,
    VersionList, traverse,
};

use super::solver::{Solved, Solver};

/// The packages to move, in some locked graphs.
pub(super) struct Renewal<'a> {
    /// Packages and virtuals, as the user named them.
    names: &'a [Name],
    /// Every node of the graphs, dependencies first.
    nodes: Vec<&'a ConcreteSpec>,
    /// The packages named, and the providers of the virtuals named.
    moving: BTreeSet<&'a Name>,
    /// Their nodes, and all that depends on one.
    stale: HashSet<&'a ConcreteSpec>,
}

impl<'a> Renewal<'a> {
    pub(super) fn new(
        names: &'a [Name],
        roots: impl IntoIterator<Item = &'a ConcreteSpec>,
    ) -> Self {
        let nodes = with_tools_of_originals(roots);
        let edges = || nodes.iter().copied().flat_map(edges_as_built);
        let providers = edges().filter(|edge| names.iter().any(|name| edge.provides(name)));
        let moving: BTreeSet<_> = providers.map(|edge| &edge.spec.name).chain(names).collect();
        let compilers: HashSet<_> = edges().filter(is_compiler).map(|it| &it.spec).collect();
        let mut stale = HashSet::new();
        for &node in &nodes {
            // What a compiler was built from is no reason to rebuild all that it compiled.
            let spreads = |edge: &Dependency| {
                let only_compiles =
                    edge.deptypes == DepTypes::BUILD && compilers.contains(&edge.spec);
                moving.contains(&edge.spec.name) || stale.contains(&edge.spec) && !only_compiles
            };
            if moving.contains(&node.name) || edges_as_built(node).any(spreads) {
                stale.insert(node);
            }
        }
        Self {
            names,
            nodes,
            moving,
            stale,
        }
    }

    /// Whether this locked root must be solved again.
    pub(super) fn affects(&self, root: &ConcreteSpec) -> bool {
        self.stale.contains(root)
    }

    /// Solves `specs` with `solver`, which must reuse nothing of its own accord.
    pub(super) fn solve(&self, solver: &Solver<'_>, specs: &[Spec]) -> Result<Solved> {
        let is_sound = |node: &&ConcreteSpec| !self.affects(node) && !node.is_external();
        let mut offered = solver.offered.clone();
        offered.extend(self.nodes.iter().copied().filter(is_sound).cloned());
        // A compiler's runtime takes its version from the compiler.
        let runtimes = solver.workspace.recipes()?.with_tag("runtime");
        let solve = |free: &BTreeSet<&Name>, pins: &[Spec]| {
            let free = free.iter().copied().chain(&runtimes).collect();
            let solver = Solver {
                offered: offered.clone(),
                preferences: &self.preferences(&free),
                pins,
                ..solver.clone()
            };
            solver.solve(specs)
        };
        // A newer version may need other dependencies, so at first nothing holds those back.
        let moving = self.nodes.iter().copied();
        let moving = moving.filter(|node| self.moving.contains(&node.name));
        let below = traverse(moving, Order::Pre, DepTypes::ALL);
        let free: BTreeSet<_> = below.iter().map(|node| &node.name).collect();
        let solved = solve(&free, &[])?;
        let chosen = traverse(&solved.roots, Order::Pre, DepTypes::ALL);
        let (moved, others): (Vec<_>, Vec<_>) = chosen
            .into_iter()
            .partition(|node| self.moving.contains(&node.name));
        let locked: HashSet<_> = self.nodes.iter().copied().collect();
        let drifted = |node: &&ConcreteSpec| free.contains(&node.name) && !locked.contains(node);
        if !others.iter().any(drifted) {
            return Ok(solved);
        }
        // With the new versions settled, the dependencies change only as far as they must.
        let pin = |(name, copies): (&Name, Vec<_>)| Spec {
            versions: versions_of(&copies),
            ..Spec::named(name.clone())
        };
        let pins: Vec<_> = by_name(&moved).into_iter().map(pin).collect();
        solve(&BTreeSet::new(), &pins)
    }

    /// What keeps each package as it was. Those that are `free` keep only compilers and targets.
    fn preferences(&self, free: &BTreeSet<&Name>) -> Vec<(Name, Spec)> {
        let mut preferences = self.provider_preferences();
        for (name, copies) in by_name(&self.nodes) {
            let is_held = !free.contains(name) && !self.moving.contains(name);
            let mut kept = Vec::new();
            if is_held {
                kept.push(Spec {
                    versions: versions_of(&copies),
                    ..Spec::default()
                });
            }
            let mut each = copies.iter().map(|node| self.attributes(node, is_held));
            let mut shared = each.next().unwrap_or_default();
            each.for_each(|other| shared.retain(|attribute| other.contains(attribute)));
            kept.extend(shared);
            preferences.extend(kept.into_iter().map(|spec| (name.clone(), spec)));
        }
        preferences
    }

    /// A spec for the target and for each compiler, and with `variants` for each of those too.
    fn attributes(&self, node: &ConcreteSpec, variants: bool) -> Vec<Spec> {
        if node.is_external() {
            return Vec::new();
        }
        let mut target = Spec::default();
        target.arch.target = Some(node.arch.target.clone().into());
        let chosen = node
            .variants
            .iter()
            .filter(|variant| variants && !RESERVED_VARIANT_NAMES.contains(&variant.name.as_str()));
        let chosen = chosen.map(|variant| Spec {
            variants: [variant.clone()].into_iter().collect(),
            ..Spec::default()
        });
        let compilers = LANGUAGES
            .into_iter()
            .filter_map(|language| self.compiler_preference(node, language));
        chosen.chain(compilers).chain([target]).collect()
    }

    /// `%[when=%c virtuals=c] gcc@=12`, which costs nothing if the package stops using C.
    fn compiler_preference(&self, node: &ConcreteSpec, language: &str) -> Option<Spec> {
        let compiler = node.compiler_for(language)?;
        if self.names.iter().any(|name| name == language) {
            return None;
        }
        let mut spec = Spec::named(compiler.name.clone());
        if !self.moving.contains(&compiler.name) {
            spec.versions = VersionList::exactly(compiler.version.clone());
        }
        let depending = |edge| Spec {
            dependencies: vec![edge],
            ..Spec::default()
        };
        Some(depending(Edge {
            virtuals: vec![language.into()],
            when: Some(depending(Edge::direct(Spec::named(language))).into()),
            ..Edge::direct(spec)
        }))
    }

    /// The provider of each virtual that was not named, and that has only one.
    fn provider_preferences(&self) -> Vec<(Name, Spec)> {
        let mut providers: BTreeMap<&Name, BTreeSet<&Name>> = BTreeMap::new();
        for edge in self.nodes.iter().flat_map(|node| &node.dependencies) {
            for name in &edge.virtuals {
                providers.entry(name).or_default().insert(&edge.spec.name);
            }
        }
        providers.retain(|name, all| {
            all.len() == 1 && !self.names.contains(name) && !LANGUAGES.contains(&name.as_str())
        });
        let preference = |(name, all): (&Name, BTreeSet<&Name>)| {
            Some((name.clone(), Spec::named((*all.first()?).clone())))
        };
        providers.into_iter().filter_map(preference).collect()
    }
}

/// The node's edges and, if it is spliced, those to the tools that built its original.
fn edges_as_built(node: &ConcreteSpec) -> impl Iterator<Item = &Dependency> {
    let original = node.build_spec.iter().map(ConcreteSpec::as_built);
    let tools = original.flat_map(|original| &original.dependencies);
    let tools = tools.filter(|edge| edge.deptypes == DepTypes::BUILD);
    node.dependencies.iter().chain(tools)
}

/// Every node, dependencies first, with the tools that built the originals of spliced ones. A tool
/// that runs on another copy of a locked package is left out, or it could bring that copy back.
fn with_tools_of_originals<'a>(
    roots: impl IntoIterator<Item = &'a ConcreteSpec>,
) -> Vec<&'a ConcreteSpec> {
    let nodes = traverse(roots, Order::Post, DepTypes::ALL);
    let locked = by_name(&nodes);
    let spliced = nodes.iter().filter(|node| node.build_spec.is_some());
    let tools = spliced.flat_map(|node| edges_as_built(node));
    let tools = tools.filter(|edge| edge.deptypes == DepTypes::BUILD);
    let mut fitting = HashSet::new();
    let mut all = traverse(
        tools.map(|edge| &edge.spec),
        Order::Post,
        DepTypes::LINK_RUN,
    );
    all.retain(|&node| {
        let mut below = node.dependencies_of(DepTypes::LINK_RUN);
        let copies = locked.get(&node.name);
        let fits = copies.is_none_or(|copies| copies.contains(&node))
            && below.all(|edge| fitting.contains(&edge.spec));
        fits && fitting.insert(node)
    });
    all.extend(nodes.iter().filter(|node| !fitting.contains(*node)));
    all
}

fn is_compiler(edge: &&Dependency) -> bool {
    LANGUAGES.iter().any(|language| edge.provides(language))
}

fn by_name<'a>(nodes: &[&'a ConcreteSpec]) -> BTreeMap<&'a Name, Vec<&'a ConcreteSpec>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &node in nodes {
        groups.entry(&node.name).or_default().push(node);
    }
    groups
}

fn versions_of(nodes: &[&ConcreteSpec]) -> VersionList {
    let each = nodes
        .iter()
        .map(|it| VersionList::exactly(it.version.clone()));
    each.reduce(|all, one| all.union(&one)).unwrap_or_default()
}

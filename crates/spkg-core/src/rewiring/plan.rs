//! Decides, for each package that an update would rebuild, whether a rewired copy will do.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use spkg_cache::relocate::obstacle_to_rewiring;
use spkg_env::Lockfile;
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Name, Node, Order};
use spkg_store::Installs;

use super::proof::{Difference, Tie, objection};
use crate::{Error, Result};

/// What becomes of one package.
pub struct Decision {
    /// What it takes the place of.
    pub old: Option<ConcreteSpec>,
    pub new: ConcreteSpec,
    pub fate: Fate,
}

pub enum Fate {
    /// It was named, or is new, or has another version or configuration. It is built.
    Changed,
    /// Its old installation is copied, and the copy is pointed at the new dependencies.
    Rewired,
    /// Only in a dry run: the proof needs a build that has not been made.
    Unproved,
    /// It is built again, for this reason.
    Rebuilt(String),
}

pub(super) struct Planner<'a> {
    /// The packages and virtuals that the user named.
    names: &'a [Name],
    dry_run: bool,
    /// The specs of the old lockfile.
    locked: HashMap<&'a Name, Vec<&'a ConcreteSpec>>,
    /// For each node of the plain update that has been decided, what stands in its place.
    decided: HashMap<ConcreteSpec, ConcreteSpec>,
    /// The nodes that wait for one of [`Self::wanted`].
    waiting: HashSet<ConcreteSpec>,
    /// What must be installed before more can be proved.
    wanted: IndexSet<ConcreteSpec>,
    differences: HashMap<(ConcreteSpec, ConcreteSpec), Difference>,
    pub(super) decisions: Vec<Decision>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(names: &'a [Name], before: &'a Lockfile, dry_run: bool) -> Self {
        let mut locked: HashMap<_, Vec<_>> = HashMap::new();
        for spec in before.specs() {
            locked.entry(&spec.name).or_default().push(spec);
        }
        Self {
            names,
            dry_run,
            locked,
            decided: HashMap::new(),
            waiting: HashSet::new(),
            wanted: IndexSet::new(),
            differences: HashMap::new(),
            decisions: Vec::new(),
        }
    }

    /// The specs to install before asking again. There are none once all is decided.
    pub(super) fn take_wanted(&mut self) -> Vec<ConcreteSpec> {
        self.waiting.clear();
        self.wanted.drain(..).collect()
    }

    /// What to lock in place of `new`, which a plain update would put where `old` was. `None` if
    /// that waits for a build.
    pub(super) fn decide(
        &mut self,
        new: &ConcreteSpec,
        old: Option<&ConcreteSpec>,
        installs: &Installs,
    ) -> Result<Option<ConcreteSpec>> {
        let namesakes = self.locked.get(&new.name).map_or(&[][..], Vec::as_slice);
        if namesakes.contains(&new) {
            return Ok(Some(new.clone()));
        }
        if self.decided.contains_key(new) || self.waiting.contains(new) {
            return Ok(self.decided.get(new).cloned());
        }
        let twin = || namesakes.iter().copied().find(|it| is_alike(it, new));
        let old = old.or_else(twin).cloned();
        let outcome = self.decide_anew(new, old.as_ref(), installs)?;
        match &outcome {
            Some(spec) => drop(self.decided.insert(new.clone(), spec.clone())),
            None => drop(self.waiting.insert(new.clone())),
        }
        Ok(outcome)
    }

    fn decide_anew(
        &mut self,
        new: &ConcreteSpec,
        old: Option<&ConcreteSpec>,
        installs: &Installs,
    ) -> Result<Option<ConcreteSpec>> {
        let is_dependent = |old: &&ConcreteSpec| {
            is_alike(old, new) && !self.names.contains(&new.name) && !new.is_external()
        };
        let Some(old) = old.filter(is_dependent) else {
            return self.build(new, old, Fate::Changed, installs);
        };
        if let Some(reason) = self.reason_in_graph(old, new) {
            return self.build(new, Some(old), Fate::Rebuilt(reason), installs);
        }
        let Some(below) = self.decide_below(new, Some(old), DepTypes::LINK_RUN, installs)? else {
            return Ok(None);
        };
        let by_name: HashMap<_, _> = below.values().map(|spec| (&spec.name, spec)).collect();
        let successor = |edge: &Dependency| by_name.get(&edge.spec.name).copied().cloned();
        let mut edges = old.dependencies_of(DepTypes::LINK_RUN);
        if edges.all(|edge| successor(edge).as_ref() == Some(&edge.spec)) {
            // Only the tools that built it have changed.
            return Ok(Some(old.clone()));
        }
        let spliced = ConcreteSpec::new(old.rewired(successor));
        match self.prove(old, &spliced, installs)? {
            Fate::Unproved if !self.dry_run => Ok(None),
            fate @ Fate::Rebuilt(_) => self.build(new, Some(old), fate, installs),
            fate => Ok(Some(self.record(Some(old), spliced, fate))),
        }
    }

    /// Why `old` cannot serve, as far as the two graphs show.
    fn reason_in_graph(&self, old: &ConcreteSpec, new: &ConcreteSpec) -> Option<String> {
        let needs = |spec: &ConcreteSpec| -> Vec<Name> {
            let edges = spec.dependencies_of(DepTypes::LINK_RUN);
            edges.map(|edge| edge.spec.name.clone()).collect()
        };
        let is_changed_tool = |edge: &&Dependency| {
            edge.deptypes == DepTypes::BUILD
                && self.names.iter().any(|name| edge.answers_to(name))
                && old.as_built().direct_dependency(&edge.spec.name) != Some(&edge.spec)
        };
        if needs(old) != needs(new) {
            Some("it now depends on other packages".to_owned())
        } else if new.dev_path().is_some() {
            Some("it is in development".to_owned())
        } else {
            let tool = new.dependencies.iter().find(is_changed_tool)?;
            Some(format!("{} is used to build it", tool.spec.name))
        }
    }

    /// What stands in place of each direct dependency of these types.
    fn decide_below(
        &mut self,
        new: &ConcreteSpec,
        old: Option<&ConcreteSpec>,
        types: DepTypes,
        installs: &Installs,
    ) -> Result<Option<HashMap<ConcreteSpec, ConcreteSpec>>> {
        // All are visited even if one waits, so that their builds can run side by side.
        let mut all = Vec::new();
        for edge in new.dependencies_of(types) {
            let before = old.and_then(|old| {
                let mut names = edge.names();
                names.find_map(|name| old.direct_dependency(name))
            });
            let decided = self.decide(&edge.spec, before, installs)?;
            all.push(decided.map(|spec| (edge.spec.clone(), spec)));
        }
        Ok(all.into_iter().collect())
    }

    /// `new`, to be built against what was decided for its dependencies.
    fn build(
        &mut self,
        new: &ConcreteSpec,
        old: Option<&ConcreteSpec>,
        fate: Fate,
        installs: &Installs,
    ) -> Result<Option<ConcreteSpec>> {
        let Some(below) = self.decide_below(new, old, DepTypes::ALL, installs)? else {
            return Ok(None);
        };
        let mut node = new.node().clone();
        for edge in &mut node.dependencies {
            edge.spec = below.get(&edge.spec).unwrap_or(&edge.spec).clone();
        }
        let spec = match node.dependencies == new.dependencies {
            true => new.clone(),
            false => ConcreteSpec::new(node),
        };
        Ok(Some(self.record(old, spec, fate)))
    }

    fn record(
        &mut self,
        old: Option<&ConcreteSpec>,
        new: ConcreteSpec,
        fate: Fate,
    ) -> ConcreteSpec {
        if old != Some(&new) {
            self.decisions.push(Decision {
                old: old.cloned(),
                new: new.clone(),
                fate,
            });
        }
        new
    }

    /// Whether the files of `old` can serve `spliced`.
    fn prove(
        &mut self,
        old: &ConcreteSpec,
        spliced: &ConcreteSpec,
        installs: &Installs,
    ) -> Result<Fate> {
        let is_installed = |spec: &ConcreteSpec| installs.is_installed(spec.dag_hash());
        // A rewired copy has the symbols of its original, so only new builds are compared.
        let mut pairs = old.replaced_in(spliced);
        pairs.retain(|(before, now)| before.as_built() != now.as_built());
        let mut needed = pairs.iter().map(|pair| pair.0).chain([old]);
        if let Some(absent) = needed.find(|spec| !spec.is_external() && !is_installed(spec)) {
            let reason = format!("the old {} is not installed", absent.name);
            return Ok(Fate::Rebuilt(reason));
        }
        if let Some((_, now)) = pairs
            .iter()
            .find(|it| it.0.is_external() || it.1.is_external())
        {
            let reason = format!(
                "which files belong to the external {} is not known",
                now.name
            );
            return Ok(Fate::Rebuilt(reason));
        }
        let missing = pairs.iter().map(|pair| pair.1);
        let missing: Vec<_> = missing.filter(|it| !is_installed(it)).cloned().collect();
        if !missing.is_empty() {
            self.wanted.extend(missing);
            return Ok(Fate::Unproved);
        }
        let key = |before: &ConcreteSpec, now: &ConcreteSpec| (before.clone(), now.clone());
        for &(before, now) in &pairs {
            if let Entry::Vacant(entry) = self.differences.entry(key(before, now)) {
                let (from, to) = (installs.prefix(before)?, installs.prefix(now)?);
                entry.insert(Difference::between(&now.name, &from, &to)?);
            }
        }
        let changes = pairs.iter().filter_map(|&(before, now)| {
            Some((self.differences.get(&key(before, now))?, tie(old, before)))
        });
        let reason = match objection(&installs.prefix(old)?, &Vec::from_iter(changes))? {
            None => obstacle_to_rewiring(old, spliced, installs).map_err(Error::other)?,
            reason => reason,
        };
        Ok(reason.map_or(Fate::Rewired, Fate::Rebuilt))
    }
}

fn tie(dependent: &ConcreteSpec, library: &ConcreteSpec) -> Tie {
    let mut direct = dependent.dependencies_of(DepTypes::LINK);
    if direct.any(|edge| edge.spec == *library) {
        return Tie::Links;
    }
    let linked = dependent.traverse(Order::Pre, DepTypes::LINK);
    match linked.contains(&library) {
        true => Tie::LinksIndirectly,
        false => Tie::Runs,
    }
}

/// Whether two nodes differ only in their dependencies and the text of their recipe.
fn is_alike(one: &Node, other: &Node) -> bool {
    let compiler = |node: &Node| node.compiler().map(|it| it.to_spec());
    one.to_spec() == other.to_spec()
        && one.external == other.external
        && compiler(one) == compiler(other)
}

//! Chooses the recipes that each spec is built with.

use std::collections::HashSet;
use std::sync::Arc;

use spkg_build::BuildRecipes;
use spkg_env::{Commits, Environment, Lockfile};
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::clones::{Clones, short};
use super::pins;
use super::search::{self, differs};
use super::snapshot::{self, Wanted};
use crate::words::counted;
use crate::{Level, Notice, Result, Workspace};

/// The recipes at some commits.
struct Candidate<'s> {
    commits: Commits,
    recipes: Arc<Recipes>,
    /// The specs to build whose package hashes it gives.
    matches: HashSet<&'s ConcreteSpec>,
    /// Those that are built with it.
    chosen: Vec<&'s ConcreteSpec>,
}

struct Chooser<'a, 's> {
    clones: Clones<'a>,
    specs: Vec<&'s ConcreteSpec>,
    /// Every package that a build may ask about.
    wanted: Wanted,
    /// The specs that today's recipes would not give.
    changed: HashSet<&'s ConcreteSpec>,
    candidates: Vec<Candidate<'s>>,
}

/// The recipes that `specs` were solved with. One whose recipe is nowhere to be found gets today's.
pub(crate) fn for_specs<'a, 's>(
    workspace: &'a Workspace,
    specs: impl IntoIterator<Item = &'s ConcreteSpec>,
) -> Result<BuildRecipes<'a>> {
    to_build_with(workspace, &choose(workspace, specs, true)?)
}

/// As [`for_specs`], for specs that are about to be built into the store.
pub(crate) fn for_install<'a, 's>(
    workspace: &'a Workspace,
    specs: impl IntoIterator<Item = &'s ConcreteSpec>,
) -> Result<BuildRecipes<'a>> {
    let chosen = choose(workspace, specs, true)?;
    pin(workspace, &chosen)?;
    to_build_with(workspace, &chosen)
}

/// Notes which of `specs`, which come from a binary cache, the lockfile has earlier recipes for.
/// Binaries are often from recipes that no clone here has, so the history is not searched.
pub(crate) fn pin_recorded<'s>(
    workspace: &Workspace,
    specs: impl Iterator<Item = &'s ConcreteSpec>,
) -> Result<()> {
    let lockfile = lockfile_of(workspace)?;
    let is_recorded =
        |spec: &&ConcreteSpec| lockfile.is_some_and(|it| it.commits_of(spec).is_some());
    let specs: Vec<_> = specs.filter(is_recorded).collect();
    // An install from a cache needs no recipes, so it must not fail for want of them.
    if !specs.is_empty()
        && let Ok(chosen) = choose(workspace, specs, false)
    {
        pin(workspace, &chosen)?;
    }
    Ok(())
}

/// A spec for which today's recipes are as good goes on following them.
fn pin(workspace: &Workspace, chosen: &[Candidate]) -> Result<()> {
    let today = workspace.recipes()?;
    for candidate in chosen {
        for &spec in &candidate.chosen {
            let needs = spec.dependencies_of(DepTypes::LINK_RUN).map(|it| &it.spec);
            let mut involved = needs.chain([spec]).filter(|it| !it.is_external());
            if involved.any(|it| differs(it, today)) {
                pins::write(workspace, spec, &candidate.commits)?;
            }
        }
    }
    Ok(())
}

fn to_build_with<'a>(workspace: &'a Workspace, chosen: &[Candidate]) -> Result<BuildRecipes<'a>> {
    let mut recipes = BuildRecipes::from(workspace.recipes()?);
    for candidate in chosen {
        candidate.report(workspace);
        let with_recipes = |&spec: &&ConcreteSpec| (spec.clone(), candidate.recipes.clone());
        recipes
            .earlier
            .extend(candidate.chosen.iter().map(with_recipes));
    }
    Ok(recipes)
}

/// A lockfile that cannot be read has no say in specs that come from elsewhere.
fn lockfile_of(workspace: &Workspace) -> Result<Option<&Lockfile>> {
    let environment = workspace.environment()?;
    Ok(environment.map(Environment::lockfile).and_then(Result::ok))
}

/// The earlier recipes that some of `specs` are to be built with.
fn choose<'s>(
    workspace: &Workspace,
    specs: impl IntoIterator<Item = &'s ConcreteSpec>,
    searches: bool,
) -> Result<Vec<Candidate<'s>>> {
    let (today, lockfile) = (workspace.recipes()?, lockfile_of(workspace)?);
    let specs: Vec<_> = specs.into_iter().filter(|it| !it.is_external()).collect();
    let recorded = |spec: &ConcreteSpec| lockfile?.commits_of(spec);
    let changed: HashSet<_> = specs
        .iter()
        .copied()
        .filter(|it| differs(it, today))
        .collect();
    if changed.is_empty() && specs.iter().all(|spec| recorded(spec).is_none()) {
        return Ok(Vec::new());
    }
    let locked = lockfile.map(Lockfile::specs).unwrap_or_default();
    let graph = traverse(
        specs.iter().copied().chain(locked),
        Order::Pre,
        DepTypes::ALL,
    );
    let mut chooser = Chooser {
        clones: Clones::of(workspace)?,
        wanted: graph.iter().map(|node| node.name.as_str()).collect(),
        specs,
        changed,
        candidates: Vec::new(),
    };
    let mut open = chooser.specs.clone();
    let mut records: Vec<_> = open.iter().filter_map(|spec| recorded(spec)).collect();
    records.sort();
    records.dedup();
    for record in records {
        let own: Vec<_> = open
            .extract_if(.., |spec| recorded(spec) == Some(record))
            .collect();
        open.extend(chooser.follow_record(record, own)?);
    }
    if searches {
        chooser.search(&open, &graph)?;
    }
    chooser.candidates.retain(|it| !it.chosen.is_empty());
    Ok(chooser.candidates)
}

impl<'s> Chooser<'_, 's> {
    /// Settles those of `specs` for which the record holds, and gives the others.
    fn follow_record(
        &mut self,
        record: &Commits,
        mut specs: Vec<&'s ConcreteSpec>,
    ) -> Result<Vec<&'s ConcreteSpec>> {
        let is_needed = specs.iter().any(|spec| self.changed.contains(spec));
        let mut commits = Commits::new();
        for (namespace, commit) in record {
            let clone = self.clones.named(namespace);
            let Some((_, git)) = clone.filter(|(_, git)| git.head != *commit) else {
                continue;
            };
            if is_needed && !git.has_commit(commit) {
                self.clones.deepen(git);
            }
            if git.has_commit(commit)
                && let [Some(then), now] =
                    &git.ids(&[(commit, &git.folder), (&git.head, &git.folder)])?[..]
                && Some(then) != now.as_ref()
            {
                commits.insert(namespace.clone(), commit.clone());
            }
        }
        if commits.is_empty() {
            specs.retain(|spec| self.changed.contains(spec));
        } else {
            let mut candidate = self.candidate(commits)?;
            candidate.chosen = specs
                .extract_if(.., |it| candidate.matches.contains(it))
                .collect();
            self.candidates.push(candidate);
        }
        Ok(specs)
    }

    /// Of the recipes that match a spec, those that match most others are the closest to the ones
    /// that it was solved with.
    fn search(&mut self, specs: &[&'s ConcreteSpec], graph: &[&ConcreteSpec]) -> Result<()> {
        let mut scratch = None;
        for &spec in specs {
            let is_matched = self.candidates.iter().any(|it| it.matches.contains(spec));
            if is_matched || !self.changed.contains(spec) {
                continue;
            }
            let folder = match &scratch {
                Some(folder) => folder,
                None => &*scratch.insert(tempfile::tempdir()?),
            };
            if let Some(commits) = search::find(&self.clones, spec, graph, folder.path())? {
                let candidate = self.candidate(commits)?;
                self.candidates.push(candidate);
            }
        }
        let unchanged = self.specs.len() - self.changed.len();
        for &spec in specs {
            let matching = self
                .candidates
                .iter_mut()
                .filter(|it| it.matches.contains(spec));
            if let Some(best) = matching.max_by_key(|it| it.matches.len())
                && (self.changed.contains(spec) || best.matches.len() > unchanged)
            {
                best.chosen.push(spec);
            }
        }
        Ok(())
    }

    fn candidate(&self, commits: Commits) -> Result<Candidate<'s>> {
        let cache = self.clones.workspace.cache()?;
        let recipes = snapshot::open(&self.clones, &commits, &self.wanted, cache)?;
        let matches = self
            .specs
            .iter()
            .copied()
            .filter(|spec| !differs(spec, &recipes));
        Ok(Candidate {
            commits,
            matches: matches.collect(),
            recipes: Arc::new(recipes),
            chosen: Vec::new(),
        })
    }
}

impl Candidate<'_> {
    fn report(&self, workspace: &Workspace) {
        let commits = self.commits.iter();
        let commits: Vec<_> = commits
            .map(|(name, id)| format!("{name} at {}", short(id)))
            .collect();
        let text = format!(
            "Using the recipes of {} for {}, as when solved",
            commits.join(" and "),
            counted(self.chosen.len(), "package")
        );
        let hint =
            "for today's recipes, run `spkg update`, or `spkg install --allow-changed-recipes`";
        let notice = Notice::new(Level::Status, text).with_hints([hint.to_owned()]);
        workspace.reporter().notice(notice);
    }
}

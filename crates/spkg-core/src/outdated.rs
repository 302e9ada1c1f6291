//! Which packages have a newer release or a deprecated version, and what holds each back.

use std::collections::HashMap;

use serde_json::{Value, json};
use spkg_config::Packages;
use spkg_env::Lockfile;
use spkg_recipe::{Recipe, Recipes};
use spkg_solve::{Reason, Verdict, some_of};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, Version, VersionList, traverse};

use crate::concretize::{Locking, ReusePolicy, SolveOptions, lock};
use crate::installed::{Selector, asked_for, specs_of};
use crate::{Error, Result, Workspace, why};

/// A package that is not at its recipe's newest release, or whose version should not be used.
#[derive(Debug)]
pub struct Outdated {
    pub spec: ConcreteSpec,
    pub standing: Standing,
    /// The releases above its version that are not deprecated, the newest first.
    pub newer: Vec<Version>,
    /// What keeps it from the newest of them.
    pub holds: Vec<Reason>,
}

impl Outdated {
    pub fn to_json(&self) -> Value {
        let holds = self.holds.iter();
        json!({
            "name": self.spec.name,
            "version": self.spec.version,
            "hash": self.spec.dag_hash(),
            "deprecated": self.standing == Standing::Deprecated,
            "unlisted": self.standing == Standing::Unlisted,
            "newest": self.newer.first(),
            "newer": self.newer,
            "held_back_by": Value::from_iter(holds.map(|it| json!({"reason": it.text, "source": it.source}))),
        })
    }
}

/// What today's recipes say of a version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Listed,
    Deprecated,
    /// The recipe does not list it, or there is no recipe any more.
    Unlisted,
}

/// The outdated packages of the active environment's lockfile, or else of the store, in order. With
/// `queries`, only those that satisfy one.
pub fn list(workspace: &Workspace, queries: &[Spec]) -> Result<Vec<Outdated>> {
    let lockfile = workspace
        .environment()?
        .map(|it| it.lockfile())
        .transpose()?;
    let specs = match lockfile {
        Some(lockfile) if lockfile.specs().is_empty() => {
            return Err(Error::refused("the environment has no concrete specs")
                .hint("run `spkg concretize`"));
        }
        Some(lockfile) => lockfile.specs().into_iter().cloned().collect(),
        None => specs_of(Selector::everywhere(workspace).any(&[])?),
    };
    let recipes = workspace.recipes()?;
    let is_asked = asked_for(workspace, queries);
    let mut found = Vec::new();
    for spec in specs
        .iter()
        .filter(|spec| !spec.is_external())
        .filter(|spec| is_asked(spec))
    {
        match judge(spec, recipes) {
            Ok(outdated) => found.extend(outdated),
            Err(error) => workspace
                .reporter()
                .warn_of(format_args!("{} is left out", spec.label()), error),
        }
    }
    found.sort_by(|a, b| a.spec.cmp(&b.spec));
    let (limits, packages) = (
        limits(&specs, lockfile, recipes),
        workspace.config()?.packages()?,
    );
    for outdated in &mut found {
        let Some(newest) = outdated.newer.first() else {
            continue;
        };
        let own = limits.get(&outdated.spec).into_iter().flatten();
        let excluding = own.filter(|(versions, _)| !versions.contains(newest));
        outdated
            .holds
            .extend(excluding.map(|(_, reason)| reason.clone()));
        outdated.holds.extend(preferences(
            &outdated.spec,
            newest,
            packages,
            &*recipes.of_node(&outdated.spec)?,
        ));
        outdated.holds.sort_by(|a, b| a.text.cmp(&b.text));
        outdated.holds.dedup();
    }
    if lockfile.is_some()
        && let Err(error) = ask_the_solver(workspace, &mut found)
    {
        workspace
            .reporter()
            .warn_of("more may hold packages back than is shown", error);
    }
    Ok(found)
}

fn judge(spec: &ConcreteSpec, recipes: &Recipes) -> Result<Option<Outdated>> {
    let (mut standing, mut newer) = (Standing::Unlisted, Vec::new());
    if recipes.contains(&spec.name) {
        let recipe = recipes.of_node(spec)?;
        // A compiler's runtime takes its version from the compiler.
        if recipe.has_tag("runtime") {
            return Ok(None);
        }
        standing = match recipe.version(&spec.version) {
            Some(listed) if listed.deprecated => Standing::Deprecated,
            None if !spec.version.is_git() && spec.dev_path().is_none() => Standing::Unlisted,
            _ => Standing::Listed,
        };
        let usable = recipe
            .versions
            .iter()
            .filter(|it| !it.deprecated)
            .map(|it| &it.version);
        let is_newer =
            |it: &&Version| **it > spec.version && !it.is_develop() && !it.is_prerelease();
        newer.extend(usable.filter(is_newer).cloned());
        newer.sort_by(|a, b| b.cmp(a));
    }
    Ok(
        (standing != Standing::Listed || !newer.is_empty()).then(|| Outdated {
            spec: spec.clone(),
            standing,
            newer,
            holds: Vec::new(),
        }),
    )
}

/// For each spec, the versions that its dependents and the manifest allow it.
fn limits<'a>(
    specs: &'a [ConcreteSpec],
    lockfile: Option<&'a Lockfile>,
    recipes: &Recipes,
) -> HashMap<&'a ConcreteSpec, Vec<(VersionList, Reason)>> {
    let mut limits: HashMap<_, Vec<_>> = HashMap::new();
    let provides = |node: &_, wanted: &_| recipes.provides(node, wanted);
    for spec in specs {
        let Ok(recipe) = recipes.of_node(spec) else {
            continue;
        };
        for needed in recipe
            .dependencies
            .iter()
            .filter(|it| !it.spec.versions.is_any())
        {
            let mut below = spec.dependencies.iter().map(|edge| &edge.spec);
            if let Some(target) = below.find(|it| it.name == needed.spec.name_or_empty())
                && spec.satisfies_with(&needed.when, &provides)
            {
                let text = format!(
                    "{}@{} needs {}",
                    spec.name,
                    spec.version,
                    at(&target.name, &needed.spec.versions)
                );
                let limit = (
                    needed.spec.versions.clone(),
                    reason(text, recipe.place(needed.at)),
                );
                limits.entry(target).or_default().push(limit);
            }
        }
    }
    for root in lockfile.iter().flat_map(|lockfile| lockfile.all_roots()) {
        for asked in root.spec.nodes().filter(|asked| !asked.versions.is_any()) {
            let nodes = root
                .concrete
                .traverse(Order::Pre, DepTypes::ALL)
                .into_iter();
            for node in nodes.filter(|it| {
                it.name == asked.name_or_empty() && asked.versions.contains(&it.version)
            }) {
                let text = format!("the manifest asks for `{}`", root.spec);
                limits
                    .entry(node)
                    .or_default()
                    .push((asked.versions.clone(), Reason { text, source: None }));
            }
        }
    }
    limits
}

/// What the configuration and the recipe want in place of `newest`.
fn preferences(
    spec: &ConcreteSpec,
    newest: &Version,
    packages: &Packages,
    recipe: &Recipe,
) -> Vec<Reason> {
    let (mut holds, settings) = (Vec::new(), packages.get(&spec.name));
    for (verb, entries) in settings
        .iter()
        .flat_map(|it| [("requires", &it.require), ("prefers", &it.prefer)])
    {
        for entry in entries.iter().filter(|it| it.when.is_none()) {
            if !entry.specs.iter().any(|it| it.versions.contains(newest)) {
                let text = format!("the configuration {verb} {}", some_of(&entry.specs));
                holds.push(reason(text, &entry.origin));
            }
        }
    }
    let preferred = recipe
        .versions
        .iter()
        .filter(|it| it.preferred && !it.deprecated);
    match (
        settings.and_then(|it| it.versions.first()),
        preferred.max_by_key(|it| &it.version),
    ) {
        (Some(first), _) if !first.contains(newest) => {
            let text = format!("the configuration prefers {}", at(&spec.name, first));
            holds.push(reason(text, &first.origin));
        }
        (None, Some(best)) if best.version < *newest => {
            let text = format!("its recipe prefers {}@{}", spec.name, best.version);
            holds.push(reason(text, recipe.place(best.at)));
        }
        _ => {}
    }
    holds
}

/// Finds the holds that no single directive shows. One solve tells which packages have one, so that
/// only those few cost more solves.
fn ask_the_solver(workspace: &Workspace, found: &mut [Outdated]) -> Result<()> {
    let is_open = |it: &Outdated| it.holds.is_empty() && !it.newer.is_empty();
    if !found.iter().any(is_open) {
        return Ok(());
    }
    let options = SolveOptions {
        reuse: Some(ReusePolicy::Nothing),
        ..SolveOptions::default()
    };
    let anew = Locking {
        force: true,
        ..Locking::default()
    };
    let fresh = lock(workspace, &options, &anew)?.lockfile;
    let mut reached: HashMap<&Name, &Version> = HashMap::new();
    for node in traverse(
        fresh.roots.iter().map(|it| &it.concrete),
        Order::Pre,
        DepTypes::ALL,
    ) {
        let best = reached.entry(&node.name).or_insert(&node.version);
        *best = (*best).max(&node.version);
    }
    for outdated in found.iter_mut().filter(|it| is_open(it)) {
        let (name, newest) = (&outdated.spec.name, &outdated.newer[0]);
        if reached.get(name).is_none_or(|reached| *reached >= newest) {
            continue;
        }
        let subject = Spec {
            versions: VersionList::exactly(newest.clone()),
            ..Spec::named(name.clone())
        };
        let accounts = why::explain(workspace, &subject, &[], &options)?.into_iter();
        let own = accounts.filter(|account| account.node == outdated.spec);
        for alternative in own.flat_map(|account| account.alternatives) {
            match alternative.verdict {
                Verdict::Impossible(reasons) => outdated.holds.extend(reasons),
                Verdict::Worse {
                    criterion, changes, ..
                } => {
                    let text = match changes.is_empty() {
                        true => format!("a graph with it scores worse on \"{criterion}\""),
                        false => format!("a graph with it would {}", some_of(changes)),
                    };
                    outdated.holds.push(Reason { text, source: None });
                }
                Verdict::Open => {}
            }
        }
    }
    Ok(())
}

fn at(name: &Name, versions: &VersionList) -> Spec {
    Spec {
        versions: versions.clone(),
        ..Spec::named(name.clone())
    }
}

fn reason(text: String, source: impl ToString) -> Reason {
    let source = Some(source.to_string());
    Reason { text, source }
}

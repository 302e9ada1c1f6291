//! Brings an environment's lockfile up to date with its manifest.

use spkg_config::Unify;
use spkg_env::{DEFAULT_GROUP, Environment, GroupPlan, LockedRoot, Lockfile};
use spkg_solve::{Refusal, Solution};
use spkg_spec::{ConcreteSpec, DepTypes, Hinted, Name, Order, Spec, same_splices, traverse};

use super::options::SolveOptions;
use super::renewal::Renewal;
use super::solver::{Solved, Solver};
use crate::workspace::past_recipes;
use crate::{Error, ErrorKind, Result, Workspace};

/// How far to depart from the present lockfile.
#[derive(Default)]
pub struct Locking<'a> {
    /// Solve every root again.
    pub force: bool,
    /// Packages and virtuals to choose anew, with all else kept. See [`Renewal`].
    pub renewed: &'a [Name],
    /// Roots to solve as if the manifest had them.
    pub added: &'a [Spec],
}

/// A lockfile that is not saved yet.
pub struct Locked {
    pub lockfile: Lockfile,
    /// The roots that were solved now.
    pub new_roots: Vec<ConcreteSpec>,
    pub solutions: Vec<Solution>,
}

impl Locked {
    fn add_group(
        &mut self,
        plan: GroupPlan<'_>,
        environment: &Environment,
        solver: &Solver<'_>,
        renewed: &[Name],
    ) -> Result<()> {
        let (group, old) = (plan.group, &plan.kept);
        let config = environment.config_for(group)?;
        let separately = config.concretizer()?.unify == Unify::Separately;
        let renewal = Renewal::new(renewed, old.iter().map(|root| &root.concrete));
        let (stale, kept): (Vec<_>, Vec<_>) =
            old.iter().partition(|root| renewal.affects(&root.concrete));
        let is_needed = |root: &&LockedRoot| group.needs.iter().any(|name| **name == root.group);
        let needed = self.lockfile.roots.iter().filter(is_needed);
        let needed = traverse(
            needed.map(|it| &it.concrete),
            Order::Pre,
            DepTypes::LINK_RUN,
        );
        let solver = Solver {
            config: Some(config),
            kept: kept.iter().map(|root| root.concrete.clone()).collect(),
            offered: needed.into_iter().cloned().collect(),
            ..solver.clone()
        };
        self.lockfile.roots.extend(kept.iter().copied().cloned());
        let mut record = |specs: &[Spec], solved: Solved| {
            let new = specs.iter().zip(&solved.roots);
            let new = new.map(|(spec, root)| LockedRoot::new(group, spec.clone(), root.clone()));
            self.lockfile.roots.extend(new);
            self.new_roots.extend(solved.roots);
            self.solutions.extend(solved.solutions);
        };
        let mut specs: Vec<_> = plan.pending.iter().map(|it| it.value.clone()).collect();
        if !separately && !stale.is_empty() {
            specs.extend(stale.iter().map(|root| root.spec.clone()));
            record(&specs, renewal.solve(&solver, &specs)?);
            return Ok(());
        }
        for root in stale {
            let own = std::slice::from_ref(&root.spec);
            record(
                own,
                Renewal::new(renewed, [&root.concrete]).solve(&solver, own)?,
            );
        }
        let solved = solver.solve(&specs).map_err(|error| {
            let all = specs.iter().chain(kept.iter().map(|root| &root.spec));
            let unlocked = Solver {
                kept: Vec::new(),
                ..solver.clone()
            };
            match separately
                || kept.is_empty()
                || unlocked.solve(&Vec::from_iter(all.cloned())).is_err()
            {
                true => error,
                false => error.context("the new roots do not fit with the locked ones").hint("run `spkg concretize -f`, which solves all roots again and finds an answer"),
            }
        })?;
        record(&specs, solved);
        Ok(())
    }

    /// Gives the new roots the spliced nodes that other roots have, since a view takes only one copy.
    fn share_splices(&mut self) {
        let is_kept = |root: &&ConcreteSpec| !self.new_roots.contains(root);
        let mut same = match self.new_roots.iter().any(|it| it.build_spec.is_some()) {
            true => {
                let kept = self.lockfile.roots.iter().map(|it| &it.concrete);
                same_splices(kept.filter(is_kept).chain(&self.new_roots))
            }
            false => return,
        };
        same.retain(|spec, _| self.new_roots.contains(spec));
        let locked = self.lockfile.roots.iter_mut().map(|it| &mut it.concrete);
        for root in locked.chain(&mut self.new_roots) {
            *root = same.get(root).unwrap_or(root).clone();
        }
    }
}

/// The refusal at the bottom of `error`, with the steps above it in its summary, and all the hints.
fn refusal_in(error: &Error) -> Option<Refusal> {
    let ErrorKind::Solve(spkg_solve::Error::Refused(refusal)) = error.kind() else {
        return None;
    };
    Some(Refusal {
        summary: format!("{error:#}").lines().next()?.to_owned(),
        hints: error.hints(),
        ..(**refusal).clone()
    })
}

/// Solves the roots that the active environment's lockfile lacks.
pub fn lock(
    workspace: &Workspace,
    options: &SolveOptions,
    locking: &Locking<'_>,
) -> Result<Locked> {
    // Finding compilers rereads the configuration, of which each group takes a copy.
    workspace.require_environment("concretize")?.check()?;
    crate::externals::ensure_compilers(workspace, workspace.recipes_of([])?)?;
    let extended;
    let saved = workspace.require_environment("concretize")?;
    let environment = if locking.added.is_empty() {
        saved
    } else {
        extended = saved.with_roots(locking.added)?;
        &extended
    };
    let by_default = workspace.config()?.concretizer()?.force && locking.renewed.is_empty();
    let mut locked = Locked {
        lockfile: Lockfile {
            roots: Vec::new(),
            recipes: if locking.force {
                Vec::new()
            } else {
                environment
                    .lockfile()
                    .map(|it| it.recipes.clone())
                    .unwrap_or_default()
            },
            included: environment.read_included()?,
        },
        new_roots: Vec::new(),
        solutions: Vec::new(),
    };
    let solver = Solver::new(workspace, options);
    let (mut refusals, mut unsolved) = (Vec::new(), Vec::new());
    for plan in environment.plan(locking.force || by_default)? {
        let group = plan.group;
        if group.needs.iter().any(|name| unsolved.contains(&&**name)) {
            unsolved.push(&group.name);
        } else if let Err(error) = locked.add_group(plan, environment, &solver, locking.renewed) {
            let error = match group.name.as_str() {
                DEFAULT_GROUP => error,
                name => error.context(format!("cannot concretize the group `{name}`")),
            };
            // One run reports every impossible root, in whichever group.
            if refusal_in(&error).is_none() {
                return Err(error);
            }
            refusals.push(error);
            unsolved.push(&group.name);
        }
    }
    if refusals.len() > 1 {
        return Err(spkg_solve::Error::from(Refusal::all(
            refusals.iter().filter_map(refusal_in).collect(),
        ))
        .into());
    } else if let Some(only) = refusals.pop() {
        return Err(only);
    }
    locked.share_splices();
    past_recipes::record(workspace, &mut locked.lockfile, &locked.new_roots)?;
    Ok(locked)
}

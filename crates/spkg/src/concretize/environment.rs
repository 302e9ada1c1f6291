//! Brings an environment's lockfile up to date with its manifest.

use anyhow::Result;
use spkg_env::{GroupPlan, LockedRoot, Lockfile};
use spkg_solve::Solution;
use spkg_spec::{ConcreteSpec, Name, Spec};

use super::{SolveArgs, Solver};
use crate::session::Session;

/// How far to depart from the present lockfile.
#[derive(Default)]
pub(crate) struct Locking<'a> {
    /// Solve every root again.
    pub(crate) force: bool,
    /// See the fields of [`Solver`].
    pub(crate) offered: &'a [ConcreteSpec],
    pub(crate) renewed: &'a [Name],
    pub(crate) preferences: &'a [(Name, Spec)],
}

/// A lockfile that is not saved yet.
pub(crate) struct Locked {
    pub(crate) lockfile: Lockfile,
    /// The roots that were solved now.
    pub(crate) new_roots: Vec<ConcreteSpec>,
    pub(crate) solutions: Vec<Solution>,
}

impl Locked {
    pub(crate) fn save(&self, session: &Session) -> Result<()> {
        session
            .require_environment("concretize")?
            .write_lockfile(self.lockfile.clone())?;
        session.reload()
    }
}

/// Solves the roots that the active environment's lockfile lacks.
pub(crate) fn lock(session: &Session, args: &SolveArgs, locking: &Locking<'_>) -> Result<Locked> {
    // Finding compilers rereads the configuration, of which each group takes a copy.
    session.require_environment("concretize")?.check()?;
    crate::externals::ensure_compilers(session)?;
    let environment = session.require_environment("concretize")?;
    let force = locking.force || session.config()?.concretizer()?.force;
    let lockfile = Lockfile {
        roots: Vec::new(),
        included: environment.read_included()?,
    };
    let mut locked = Locked {
        lockfile,
        new_roots: Vec::new(),
        solutions: Vec::new(),
    };
    for GroupPlan {
        group,
        kept,
        pending,
    } in environment.plan(force)?
    {
        let specs: Vec<Spec> = pending.iter().map(|spec| spec.value.clone()).collect();
        let is_needed = |root: &&LockedRoot| group.needs.iter().any(|name| **name == root.group);
        let needed = locked
            .lockfile
            .roots
            .iter()
            .filter(is_needed)
            .map(|root| &root.concrete);
        let solver = Solver {
            config: Some(environment.config_for(group)?),
            kept: kept.iter().map(|root| root.concrete.clone()).collect(),
            offered: needed.chain(locking.offered).cloned().collect(),
            renewed: locking.renewed,
            preferences: locking.preferences,
            ..Solver::new(session, args)
        };
        let solved = solver.solve(&specs)?;
        let new = specs
            .into_iter()
            .zip(&solved.roots)
            .map(|(spec, root)| LockedRoot::new(group, spec, root.clone()));
        locked.lockfile.roots.extend(kept.into_iter().chain(new));
        locked.new_roots.extend(solved.roots);
        locked.solutions.extend(solved.solutions);
    }
    Ok(locked)
}

/// The active environment's lockfile with every root solved, saved if `save`.
pub(crate) fn concretize_environment(
    session: &Session,
    args: &SolveArgs,
    save: bool,
) -> Result<Lockfile> {
    let locked = lock(session, args, &Locking::default())?;
    if save {
        locked.save(session)?;
    }
    Ok(locked.lockfile)
}

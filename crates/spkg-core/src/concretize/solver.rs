//! One solve's settings and candidates.

use std::sync::Arc;

use crate::{Result, externals};
use spkg_config::{Concretizer, Config, Node, Origin, Unify, Value};
use spkg_solve::{CatalogError, Error, Externals, Problem, Solution, Tests};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, traverse};

use super::attempt::Attempt;
use super::catalog::Catalog;
use super::compiler_checks::CompilerChecks;
use super::compilers::Working;
use super::options::{ReusePolicy, SolveOptions, Tested};
use super::reuse::Candidates;
use super::splicing::{automatic, explicit};
use super::watch::Watch;
use super::{machine_tools, other_repository, requests, warnings};
use crate::Workspace;

#[derive(Clone)]
pub struct Solver<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) options: &'a SolveOptions,
    /// The configuration of a group of specs, in place of the workspace's.
    pub(super) config: Option<Arc<Config>>,
    /// Roots that are locked. They stay, and new roots are unified with them.
    pub(super) kept: Vec<ConcreteSpec>,
    /// Specs that may be reused whatever `concretizer:reuse` says.
    pub(super) offered: Vec<ConcreteSpec>,
    /// See the fields of [`Problem`].
    pub(super) pins: &'a [Spec],
    pub(super) preferences: &'a [(Name, Spec)],
}

#[derive(Default)]
pub struct Solved {
    /// One for each request, in order.
    pub roots: Vec<ConcreteSpec>,
    /// Each solve that it took.
    pub solutions: Vec<Solution>,
}

impl<'a> Solver<'a> {
    pub fn new(workspace: &'a Workspace, options: &'a SolveOptions) -> Self {
        Self {
            workspace,
            options,
            config: None,
            kept: Vec::new(),
            offered: Vec::new(),
            pins: &[],
            preferences: &[],
        }
    }

    /// Solves `specs` as `concretizer:unify` says.
    pub fn solve(&self, specs: &[Spec]) -> Result<Solved> {
        let named = specs
            .iter()
            .map(|spec| requests::already_concrete(self.workspace, spec));
        if let Some(roots) = named.collect::<Result<_>>()? {
            return Ok(Solved {
                roots,
                solutions: Vec::new(),
            });
        }
        Attempt::run(self.workspace, |attempt| {
            attempt.reading_ahead(specs, || self.solve_once(attempt, specs))
        })
    }

    fn solve_once(&self, attempt: &Attempt<'_>, specs: &[Spec]) -> Result<Solved> {
        self.pose(attempt, specs, |problem, requests| {
            let unify = |problem: &Problem<'_>| self.unify(problem, requests);
            let mut solved = match problem.concretizer.automatic_splices {
                true => automatic::solve(problem, unify, |solved| &solved.roots)?,
                false => unify(problem)?,
            };
            for solution in &solved.solutions {
                attempt.reporter().detail(format_args!(
                    "solved {}: {:?}",
                    output_labels(&solution.roots),
                    solution.effort
                ));
            }
            warnings::about(problem, &solved.roots, attempt.reporter());
            let spliced = explicit::apply(attempt, problem, requests, &mut solved.roots);
            Ok(spliced.map(|()| solved))
        })?
    }

    fn unify(&self, problem: &Problem<'_>, requests: &[Spec]) -> Result<Solved, Error> {
        let kept = self.kept.iter().map(ConcreteSpec::to_hash_spec);
        let all: Vec<_> = requests.iter().cloned().chain(kept).collect();
        let (mut roots, solutions) = match problem.concretizer.unify {
            Unify::Separately => {
                let threads = self
                    .options
                    .threads
                    .or_else(|| std::thread::available_parallelism().ok())
                    .map_or(1, usize::from);
                let solutions = problem.solve_separately(requests, threads)?;
                (
                    solutions.iter().flat_map(|it| it.roots.clone()).collect(),
                    solutions,
                )
            }
            Unify::WhenPossible if all.len() > 1 => problem.solve_when_possible(&all)?,
            _ => problem
                .solve(&all)
                .map(|solution| (solution.roots.clone(), vec![solution]))?,
        };
        roots.truncate(requests.len());
        Ok(Solved { roots, solutions })
    }

    /// Runs `work` on the problem, and on `specs` with their hashes and git references looked up.
    pub fn with_problem<T>(
        &self,
        specs: &[Spec],
        work: impl Fn(&Problem<'_>, &[Spec]) -> Result<T, Error>,
    ) -> Result<T> {
        Attempt::run(self.workspace, |attempt| self.pose(attempt, specs, &work))
    }

    fn pose<T>(
        &self,
        attempt: &Attempt<'_>,
        specs: &[Spec],
        work: impl Fn(&Problem<'_>, &[Spec]) -> Result<T, Error>,
    ) -> Result<T> {
        let (workspace, recipes) = (attempt.workspace, attempt.recipes);
        externals::ensure_compilers(workspace, recipes)?;
        let config = self
            .config
            .as_deref()
            .map_or_else(|| workspace.config(), Ok)?;
        let with_tools = machine_tools::added_to(config, workspace, recipes)?;
        let config = with_tools.as_ref().unwrap_or(config);
        config.warn_of_unused_sections()?;
        let (packages, host) = (config.packages()?, workspace.host()?);
        let concretizer = self.concretizer(config)?;
        let configured = externals::compilers(packages.externals(), recipes);
        let catalog = Catalog::new(attempt, externals::missing_languages(&configured));

        let mut named = if concretizer.unify == Unify::Separately {
            Vec::new()
        } else {
            self.kept.clone()
        };
        let requests: Vec<_> = specs
            .iter()
            .map(|spec| requests::complete(workspace, spec, &mut named))
            .collect::<Result<_>>()?;
        let given: Vec<_> = traverse(&named, Order::Pre, DepTypes::ALL)
            .into_iter()
            .cloned()
            .collect();
        let develop = workspace
            .environment()?
            .map(|it| it.develop())
            .transpose()?
            .unwrap_or_default();
        let develop: Vec<_> = develop
            .iter()
            .map(|it| requests::complete(workspace, &it.constraint(), &mut Vec::new()))
            .collect::<Result<_>>()?;

        let reusable =
            Candidates::new(workspace, recipes, &concretizer, &self.kept, &self.offered)?;
        let tests = match self.options.tests {
            None => Tests::None,
            Some(Tested::Root) => {
                Tests::Of(requests.iter().filter_map(|it| it.name.clone()).collect())
            }
            Some(Tested::All) => Tests::All,
        };
        let watch = Watch::new(concretizer.timeout, workspace.reporter());
        let checks = CompilerChecks::new(workspace, attempt.reporter(), &configured)?;
        let common = Problem {
            given: &given,
            develop: &develop,
            pins: self.pins,
            preferences: self.preferences,
            tests: &tests,
            allow_deprecated: self.options.deprecated || config.settings()?.deprecated,
            stop: &|| {
                watch.should_stop() || recipes.are_known_to_be_outdated() || checks.is_outdated()
            },
            ..Problem::new(&catalog, packages, &concretizer, host)
        };
        // Each round but the last has learnt something of a compiler, which can happen only twice.
        let outcome = loop {
            let outcome = round(attempt, common, &checks, &reusable, |it| {
                work(it, &requests)
            })?;
            if let Err(Error::Refused(refusal)) = &outcome
                && !checks.is_outdated()
            {
                checks.reconsider(refusal, &requests);
            }
            if !checks.is_outdated() {
                break outcome;
            }
        };
        outcome.map_err(|error| match error {
            Error::Interrupted => watch.timed_out(),
            Error::Refused(mut refusal) => {
                requests::advise_on_spelling(&mut refusal, specs, workspace);
                checks.warn_of_broken();
                other_repository::advise(Error::Refused(refusal).into(), &requests, workspace)
            }
            other => other.into(),
        })
    }

    /// The `concretizer` section, with the caller's say on reuse.
    fn concretizer(&self, config: &Config) -> Result<Concretizer> {
        let reuse = match self.options.reuse {
            Some(ReusePolicy::Nothing) => "false",
            Some(ReusePolicy::Dependencies) => "dependencies",
            Some(ReusePolicy::Everything) => "true",
            None => return Ok(config.concretizer()?.clone()),
        };
        let setting = Node::new(Value::Plain(reuse.into()), &Origin::new("command line"))
            .under(&["concretizer", "reuse"]);
        Ok(config.with_scope("flags", setting)?.concretizer()?.clone())
    }
}

/// Runs `work` on `common` with the externals added, and the compilers as they are known now.
fn round<T>(
    attempt: &Attempt<'_>,
    common: Problem<'_>,
    checks: &CompilerChecks<'_>,
    reusable: &Candidates<'_>,
    work: impl FnOnce(&Problem<'_>) -> Result<T, Error>,
) -> Result<Result<T, Error>> {
    let working = Working::new(checks);
    let externals = Externals::new(
        common.recipes,
        common.packages,
        common.concretizer,
        common.host,
        working.libcs(),
    );
    let offered = working.offered(attempt.recipes, &externals, reusable)?;
    let confirm = |builds: &[ConcreteSpec]| -> Result<(), CatalogError> {
        working.verify_for(builds, &externals);
        if checks.is_outdated() {
            return Err(Error::Interrupted.into());
        }
        // To build a package that the site means to supply could take hours, and not work there.
        let mut faults = externals.faults().into_iter();
        let fault = faults.find(|fault| builds.iter().any(|it| it.name == fault.package));
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    };
    let outcome = work(&Problem {
        externals: &reusable.among(&externals),
        compilers: &offered.compilers,
        without_flags: &offered.without_flags,
        reusable: &working.watching(reusable),
        confirm: &confirm,
        ..common
    });
    if !checks.is_outdated() && matches!(outcome, Ok(_) | Err(Error::Refused(_))) {
        warnings::of_unused_externals(&externals, attempt.reporter());
    }
    Ok(outcome)
}

fn output_labels(roots: &[ConcreteSpec]) -> String {
    roots
        .iter()
        .map(ConcreteSpec::label)
        .collect::<Vec<_>>()
        .join(", ")
}

//! One solve's settings and candidates.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use spkg_config::{Concretizer, Config, Node, Origin, Unify, Value};
use spkg_solve::{Error, Externals, Problem, Solution, Tests};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, Spec, traverse};

use super::catalog::Catalog;
use super::compilers::Probed;
use super::reuse::Candidates;
use super::watch::Watch;
use super::{SolveArgs, Tested, machine_tools, other_repository, requests, warnings};
use crate::output;
use crate::session::Session;

#[derive(Clone)]
pub(crate) struct Solver<'a> {
    pub(super) session: &'a Session,
    pub(super) args: &'a SolveArgs,
    /// The configuration of a group of specs, in place of the session's.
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
pub(crate) struct Solved {
    /// One for each request, in order.
    pub(crate) roots: Vec<ConcreteSpec>,
    /// Each solve that it took.
    pub(crate) solutions: Vec<Solution>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(session: &'a Session, args: &'a SolveArgs) -> Self {
        Self {
            session,
            args,
            config: None,
            kept: Vec::new(),
            offered: Vec::new(),
            pins: &[],
            preferences: &[],
        }
    }

    /// Solves `specs` as `concretizer:unify` says.
    pub(crate) fn solve(&self, specs: &[Spec]) -> Result<Solved> {
        self.session
            .while_checking_recipes(|| self.solve_once(specs))
    }

    fn solve_once(&self, specs: &[Spec]) -> Result<Solved> {
        let named = specs
            .iter()
            .map(|spec| requests::already_concrete(self.session, spec));
        if let Some(roots) = named.collect::<Result<_>>()? {
            return Ok(Solved {
                roots,
                solutions: Vec::new(),
            });
        }
        self.with_problem(specs, |problem, requests| {
            let solved = self.unify(problem, requests)?;
            for solution in &solved.solutions {
                debug!(
                    "solved {}: {:?}",
                    output_labels(&solution.roots),
                    solution.effort
                );
            }
            warnings::about(problem, &solved.roots);
            Ok(solved)
        })
    }

    fn unify(&self, problem: &Problem<'_>, requests: &[Spec]) -> Result<Solved, Error> {
        let kept = self.kept.iter().map(ConcreteSpec::to_hash_spec);
        let all: Vec<_> = requests.iter().cloned().chain(kept).collect();
        let (mut roots, solutions) = match problem.concretizer.unify {
            Unify::Separately => {
                let threads = self
                    .args
                    .threads
                    .or_else(|| std::thread::available_parallelism().ok())
                    .map_or(1, usize::from);
                let solutions: Vec<_> = problem
                    .solve_separately(requests, threads)
                    .into_iter()
                    .collect::<Result<_, _>>()?;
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
    pub(crate) fn with_problem<T>(
        &self,
        specs: &[Spec],
        work: impl FnOnce(&Problem<'_>, &[Spec]) -> Result<T, Error>,
    ) -> Result<T> {
        let session = self.session;
        crate::externals::ensure_compilers(session)?;
        let config = self
            .config
            .as_deref()
            .map_or_else(|| session.config(), Ok)?;
        let with_tools = machine_tools::added_to(config, session)?;
        let config = with_tools.as_ref().unwrap_or(config);
        config.warn_of_unused_sections()?;
        let (packages, host) = (config.packages()?, session.host()?);
        let concretizer = self.concretizer(config)?;
        let catalog = Catalog::new(session)?;

        let mut named = if concretizer.unify == Unify::Separately {
            Vec::new()
        } else {
            self.kept.clone()
        };
        let requests: Vec<_> = specs
            .iter()
            .map(|spec| requests::complete(session, spec, &mut named))
            .collect::<Result<_>>()?;
        let given: Vec<_> = traverse(&named, Order::Pre, DepTypes::ALL)
            .into_iter()
            .cloned()
            .collect();
        let develop = session
            .environment()?
            .map(|it| it.develop())
            .transpose()?
            .unwrap_or_default();
        let develop: Vec<_> = develop
            .iter()
            .map(|it| requests::complete(session, &it.constraint(), &mut Vec::new()))
            .collect::<Result<_>>()?;

        let probed = Probed::new(session, packages)?;
        let externals = Externals::new(&catalog, packages, &concretizer, host, probed.libcs());
        for entry in externals.unversioned() {
            warning!(
                "{}: the external `{}` has no single version, and is not used",
                entry.origin,
                entry.spec
            );
        }
        let reusable = Candidates::new(session, &concretizer, &self.kept, &self.offered)?;
        let compilers = probed.compilers(session, &externals, &reusable)?;
        let tests = match self.args.tests {
            None => Tests::None,
            Some(Tested::Root) => {
                Tests::Of(requests.iter().filter_map(|it| it.name.clone()).collect())
            }
            Some(Tested::All) => Tests::All,
        };
        let recipes = session.recipes()?;
        let watch = Watch::new(concretizer.timeout);
        let problem = Problem {
            externals: &reusable.among(&externals),
            given: &given,
            compilers: &compilers,
            reusable: &reusable,
            develop: &develop,
            pins: self.pins,
            preferences: self.preferences,
            tests: &tests,
            allow_deprecated: self.args.deprecated || config.settings()?.deprecated,
            stop: &|| watch.should_stop() || recipes.are_known_to_be_outdated(),
            ..Problem::new(&catalog, packages, &concretizer, host)
        };
        work(&problem, &requests).map_err(|error| match error {
            Error::Interrupted => watch.timed_out(),
            Error::Refused(mut refusal) => {
                requests::advise_on_spelling(&mut refusal, specs, session);
                probed.warn_of_broken();
                let refusal = if output::debugging() {
                    anyhow!("{refusal:#}")
                } else {
                    refusal.into()
                };
                other_repository::advise(refusal, &requests, session)
            }
            other => other.into(),
        })
    }

    /// The `concretizer` section, with the command line's say on reuse.
    fn concretizer(&self, config: &Config) -> Result<Concretizer> {
        let reuse = match self.args {
            SolveArgs { fresh: true, .. } => "false",
            SolveArgs { reuse: true, .. } => "true",
            SolveArgs {
                reuse_deps: true, ..
            } => "dependencies",
            _ => return Ok(config.concretizer()?.clone()),
        };
        let setting = Node::new(Value::Plain(reuse.into()), &Origin::new("command line"))
            .under(&["concretizer", "reuse"]);
        Ok(config.with_scope("flags", setting)?.concretizer()?.clone())
    }
}

fn output_labels(roots: &[ConcreteSpec]) -> String {
    roots
        .iter()
        .map(ConcreteSpec::label)
        .collect::<Vec<_>>()
        .join(", ")
}

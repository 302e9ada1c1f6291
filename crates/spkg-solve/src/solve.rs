//! The ways to solve: together, apart, or together when possible.

use spkg_host::parallel::{Threads, map_in_order};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};

use crate::criteria::LEVELS;
use crate::encode::{Encoder, Foresight, Stop, Storage};
use crate::sat::{Effort, Halt, Theory, minimal_core, minimize};
use crate::solution::{Mode, Solution};
use crate::{Costs, Error, Problem, explain, validate};

/// PubGrub and the encoder recurse along chains of dependencies.
const WORKER_STACK: usize = 32 << 20;

impl Problem<'_> {
    /// The best graph that holds all of `requests`, with one copy of each package between them.
    /// A refusal names every request that stands in the way.
    pub fn solve(&self, requests: &[Spec]) -> Result<Solution, Error> {
        if requests.len() < 2 {
            return self.solve_as(requests, Mode::Explained);
        }
        self.solve_as(requests, Mode::Brief)
            .map_err(|error| match error {
                Error::Refused(first) => explain::explain_all(self, requests, *first),
                other => other,
            })
    }

    pub(crate) fn solve_as(&self, requests: &[Spec], mode: Mode) -> Result<Solution, Error> {
        let (roots, costs, effort) = self.search(requests, mode)?;
        let roots = roots.into_iter().collect::<Option<_>>();
        Ok(Solution {
            roots: roots.ok_or(Error::Internal("a request has no root"))?,
            costs,
            effort,
        })
    }

    /// The best graph for each request on its own, on up to `threads` cores. A refusal names every
    /// request that has none.
    pub fn solve_separately(
        &self,
        requests: &[Spec],
        threads: usize,
    ) -> Result<Vec<Solution>, Error> {
        let threads = Threads {
            count: threads,
            stack: Some(WORKER_STACK),
        };
        let solve = |(): &mut (), request: &Spec| self.solve(std::slice::from_ref(request));
        explain::all_or_refusals(map_in_order(requests, threads, || (), solve))
    }

    /// Solves in rounds: each takes as many of the remaining requests as fit together, and may
    /// reuse what the earlier ones chose. Returns a root for each request, and each round's result.
    pub fn solve_when_possible(
        &self,
        requests: &[Spec],
    ) -> Result<(Vec<ConcreteSpec>, Vec<Solution>), Error> {
        let mut solved: Vec<Option<ConcreteSpec>> = vec![None; requests.len()];
        let mut rounds = Vec::new();
        while solved.contains(&None) {
            let earlier = traverse(solved.iter().flatten(), Order::Pre, DepTypes::ALL);
            let given: Vec<_> = self.given.iter().chain(earlier).cloned().collect();
            let problem = Problem {
                given: &given,
                ..*self
            };
            let open = requests
                .iter()
                .zip(&mut solved)
                .filter(|(_, root)| root.is_none());
            let (specs, slots): (Vec<_>, Vec<_>) =
                open.map(|(spec, slot)| (spec.clone(), slot)).unzip();
            let (roots, costs, effort) = match problem.search(&specs, Mode::Optional) {
                // Some cannot be had in any round, and each has its own reason.
                Err(Error::Refused(refusal)) => {
                    return Err(problem
                        .solve_separately(&specs, 1)
                        .err()
                        .unwrap_or(Error::Refused(refusal)));
                }
                result => result?,
            };
            slots
                .into_iter()
                .zip(&roots)
                .for_each(|(slot, root)| slot.clone_from(root));
            rounds.push(Solution {
                roots: roots.into_iter().flatten().collect(),
                costs,
                effort,
            });
        }
        Ok((solved.into_iter().flatten().collect(), rounds))
    }

    fn search(
        &self,
        requests: &[Spec],
        mode: Mode,
    ) -> Result<(Vec<Option<ConcreteSpec>>, Costs, Effort), Error> {
        requests
            .iter()
            .try_for_each(|request| validate::request(self, request, mode))?;
        let levels = if mode == Mode::Any { 0 } else { LEVELS };
        let (mut foresight, mut effort) = (Foresight::default(), Effort::default());
        loop {
            let storage = Storage::default();
            let mut encoder =
                Encoder::new(*self, requests, mode == Mode::Optional, &storage, foresight);
            let outcome = minimize(&mut encoder, levels, self.stop, &mut effort);
            if matches!(outcome, Ok(_) | Err(Halt::Unsatisfiable)) {
                encoder.built_recipes().try_for_each(validate::conditions)?;
            }
            foresight = match outcome {
                Ok(costs) => return Ok((encoder.roots()?, Costs(costs), effort)),
                Err(Halt::Stopped(Stop::Restart(foresight))) => foresight,
                Err(Halt::Stopped(Stop::Catalog(error))) => return Err(error.into()),
                Err(Halt::Stopped(Stop::Fault(fault))) => return Err(Error::Internal(fault)),
                Err(Halt::Interrupted) => return Err(Error::Interrupted),
                Err(Halt::Inconsistent) => return Err(Error::Internal("it lost a solution")),
                Err(Halt::Unsatisfiable)
                    if matches!(mode, Mode::Silent | Mode::Any | Mode::Optional) =>
                {
                    return Err(crate::Refusal::default().into());
                }
                Err(Halt::Unsatisfiable) => {
                    let core = minimal_core(encoder.formula(), self.stop)
                        .map_err(|_| Error::Interrupted)?;
                    let facts: Vec<_> = core.into_iter().map(|cause| encoder.fact(cause)).collect();
                    return Err(explain::refusal(self, requests, &facts, mode).into());
                }
            };
            effort.restarts += 1;
        }
    }
}

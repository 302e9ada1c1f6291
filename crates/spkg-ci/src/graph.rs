//! Which job waits for which.

use std::collections::{BTreeSet, HashMap};

use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

/// The build of one spec.
#[derive(Debug)]
pub struct Job {
    pub spec: ConcreteSpec,
    /// The length of the longest chain of jobs below it.
    pub stage: usize,
    /// The positions of the jobs that it waits for.
    pub needs: BTreeSet<usize>,
}

/// A job for each wanted spec at or below `roots`, dependencies first. Through a dependency that
/// has no job, a job waits for what that one would have waited for.
pub fn jobs(roots: &[ConcreteSpec], is_wanted: impl Fn(&ConcreteSpec) -> bool) -> Vec<Job> {
    let mut jobs = Vec::<Job>::new();
    let mut nearest = HashMap::<&ConcreteSpec, BTreeSet<usize>>::new();
    for spec in traverse(roots, Order::Post, DepTypes::ALL) {
        let below = spec
            .dependencies
            .iter()
            .flat_map(|it| nearest.get(&it.spec));
        let mut needs: BTreeSet<_> = below.flatten().copied().collect();
        if is_wanted(spec) {
            let own = BTreeSet::from([jobs.len()]);
            jobs.push(Job {
                spec: spec.clone(),
                stage: needs
                    .iter()
                    .map(|it| jobs[*it].stage + 1)
                    .max()
                    .unwrap_or(0),
                needs: std::mem::replace(&mut needs, own),
            });
        }
        nearest.insert(spec, needs);
    }
    jobs
}

//! Which steps of a plan may start, and in what order. No I/O, clock or thread.

use std::cmp::Reverse;

/// Where a step stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// Waits for this many steps.
    Pending(usize),
    Running,
    Over,
}

pub(crate) struct Schedule {
    states: Vec<State>,
    dependents: Vec<Vec<usize>>,
    /// All steps, the most urgent first.
    by_urgency: Vec<usize>,
}

impl Schedule {
    /// `needs` lists for each step the earlier steps that it waits for.
    pub(crate) fn new<'a>(needs: impl Iterator<Item = &'a [usize]>) -> Self {
        let mut states = Vec::new();
        let mut dependents: Vec<Vec<usize>> = Vec::new();
        for (step, needs) in needs.enumerate() {
            states.push(State::Pending(needs.len()));
            dependents.push(Vec::new());
            for &need in needs {
                dependents[need].push(step);
            }
        }
        let mut schedule = Self {
            by_urgency: (0..states.len()).collect(),
            states,
            dependents,
        };
        schedule.expect(&[]);
        schedule
    }

    /// Orders the steps by how many seconds each is expected to take, together with its longest
    /// path of dependents. Where nothing is known, the number of steps on that path decides.
    pub(crate) fn expect(&mut self, seconds: &[u64]) {
        let (dependents, mut path) = (&self.dependents, vec![(0_u64, 0); self.states.len()]);
        for step in (0..path.len()).rev() {
            let longest = dependents[step].iter().map(|&next| path[next]).max();
            let (later, length) = longest.unwrap_or_default();
            let own = seconds.get(step).copied().unwrap_or(0);
            path[step] = (later.saturating_add(own), length + 1);
        }
        self.by_urgency
            .sort_by_key(|&step| (Reverse((path[step], dependents[step].len())), step));
    }

    /// All steps, those with the longest path of dependents first. Each follows what it needs.
    pub(crate) fn order(&self) -> &[usize] {
        &self.by_urgency
    }

    /// The steps that can start, the most urgent first.
    pub(crate) fn ready(&self) -> impl Iterator<Item = usize> {
        let steps = self.by_urgency.iter().copied();
        steps.filter(|&step| self.states[step] == State::Pending(0))
    }

    /// The steps that have not started, the most urgent first.
    pub(crate) fn pending(&self) -> impl Iterator<Item = usize> {
        let steps = self.by_urgency.iter().copied();
        steps.filter(|&step| matches!(self.states[step], State::Pending(_)))
    }

    pub(crate) fn running(&self) -> usize {
        self.states
            .iter()
            .filter(|&&state| state == State::Running)
            .count()
    }

    pub(crate) fn is_over(&self, step: usize) -> bool {
        self.states[step] == State::Over
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.states.iter().all(|&state| state == State::Over)
    }

    pub(crate) fn start(&mut self, step: usize) {
        self.states[step] = State::Running;
    }

    /// Makes a running step ready again.
    pub(crate) fn put_back(&mut self, step: usize) {
        self.states[step] = State::Pending(0);
    }

    pub(crate) fn succeed(&mut self, step: usize) {
        self.states[step] = State::Over;
        for &dependent in &self.dependents[step] {
            if let State::Pending(count) = &mut self.states[dependent] {
                *count -= 1;
            }
        }
    }

    /// Ends a step and all that depend on it, and returns those.
    pub(crate) fn fail(&mut self, step: usize) -> Vec<usize> {
        self.states[step] = State::Over;
        let mut skipped = Vec::new();
        let mut next = self.dependents[step].clone();
        while let Some(dependent) = next.pop() {
            if !self.is_over(dependent) {
                self.states[dependent] = State::Over;
                skipped.push(dependent);
                next.extend(&self.dependents[dependent]);
            }
        }
        skipped.sort_unstable();
        skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 0 stands alone; 1 <- 2 <- 3, and 4 needs 1 and 3.
    fn schedule() -> Schedule {
        let needs: [&[usize]; 5] = [&[], &[], &[1], &[2], &[1, 3]];
        Schedule::new(needs.into_iter())
    }

    #[test]
    fn the_longest_path_goes_first() {
        let mut schedule = schedule();
        assert_eq!(schedule.ready().collect::<Vec<_>>(), [1, 0]);
        schedule.start(1);
        assert_eq!(schedule.ready().collect::<Vec<_>>(), [0]);
        schedule.succeed(1);
        assert_eq!(schedule.ready().collect::<Vec<_>>(), [2, 0]);
    }

    #[test]
    fn one_slow_build_goes_before_a_chain_of_quick_ones() {
        let mut schedule = schedule();
        schedule.expect(&[600, 5, 0, 5, 5]);
        assert_eq!(schedule.order(), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn a_failure_skips_only_its_dependents() {
        let mut schedule = schedule();
        assert_eq!(schedule.fail(2), [3, 4]);
        schedule.succeed(1);
        assert_eq!(schedule.ready().collect::<Vec<_>>(), [0]);
        schedule.succeed(0);
        assert!(schedule.is_finished());
    }
}

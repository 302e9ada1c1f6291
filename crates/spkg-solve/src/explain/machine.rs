//! Words for targets and externals that this machine cannot use. The solver never sees those.

use spkg_spec::{ConcreteSpec, Spec, TargetRange};

use super::reasons::Wording;
use super::{Reason, label};
use crate::Problem;
use crate::encode::Fact;
use crate::solution::Mode;
use crate::targets::ranked_targets;

/// The advice to build for other machines too, if that has a solution.
pub(super) fn hint(
    problem: &Problem<'_>,
    requests: &[Spec],
    facts: &[&Fact<'_>],
) -> Option<String> {
    let is_foreign = |spec: &Spec| {
        let (host, range) = (&problem.host.target, spec.arch.target.as_ref());
        range.is_some_and(|range| range.named_targets().any(|it| !host.can_run(&it)))
    };
    let required = problem.packages.all.require.iter().flat_map(|it| &it.specs);
    let in_facts = facts.iter().any(|fact| match fact {
        Fact::Request(part) => is_foreign(part.spec),
        Fact::Rule(_, rule) => rule.members.iter().any(is_foreign),
        Fact::Compilers(..) | Fact::Unbuildable { .. } => required.clone().any(is_foreign),
        _ => false,
    });
    if !in_facts || !problem.concretizer.host_compatible {
        return None;
    }
    let mut concretizer = problem.concretizer.clone();
    concretizer.host_compatible = false;
    let anywhere = Problem {
        concretizer: &concretizer,
        ..*problem
    };
    anywhere.solve_as(requests, Mode::Any).ok()?;
    Some(
        "to build for another machine, set `concretizer:targets:host_compatible: false`".to_owned(),
    )
}

impl Wording<'_, '_> {
    /// Why no node can have a target in `range`, if none can.
    pub(super) fn target_limit(&self, range: &TargetRange) -> Option<String> {
        let ranked = ranked_targets(self.problem, self.requests);
        if ranked.iter().any(|it| range.contains(it)) {
            return None;
        }
        let (host, concretizer) = (&self.problem.host.target, self.problem.concretizer);
        let runs_here = host
            .ancestors()
            .iter()
            .chain([host])
            .any(|it| range.contains(it));
        let is_generic = range.named_targets().all(|it| it.is_generic());
        Some(if concretizer.generic_targets && !is_generic {
            format!("{range} is not generic, as `concretizer:targets:granularity` demands")
        } else if concretizer.host_compatible && !runs_here {
            format!("this machine is {host}, and cannot run code for {range}")
        } else {
            format!("this machine is {host}, and only a root can ask for {range}")
        })
    }

    /// Why each of these externals or compilers is of no use here, where that is its architecture.
    pub(super) fn set_aside<'s>(
        &self,
        specs: impl IntoIterator<Item = &'s ConcreteSpec>,
    ) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for spec in specs {
            let reason = self.why_set_aside(spec);
            reasons.extend(reason.filter(|it| !reasons.contains(it)));
        }
        reasons
    }

    fn why_set_aside(&self, spec: &ConcreteSpec) -> Option<Reason> {
        let (arch, packages) = (&spec.arch, self.problem.packages);
        if arch.platform != self.problem.host.platform {
            let text = format!("{} is for the platform {}", label(spec), arch.platform);
            return Some(Reason::new(text));
        }
        let limit = self.target_limit(&TargetRange::new(arch.target.name()))?;
        // An external that names no target counts as built for the required one.
        let own = packages.get(&spec.name).map(|it| (&*spec.name, it));
        for (subject, settings) in own.into_iter().chain([("every package", &packages.all)]) {
            for rule in settings.require.iter().filter(|it| it.when.is_none()) {
                if let [only] = &rule.specs[..]
                    && let Some(range) = &only.arch.target
                    && let Some(limit) = self.target_limit(range)
                {
                    let text = format!("{subject} must have target={range}, but {limit}");
                    return Some(Reason::at(text, &rule.origin));
                }
            }
        }
        let text = format!("{} is built for {}, but {limit}", label(spec), arch.target);
        Some(Reason::new(text))
    }
}

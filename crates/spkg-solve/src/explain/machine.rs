//! Words for targets and externals that this machine cannot use. The solver never sees those.

use spkg_spec::{ConcreteSpec, TargetRange};

use super::reasons::Wording;
use super::{Reason, label};
use crate::targets::ranked_targets;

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
        Some(if concretizer.host_compatible && !runs_here {
            format!("this machine is {host}, and cannot run code for {range}")
        } else if concretizer.generic_targets && !is_generic {
            format!("{range} is not generic, as `concretizer:targets:granularity` demands")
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

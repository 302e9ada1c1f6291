//! Words for what does not exist: the solver knows it only as a clause that nothing can meet.

use spkg_config::Duplicates;
use spkg_recipe::Recipe;
use spkg_spec::{Edge, Spec};

use super::reasons::Wording;
use super::{Reason, label, some_of};

impl Wording<'_, '_> {
    /// What this machine or the recipe offers for a part of a spec that may match nothing at all.
    pub(super) fn limits(&self, spec: &Spec) -> Vec<Reason> {
        let (name, host) = (spec.name_or_empty(), self.problem.host);
        let mut limits = Vec::new();
        if spec
            .arch
            .platform
            .as_ref()
            .is_some_and(|it| *it != host.platform)
        {
            limits.push(format!("this machine's platform is {}", host.platform));
        }
        if spec.arch.os.as_ref().is_some_and(|it| *it != host.os) {
            limits.push(format!("this machine builds for os={}", host.os));
        }
        limits.extend(
            spec.arch
                .target
                .as_ref()
                .and_then(|it| self.target_limit(it)),
        );
        let recipe = self.recipe(name);
        for setting in spec
            .variants
            .iter()
            .filter(|it| !it.propagate && !crate::encode::is_automatic(&it.name))
        {
            match recipe
                .as_ref()
                .map(|recipe| recipe.variant_definitions(&setting.name))
            {
                Some([]) => limits.push(format!("{name} has no variant `{}`", setting.name)),
                Some(definitions) => {
                    let wrong = setting.value.values().iter().filter(|value| {
                        !definitions
                            .iter()
                            .any(|it| crate::encode::allows(it, value))
                    });
                    limits.extend(wrong.map(|value| {
                        format!(
                            "the variant `{}` of {name} cannot be `{value}`",
                            setting.name
                        )
                    }));
                }
                None => limits.push(format!(
                    "{name} is virtual, and has no variant `{}`",
                    setting.name
                )),
            }
        }
        limits.extend(
            spec.dependencies
                .iter()
                .filter(|it| it.direct)
                .filter_map(|edge| self.edge_limit(recipe.as_deref()?, edge)),
        );
        limits.into_iter().map(Reason::new).collect()
    }

    fn edge_limit(&self, recipe: &Recipe, edge: &Edge) -> Option<String> {
        let wanted = edge.spec.name_or_empty();
        let depends_on = |name: &str| {
            recipe
                .dependencies
                .iter()
                .any(|it| it.spec.name_or_empty() == name)
        };
        let provider = self.recipe(wanted).unwrap_or_default();
        if let Some(unused) = edge.virtuals.iter().find(|name| !depends_on(name)) {
            return Some(format!("{} does not use {unused}", recipe.name));
        }
        let provided = || {
            provider
                .provided
                .iter()
                .filter(|it| depends_on(it.spec.name_or_empty()))
        };
        if !depends_on(wanted) && provided().next().is_none() {
            return Some(format!(
                "{} never depends on {wanted} directly",
                recipe.name
            ));
        }
        if !provider.has_tag("compiler") {
            return None;
        }
        let compilers = self.problem.compilers.iter().map(|it| &it.spec);
        let Some(compiler) = compilers.clone().find(|it| it.satisfies(&edge.spec)) else {
            let known = match some_of(compilers.map(label)) {
                none if none.is_empty() => "none".to_owned(),
                some => format!("only {some}"),
            };
            return Some(format!(
                "a compiler must be external or installed, and there is {known}"
            ));
        };
        let provides = |name: &str| {
            provided().any(|it| it.spec.name_or_empty() == name && compiler.satisfies(&it.when))
        };
        let lacking = edge.virtuals.iter().find(|name| !provides(name))?;
        Some(format!(
            "the {} here does not provide {lacking}",
            label(compiler)
        ))
    }

    /// Where more is asked of a build tool than the copies that are allowed can be.
    pub(super) fn too_many_copies(&self) -> Option<Reason> {
        let concretizer = self.problem.concretizer;
        self.asked.iter().find_map(|spec| {
            let name = spec.name_or_empty();
            let rivals = self
                .asked
                .iter()
                .filter(|it| it.name == spec.name && !it.intersects_node(spec));
            let (wanted, most) = (1 + rivals.count(), concretizer.max_dupes(name));
            self.recipe(name)
                .filter(|it| wanted > 1 && it.has_tag("build-tools"))?;
            let (most, setting) = match concretizer.duplicates {
                Duplicates::None if most > 1 => (1, "strategy".to_owned()),
                Duplicates::Minimal if wanted > most => (most, format!("max_dupes:{name}")),
                _ => return None,
            };
            Some(Reason::new(format!(
                "a graph has at most {most} of {name} (concretizer:duplicates:{setting})"
            )))
        })
    }
}

//! Words for the versions that are deprecated or do not exist, which the solver never sees.

use spkg_recipe::{DeclaredVersion, Recipe};
use spkg_spec::{ConcreteSpec, Spec, VersionList};

use super::ranges::collapsed;
use super::reasons::Wording;
use super::{Reason, about, label, some_of};
use crate::encode::Fact;

impl Wording<'_, '_> {
    /// For each package, what is wrong with the versions that the other lines leave open.
    pub(super) fn missing_versions(&self) -> Vec<Reason> {
        let asked = self.asked.iter().map(Spec::name_or_empty);
        let limited = self.limited_versions().map(|(name, _)| name);
        let mut names: Vec<_> = asked.chain(limited).collect();
        names.sort_unstable();
        names.dedup();
        let recipes = names.into_iter().filter_map(|name| self.recipe(name));
        recipes.filter_map(|it| self.missing_version(&it)).collect()
    }

    /// Each package of which a directive among the facts speaks, with the versions that it covers.
    fn limited_versions(&self) -> impl Iterator<Item = (&str, VersionList)> {
        let all = self.facts.iter().filter_map(|fact| match fact {
            Fact::Dependency(recipe, it) => Some((&*recipe.name, it.when.versions.clone())),
            Fact::Conflict(recipe, it) => Some((
                &*recipe.name,
                it.when.versions.intersection(&it.spec.versions),
            )),
            _ => None,
        });
        all.filter(|(_, versions)| !versions.is_any())
    }

    fn missing_version(&self, recipe: &Recipe) -> Option<Reason> {
        let name = &recipe.name;
        let asked = || self.asked.iter().filter(|it| it.name_or_empty() == name);
        let common = asked().fold(VersionList::any(), |all, it| all.intersection(&it.versions));
        let inside = recipe
            .versions
            .iter()
            .filter(|it| common.contains(&it.version));
        let (deprecated, usable): (Vec<_>, Vec<_>) =
            inside.partition(|it| it.deprecated && !self.problem.allow_deprecated);
        if !usable.is_empty() {
            return self.deprecated_way_out(recipe, &usable, &deprecated);
        }
        let mut externals = self.problem.externals.named(name).unwrap_or_default();
        externals.retain(|it| common.contains(&it.version));
        let set_aside = self.set_aside(&externals);
        let fits = |external: &ConcreteSpec| asked().all(|it| external.satisfies(it));
        if common.is_empty() || (set_aside.is_empty() && externals.iter().any(fits)) {
            return None;
        }
        let but = match set_aside.first() {
            _ if externals.is_empty() => String::new(),
            Some(reason) => format!(", and {reason}"),
            None => format!(
                ", and the external {} is not as asked",
                some_of(externals.iter().map(label))
            ),
        };
        if let Some(first) = deprecated.first() {
            let versions = collapsed(Some(recipe), common);
            let shown = Spec {
                versions,
                ..Spec::default()
            };
            let text = match deprecated[..] {
                [only] => format!("{name}@{} is deprecated{but}", only.version),
                _ => format!(
                    "every version of {} is deprecated{but}",
                    about(name, &shown)
                ),
            };
            return Some(Reason::at(text, recipe.place(first.at)));
        }
        // A request may make up an exact version.
        common.exact().is_none().then(|| {
            Reason::new(match recipe.versions.is_empty() {
                true if but.is_empty() => {
                    format!("{name} can only be an external, and no such one is configured")
                }
                true => format!("{name} cannot be built{but}"),
                false => format!("{name} has no version {common}{but}"),
            })
        })
    }

    /// The deprecated versions that escape the facts, if no other version does.
    fn deprecated_way_out(
        &self,
        recipe: &Recipe,
        usable: &[&DeclaredVersion],
        deprecated: &[&DeclaredVersion],
    ) -> Option<Reason> {
        let own = self.limited_versions().filter(|it| it.0 == recipe.name);
        let covered = own.map(|it| it.1).reduce(|all, it| all.union(&it))?;
        let escapes = |it: &&&DeclaredVersion| !covered.contains(&it.version);
        if usable.iter().any(|it| escapes(&it)) {
            return None;
        }
        let left: Vec<_> = deprecated.iter().filter(escapes).collect();
        let at = recipe.place(left.first()?.at);
        let are = if left.len() == 1 { "is" } else { "are" };
        let versions = some_of(left.iter().map(|it| &it.version));
        let text = format!("{}@{versions} {are} deprecated", recipe.name);
        Some(Reason::at(text, at))
    }
}

//! Words for the providers of a virtual.

use spkg_recipe::{DeclaredVersion, Provided, Recipe};

use super::reasons::Wording;
use super::{Reason, about, some_of};
use crate::encode::Fact;

impl Wording<'_, '_> {
    /// What the providers offer of the virtual `name`: a line each while they are few.
    pub(super) fn provisions(&self, name: &str, providers: &[&Recipe]) -> Vec<Reason> {
        // What a package would provide does not matter if it cannot be there at all.
        let (absent, providers): (Vec<&Recipe>, Vec<_>) = providers
            .iter()
            .filter(|it| !self.is_unbuildable(&it.name))
            .partition(|it| self.has_no_usable_version(it));
        let list = |recipes: &[&Recipe]| some_of(recipes.iter().map(|it| &it.name));
        let unmet = self.asked.iter().find(|asked| {
            let meets = |it: &Provided| it.spec.versions.intersects(&asked.versions);
            asked.name_or_empty() == name && !providers.iter().any(|it| offers(it, name).any(meets))
        });
        let mut reasons = match unmet {
            _ if providers.len() <= 2 => providers.iter().map(|it| provision(it, name)).collect(),
            Some(asked) => vec![Reason::new(format!(
                "{} do not provide {asked}",
                list(&providers)
            ))],
            None => vec![Reason::new(format!(
                "{name} may come from {}",
                list(&providers)
            ))],
        };
        let (unbuilt, old): (Vec<_>, Vec<_>) = absent.iter().partition(|it| it.versions.is_empty());
        if !unbuilt.is_empty() {
            let text = format!(
                "{} could provide {name} only as an external",
                list(&unbuilt)
            );
            reasons.push(Reason::new(text));
        }
        if !old.is_empty() {
            let text = format!("every version of {} is deprecated", list(&old));
            reasons.push(Reason::new(text));
        }
        reasons
    }

    fn is_unbuildable(&self, package: &str) -> bool {
        self.facts.iter().any(
            |fact| matches!(fact, Fact::Unbuildable { name, candidates: [], .. } if *name == package),
        )
    }

    fn has_no_usable_version(&self, recipe: &Recipe) -> bool {
        let externals = || {
            self.problem
                .externals
                .named(&recipe.name)
                .unwrap_or_default()
        };
        let is_barred = |it: &DeclaredVersion| it.deprecated && !self.problem.allow_deprecated;
        recipe.versions.iter().all(is_barred) && externals().is_empty()
    }
}

fn offers<'r>(recipe: &'r Recipe, name: &'r str) -> impl Iterator<Item = &'r Provided> + Clone {
    (recipe.provided.iter()).filter(move |it| it.spec.name_or_empty() == name)
}

fn provision(recipe: &Recipe, name: &str) -> Reason {
    let (package, offers) = (&recipe.name, offers(recipe, name));
    let text = if offers.clone().any(|it| !it.spec.is_unconstrained()) {
        let case = |it: &Provided| match it.when.is_empty() {
            true => it.spec.to_string(),
            false => format!("{} as {}", it.spec, about(package, &it.when)),
        };
        format!(
            "{package} provides only {}",
            some_of(offers.clone().map(case))
        )
    } else if offers.clone().any(|it| it.when.is_empty()) {
        format!("{name} may come from {package}")
    } else {
        let cases = offers.clone().map(|it| about(package, &it.when));
        format!("{package} provides {name} only as {}", some_of(cases))
    };
    Reason {
        text,
        source: offers.map(|it| recipe.place(it.at).to_string()).next(),
    }
}

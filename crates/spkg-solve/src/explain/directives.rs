//! Words for conflicts, variants and provisions, which need nothing but their recipe.

use spkg_recipe::{Conflict, Recipe, TRUE, ValueCondition, VariantDefinition, VariantKind};

use super::ranges::widened;
use super::{Reason, about, some_of};
use crate::encode::{VariantLimit, listed};

fn one_line(message: &str) -> String {
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn quoting(message: Option<&String>) -> String {
    message
        .map(|message| format!(": \"{}\"", one_line(message)))
        .unwrap_or_default()
}

pub(super) fn conflicts(recipe: &Recipe, conflicts: &[&Conflict]) -> Reason {
    let first = conflicts[0];
    let when = widened(Some(recipe), conflicts.iter().map(|it| &*it.when));
    let text = match first.spec.is_empty() || when.is_empty() {
        true => format!(
            "{} is ruled out",
            about(
                &recipe.name,
                if when.is_empty() { &first.spec } else { &when }
            )
        ),
        false => format!(
            "{} conflicts with {}",
            about(&recipe.name, &when),
            first.spec.to_string().trim()
        ),
    };
    Reason::at(
        text + &quoting(first.message.as_ref()),
        recipe.place(first.at),
    )
}

pub(super) fn variant(
    recipe: &Recipe,
    definitions: &[VariantDefinition],
    limit: VariantLimit<'_>,
) -> Reason {
    let last = &definitions[definitions.len() - 1];
    let (package, name) = (&recipe.name, &last.name);
    let text = match limit {
        VariantLimit::Definition => {
            let case = |it: &VariantDefinition| match it.kind {
                _ if definitions.len() == 1 || it.kind == VariantKind::Bool => {
                    about(package, &it.when).to_string()
                }
                _ => format!("{} (as {})", about(package, &it.when), some_of(listed(it))),
            };
            format!(
                "the variant `{name}` exists only for {}",
                some_of(definitions.iter().map(case))
            )
        }
        VariantLimit::Conditional(value) => match &value.condition {
            ValueCondition::When(when) => format!(
                "{name}={} is only for {}",
                value.value,
                about(package, when)
            ),
            _ => format!("{package} does not offer {name}={} here", value.value),
        },
        VariantLimit::Exclusive => {
            format!("those values of `{name}` exclude each other in {package}")
        }
        VariantLimit::Sticky if last.kind == VariantKind::Bool => {
            let [kept, other] = if last.default == [TRUE] {
                ['+', '~']
            } else {
                ['~', '+']
            };
            format!("{package} stays {kept}{name} unless you ask for {other}{name}")
        }
        VariantLimit::Sticky => {
            let default = last.default.join(",");
            format!(
                "{package} keeps {name}={default} unless you set it, as in `{package} {name}=VALUE`"
            )
        }
    };
    Reason::at(text, recipe.place(last.at))
}

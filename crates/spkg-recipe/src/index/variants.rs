//! Which definitions of a variant count, and in what order.

use spkg_spec::Name;

use super::described::{VariantCall, When};
use super::parsing::{Complaint, Ordered, SpecCache};
use crate::{
    AllowedValue, Location, SharedSpec, ValueCondition, VariantDefinition, VariantKind, VariantText,
};

struct Ranked {
    /// How many definitions there were when this one was made.
    precedence: usize,
    definition: VariantDefinition,
    text: VariantText,
}

/// Definitions by condition. A later one for the same name and condition replaces the earlier.
#[derive(Default)]
pub(super) struct VariantTable {
    by_condition: Ordered<SharedSpec, Ordered<Name, Ranked>>,
    count: usize,
}

impl VariantTable {
    pub(super) fn add(
        &mut self,
        call: VariantCall,
        when: SharedSpec,
        at: Location,
        specs: &mut SpecCache,
    ) -> Result<(), Complaint> {
        let VariantCall {
            name,
            kind,
            validator,
            has_group_validator,
            sticky,
            ..
        } = call;
        if !name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_') {
            return Err(format!("`{name}` cannot name a variant").into());
        }
        let allowed = |(value, when, set)| {
            let condition = match when {
                When::Known(false) => ValueCondition::Never,
                When::Spec(text) if !text.is_empty() => ValueCondition::When(specs.shared(&text)?),
                _ => ValueCondition::Always,
            };
            Ok(AllowedValue {
                value,
                condition,
                set,
            })
        };
        let definition = VariantDefinition {
            name: name.clone(),
            when: when.clone(),
            kind,
            default: default_values(call.default, kind),
            values: call
                .values
                .into_iter()
                .map(allowed)
                .collect::<Result<_, Complaint>>()?,
            validator,
            has_group_validator,
            sticky,
            at,
        };
        let text = VariantText {
            description: call.description,
            rule: call.rule,
        };
        let ranked = Ranked {
            precedence: self.count,
            definition,
            text,
        };
        let replaced = self
            .by_condition
            .entry(when)
            .or_default()
            .insert(name, ranked);
        self.count += usize::from(replaced.is_none());
        Ok(())
    }

    /// The definitions by name and precedence, without those that a later one always overrides.
    pub(super) fn finish(self) -> (Vec<VariantDefinition>, Vec<VariantText>) {
        let mut all: Vec<Ranked> = self
            .by_condition
            .into_values()
            .flat_map(Ordered::into_values)
            .collect();
        all.sort_by(|a, b| {
            (&a.definition.name, a.precedence).cmp(&(&b.definition.name, b.precedence))
        });
        let is_hidden = |position: usize| {
            let own = &all[position].definition;
            let later = all[position + 1..].iter().map(|ranked| &ranked.definition);
            later
                .take_while(|other| other.name == own.name)
                .any(|other| own.when.satisfies(&other.when))
        };
        let hidden: Vec<bool> = (0..all.len()).map(is_hidden).collect();
        let kept = all
            .into_iter()
            .zip(hidden)
            .filter(|(_, is_hidden)| !is_hidden);
        kept.map(|(ranked, _)| (ranked.definition, ranked.text))
            .unzip()
    }
}

fn default_values(text: Name, kind: VariantKind) -> Vec<Name> {
    if kind != VariantKind::Multi {
        return vec![text];
    }
    let mut values: Vec<Name> = text.split(',').map(Name::from).collect();
    values.sort();
    values.dedup();
    values
}

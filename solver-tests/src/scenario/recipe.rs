//! A recipe as lines of `directive subject | option value | ...`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use spkg_recipe::{
    AllowedValue, Conflict, DeclaredVersion, Dependency, Extendee, FALSE, Location, Policy,
    Provided, ProvidedTogether, Recipe, Requirement, TRUE, ValueCondition, VariantDefinition,
    VariantKind,
};
use spkg_spec::{DepTypes, Name, Spec};

use super::Line;

/// One line. Each option is removed as it is used, so that a misspelt one is noticed.
struct Directive<'a> {
    subject: &'a str,
    options: HashMap<&'a str, &'a str>,
    at: Location,
}

pub(super) fn parse(name: &str, file: &Path, header: u32, lines: &[Line<'_>]) -> Result<Recipe> {
    let mut recipe = Recipe {
        name: name.into(),
        namespace: "builtin".into(),
        files: vec![file.to_owned()],
        line: header,
        has_code: true,
        ..Recipe::default()
    };
    for &(line, text) in lines {
        add(&mut recipe, text, line).with_context(|| format!("{}:{line}", file.display()))?;
    }
    recipe.variants.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(recipe)
}

fn add(recipe: &mut Recipe, text: &str, line: u32) -> Result<()> {
    let mut parts = text
        .split('|')
        .map(|part| part.trim().split_once(' ').unwrap_or((part.trim(), "")));
    let (word, subject) = parts.next().unwrap_or_default();
    let mut directive = Directive {
        subject,
        options: parts.collect(),
        at: Location { file: 0, line },
    };
    let (when, at) = (
        directive.take("when").unwrap_or_default().parse()?,
        directive.at,
    );
    match word {
        "tags" => recipe
            .tags
            .extend(subject.split_whitespace().map(Name::new)),
        "version" => recipe.versions.extend(directive.versions()?),
        "variant" => recipe.variants.push(directive.variant(when)?),
        "depends_on" => recipe.dependencies.push(directive.dependency(when)?),
        "extends" => {
            recipe.extendees.push(Extendee {
                when: when.clone(),
                spec: subject.parse()?,
                at,
            });
            recipe.dependencies.push(directive.dependency(when)?);
        }
        "provides" => directive.provide(recipe, when)?,
        "conflicts" => recipe.conflicts.push(Conflict {
            when: when.into(),
            spec: subject.parse::<Spec>()?.into(),
            message: directive.message(),
            at,
        }),
        "requires" => recipe.requirements.push(Requirement {
            when,
            specs: subject
                .split(" or ")
                .map(str::parse)
                .collect::<Result<_, _>>()?,
            policy: if directive.has("any_of") {
                Policy::AnyOf
            } else {
                Policy::OneOf
            },
            message: directive.message(),
            at,
        }),
        _ => bail!("`{word}` is not a directive"),
    }
    ensure!(
        directive.options.is_empty(),
        "`{word}` does not take {:?}",
        directive.options.keys()
    );
    Ok(())
}

impl<'a> Directive<'a> {
    fn take(&mut self, option: &str) -> Option<&'a str> {
        self.options.remove(option)
    }

    fn has(&mut self, option: &str) -> bool {
        self.take(option).is_some()
    }

    fn message(&mut self) -> Option<String> {
        self.take("msg").map(str::to_owned)
    }

    fn versions(&mut self) -> Result<Vec<DeclaredVersion>> {
        let (preferred, deprecated, at) = (self.has("preferred"), self.has("deprecated"), self.at);
        let declare = |text: &str| {
            Ok(DeclaredVersion {
                preferred,
                deprecated,
                at,
                ..DeclaredVersion::new(text.parse()?)
            })
        };
        self.subject.split_whitespace().map(declare).collect()
    }

    /// `+name` and `~name` are switches with their default; `name=a,b` lists `values`, of which
    /// `c(@2:)` is conditional.
    fn variant(&mut self, when: Spec) -> Result<VariantDefinition> {
        let subject: Spec = self.subject.parse()?;
        let variant = subject
            .variants
            .first()
            .context("expected a variant with its default")?;
        let listed = self.take("values");
        let words = listed.map_or(vec![TRUE, FALSE], |values| {
            values.split_whitespace().collect()
        });
        let allow = |word: &&str| {
            let (value, condition) = match word.trim_end_matches(')').split_once('(') {
                Some((value, condition)) => (
                    value,
                    ValueCondition::When(condition.parse::<Spec>()?.into()),
                ),
                None => (*word, ValueCondition::Always),
            };
            Ok(AllowedValue {
                value: value.into(),
                condition,
                set: None,
            })
        };
        Ok(VariantDefinition {
            name: variant.name.clone(),
            when: when.into(),
            kind: match (listed, self.has("multi")) {
                (None, _) => VariantKind::Bool,
                (_, false) => VariantKind::Single,
                (_, true) => VariantKind::Multi,
            },
            default: variant.value.values().to_vec(),
            values: words.iter().map(allow).collect::<Result<_>>()?,
            sticky: self.has("sticky"),
            at: self.at,
            ..VariantDefinition::default()
        })
    }

    fn dependency(&mut self, when: Spec) -> Result<Dependency> {
        let types = self
            .take("type")
            .map_or(Ok(DepTypes::DEFAULT), str::parse)?;
        Ok(Dependency {
            when: when.into(),
            spec: self.subject.parse::<Spec>()?.into(),
            types,
            patches: Vec::new(),
            at: self.at,
        })
    }

    fn provide(&self, recipe: &mut Recipe, when: Spec) -> Result<()> {
        let (specs, at) = (Spec::parse_many(self.subject)?, self.at);
        let mut virtuals: Vec<Name> = specs.iter().filter_map(|spec| spec.name.clone()).collect();
        virtuals.sort();
        recipe
            .provided
            .extend(specs.into_iter().map(|spec| Provided {
                when: when.clone(),
                spec,
                at,
            }));
        if virtuals.len() > 1 {
            recipe
                .provided_together
                .push(ProvidedTogether { when, virtuals, at });
        }
        Ok(())
    }
}

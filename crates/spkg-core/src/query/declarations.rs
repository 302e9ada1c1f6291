//! What one recipe declares, narrowed to what can apply to a spec.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use spkg_fetch::Source;
use spkg_recipe::{DeclaredVersion, Details, Recipe, Recipes, TRUE, TestNames, VariantKind};
use spkg_spec::Spec;

use crate::{Result, Workspace};

/// A recipe, as one spec sees it.
pub struct Declarations<'a> {
    pub recipe: Arc<Recipe>,
    pub details: Details,
    spec: Spec,
    /// The package's name, after its namespace if the spec gives one.
    name: String,
    recipes: &'a Recipes,
}

/// One version, variant, dependency, virtual package or license, in words.
#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub label: String,
    /// A version's source, a variant's values, or a dependency's types.
    pub value: String,
    /// The condition under which it holds.
    pub when: Spec,
    pub description: String,
}

/// The versions of a recipe, each list with the newest first.
#[derive(Debug, Default)]
pub struct Versions {
    pub preferred: Vec<Declaration>,
    pub safe: Vec<Declaration>,
    pub deprecated: Vec<Declaration>,
}

impl<'a> Declarations<'a> {
    /// Reads the recipe of the package that `spec` names.
    pub fn of(workspace: &'a Workspace, spec: Spec) -> Result<Self> {
        let name = match &spec.namespace {
            Some(namespace) => format!("{namespace}.{}", spec.name_or_empty()),
            None => spec.name_or_empty().to_owned(),
        };
        let recipes = workspace.recipes_of([name.as_str()])?;
        Ok(Self {
            recipe: recipes.get(&name)?,
            details: recipes.details(&name)?,
            spec,
            name,
            recipes,
        })
    }

    /// The versions, with their sources.
    pub fn versions(&self) -> Result<Versions> {
        let mut declared = Vec::from_iter(&self.recipe.versions);
        declared.retain(|it| self.spec.versions.contains(&it.version));
        declared.sort_by(|a, b| b.version.cmp(&a.version));
        let numbers: Vec<_> = declared.iter().map(|it| it.version.clone()).collect();
        let sources = self.recipes.main_sources::<Source>(&self.name, &numbers)?;
        let preferred = DeclaredVersion::preferred(declared.iter().copied());
        let mut versions = Versions::default();
        for (declared, source) in declared.iter().zip(sources) {
            let entry = Declaration {
                label: declared.version.to_string(),
                value: source.iter().flatten().map(Source::to_string).collect(),
                ..Declaration::default()
            };
            if preferred.is_some_and(|best| best.version == declared.version) {
                versions.preferred.push(entry.clone());
            }
            match declared.deprecated {
                true => versions.deprecated.push(entry),
                false => versions.safe.push(entry),
            }
        }
        Ok(versions)
    }

    /// The variants, each with its default in brackets.
    pub fn variants(&self) -> Vec<Declaration> {
        let variants = self.recipe.variants.iter().zip(&self.details.variants);
        self.applicable(variants.map(|(variant, text)| {
            let mut values = Vec::from_iter(variant.values.iter().map(|it| it.value.as_str()));
            values.sort_by_key(|value| (*value != "none", *value));
            let (default, value) = match variant.kind {
                VariantKind::Bool => (
                    (variant.default == [TRUE]).to_string(),
                    "false, true".to_owned(),
                ),
                _ if values.is_empty() && text.rule.is_empty() => {
                    (variant.default.join(","), "*".to_owned())
                }
                _ => (variant.default.join(","), values.join(", ") + &text.rule),
            };
            Declaration {
                label: format!("{} [{default}]", variant.name),
                value,
                when: Spec::clone(&variant.when),
                description: text.description.clone(),
            }
        }))
    }

    /// The phases of its build, in order.
    pub fn phases(&self) -> Result<Vec<String>> {
        Ok(self.recipes.phases(&self.name)?)
    }

    /// Its tests, and those of the virtuals that it provides.
    pub fn tests(&self) -> Result<TestNames> {
        let provided = self
            .recipe
            .provided
            .iter()
            .filter(|it| it.when.intersects(&self.spec));
        let virtuals = provided.filter_map(|it| it.spec.name.as_ref());
        let virtuals: BTreeSet<_> = virtuals.filter(|it| self.recipes.contains(it)).collect();
        Ok(self.recipes.tests(&self.name, &Vec::from_iter(virtuals))?)
    }

    /// The dependencies, by name.
    pub fn dependencies(&self) -> Vec<Declaration> {
        let mut edges = Vec::from_iter(&self.recipe.dependencies);
        edges.sort_by_key(|edge| &edge.spec.name);
        self.applicable(edges.into_iter().map(|edge| Declaration {
            value: edge.types.names().collect::<Vec<_>>().join(", "),
            ..Declaration::plain(&edge.spec, &edge.when)
        }))
    }

    /// The virtual packages that it provides.
    pub fn virtuals(&self) -> Vec<Declaration> {
        let provided = self.recipe.provided.iter();
        self.applicable(provided.map(|it| Declaration::plain(&it.spec, &it.when)))
    }

    pub fn licenses(&self) -> Vec<Declaration> {
        let licenses = self.details.licenses.iter();
        self.applicable(licenses.map(|it| Declaration::plain(&it.identifier, &it.when)))
    }

    /// Those whose conditions the spec does not rule out.
    fn applicable(&self, all: impl Iterator<Item = Declaration>) -> Vec<Declaration> {
        all.filter(|it| it.when.intersects(&self.spec)).collect()
    }
}

impl Declaration {
    fn plain(label: impl Display, when: &Spec) -> Self {
        Self {
            label: label.to_string(),
            when: when.clone(),
            ..Self::default()
        }
    }
}

//! Changing specs that an environment has already, in the manifest or in the lockfile.

use std::collections::HashMap;

use spkg_env::Lockfile;
use spkg_recipe::{Recipes, VariantKind};
use spkg_spec::{
    ConcreteSpec, DepTypes, Node, Order, RESERVED_VARIANT_NAMES, Spec, Variant, VariantValue,
    traverse,
};

use crate::{Context, Error, Result, Workspace, bail, ensure};

/// What [`change_specs`] does.
#[derive(Debug, Clone)]
pub struct ChangeOptions {
    /// Each says what is to be different.
    pub changes: Vec<Spec>,
    /// Which specs to change; by default, those with the name of the change.
    pub matching: Option<Spec>,
    /// The list of the manifest to change, or `None` to leave the manifest alone.
    pub list: Option<String>,
    /// Whether several items of the list may match.
    pub all: bool,
    /// Change the locked specs too, and solve nothing.
    pub locked: bool,
}

/// Gives each item of the manifest that has changed, before and after.
pub fn change_specs(workspace: &Workspace, options: &ChangeOptions) -> Result<Vec<(Spec, Spec)>> {
    workspace.change_environment("change", |_, transaction| {
        let (recipes, mut items) = (workspace.recipes()?, Vec::new());
        for change in &options.changes {
            let named = change.name.clone().map(Spec::named);
            let Some(selector) = options.matching.clone().or(named) else {
                let mistake = Error::usage(format!("`{change}` names no package"));
                return Err(mistake.hint("name one, or pass `--match-spec`"));
            };
            let environment = || workspace.require_environment("change");
            let mut changed = Vec::new();
            if let Some(list) = &options.list {
                changed = environment()?.change(transaction, list, &selector, change)?;
                if changed.len() > 1 && !options.all {
                    let reason = format!("`{selector}` matches {} specs", changed.len());
                    return Err(Error::refused(reason).hint("pass `--all` or `--match-spec`"));
                }
                for (old, _) in &changed {
                    check_variants(old.name_or_empty(), change, recipes)?;
                }
            }
            if options.locked {
                let mut lockfile = environment()?.lockfile()?.clone();
                change_locked(&mut lockfile, &selector, change, recipes)?;
                // Otherwise the next solve would take the root for a new one.
                let renamed: HashMap<_, _> = changed.iter().cloned().collect();
                for root in &mut lockfile.roots {
                    root.spec = renamed.get(&root.spec).unwrap_or(&root.spec).clone();
                }
                environment()?.write_lockfile(transaction, lockfile)?;
            }
            items.extend(changed);
        }
        Ok(items)
    })
}

fn check_variants(package: &str, change: &Spec, recipes: &Recipes) -> Result<()> {
    if change.variants.is_empty() || !recipes.contains(package) {
        return Ok(());
    }
    let recipe = recipes.get(package)?;
    for Variant {
        name, propagate, ..
    } in &change.variants
    {
        let is_known = RESERVED_VARIANT_NAMES.contains(&name.as_str())
            || !recipe.variant_definitions(name).is_empty();
        ensure!(
            is_known || *propagate,
            "`{package}` has no variant `{name}`"
        );
    }
    Ok(())
}

/// Every node above a changed one gets a new hash too.
fn change_locked(
    lockfile: &mut Lockfile,
    selector: &Spec,
    change: &Spec,
    recipes: &Recipes,
) -> Result<()> {
    let mut replaced: HashMap<ConcreteSpec, ConcreteSpec> = HashMap::new();
    let roots = lockfile.roots.iter().map(|root| &root.concrete);
    let mut has_match = false;
    for spec in traverse(roots, Order::Post, DepTypes::ALL) {
        let is_selected = spec.satisfies(selector);
        has_match |= is_selected;
        let mut node = match is_selected && !spec.satisfies(change) {
            true => changed_node(spec, change, recipes)?,
            false if (spec.dependencies.iter()).any(|it| replaced.contains_key(&it.spec)) => {
                spec.node().clone()
            }
            false => continue,
        };
        for edge in &mut node.dependencies {
            edge.spec = replaced.get(&edge.spec).unwrap_or(&edge.spec).clone();
        }
        node.package_hash = Some(recipes.package_hash(&ConcreteSpec::new(node.clone()))?);
        replaced.insert(spec.clone(), ConcreteSpec::new(node));
    }
    ensure!(has_match, "no locked spec matches `{selector}`");
    for root in &mut lockfile.roots {
        root.concrete = replaced
            .get(&root.concrete)
            .unwrap_or(&root.concrete)
            .clone();
    }
    Ok(())
}

fn changed_node(spec: &ConcreteSpec, change: &Spec, recipes: &Recipes) -> Result<Node> {
    if !change.dependencies.is_empty() || change.name.as_ref().is_some_and(|it| *it != spec.name) {
        bail!("the name and the dependencies of a locked spec cannot be changed");
    }
    check_variants(&spec.name, change, recipes)?;
    let (recipe, wanted) = (recipes.of_node(spec)?, spec.to_spec().changed(change));
    let inexact = || format!("`{change}` is a range, and a locked spec needs one value");
    let mut node = spec.node().clone();
    node.version = wanted.versions.as_version().with_context(inexact)?.clone();
    node.flags = wanted.flags;
    node.arch.platform = wanted.arch.platform.unwrap_or(node.arch.platform);
    node.arch.os = wanted.arch.os.unwrap_or(node.arch.os);
    if let Some(target) = &change.arch.target {
        node.arch.target = target.single().with_context(inexact)?;
    }
    for Variant { name, value, .. } in &change.variants {
        let kind = recipe.variant_definitions(name).last().map(|it| it.kind);
        let value = match (kind, value.values()) {
            (Some(VariantKind::Multi), values) => VariantValue::exactly(values.iter().cloned()),
            _ if value.as_bool().is_some() => value.clone(),
            (Some(VariantKind::Single) | None, [only]) => VariantValue::Single(only.clone()),
            _ => bail!("`{change}` does not give `{name}` a value that it can have"),
        };
        node.variants.insert(Variant::new(name.clone(), value));
    }
    Ok(node)
}

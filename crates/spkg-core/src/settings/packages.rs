//! Changes to the `packages` section that need to understand specs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::json;
use spkg_config::{Node, Position, Section};
use spkg_spec::{ConcreteSpec, Name, Spec};
use spkg_store::State;

use crate::packages::has_default_value;
use crate::{Error, Result, Workspace};

/// Makes the requirements of a package agree with a spec. `path` is `packages:NAME:require:SPEC`.
///
/// Those that contradict the spec, and satisfy `matching`, are changed in every scope. If there are
/// none, the spec becomes one more requirement.
pub fn change_requirement(
    workspace: &Workspace,
    scope: Option<&str>,
    path: &str,
    matching: Option<&Spec>,
) -> Result<()> {
    let ["packages", package, "require", text] = path.splitn(4, ':').collect::<Vec<_>>()[..] else {
        let mistake = Error::usage("only the requirements of a package can be changed");
        return Err(mistake.hint("write it like `packages:hdf5:require:~mpi`"));
    };
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let change: Spec = unquoted('"').or(unquoted('\'')).unwrap_or(text).parse()?;
    let named = |spec: &Spec| Spec {
        name: Some(package.into()),
        ..spec.clone()
    };
    let config = workspace.config()?;
    let (mut holder, mut has_changed) = (None, false);
    for scope in config.writable_scopes(scope)? {
        let own = config.only(&scope.name)?;
        let Some(require) = own.section(Section::Packages)?.at(&[package, "require"]) else {
            continue;
        };
        holder.get_or_insert(scope.name.as_str());
        let mut edits = Vec::new();
        for (keys, node) in specs_in(require, vec![package.to_owned(), "require".to_owned()]) {
            let old: Spec = node.parse()?;
            let is_meant = matching.is_none_or(|wanted| named(&old).satisfies(wanted));
            if is_meant && !named(&old).intersects(&named(&change)) {
                edits.push((keys, old.changed(&change).to_string()));
            }
        }
        if edits.is_empty() {
            continue;
        }
        has_changed = true;
        config.edit(Some(&scope.name), Section::Packages, |document| {
            edits.iter().try_for_each(|(keys, text)| {
                document.set(
                    &Vec::from_iter(keys.iter().map(String::as_str)),
                    text.trim(),
                )
            })
        })?;
    }
    if has_changed {
        return Ok(());
    }
    config.edit(holder.or(scope), Section::Packages, |document| {
        let (keys, item) = ([package, "require"], Node::from(change.to_string().trim()));
        let present = document.get(&keys);
        if present.is_some_and(|node| node.items().contains(&item)) {
            return Ok(());
        }
        Ok(document.push(&keys, item, Position::First)?)
    })
}

/// The specs that a `require` asks for, each with the keys that lead to it.
fn specs_in(node: &Node, keys: Vec<String>) -> Vec<(Vec<String>, &Node)> {
    if node.as_str().is_some() {
        return vec![(keys, node)];
    }
    let listed = node.as_map().map_or(node.items(), |_| &[]);
    let items = (listed.iter().enumerate()).map(|(at, item)| (at.to_string(), item));
    let entries = node
        .entries()
        .filter(|(key, _)| ["spec", "one_of", "any_of"].contains(key))
        .map(|(key, entry)| (key.to_owned(), entry));
    items
        .chain(entries)
        .flat_map(|(key, below)| specs_in(below, [&keys[..], &[key]].concat()))
        .collect()
}

/// Prefers the versions and variants of what is installed upstream, or with `local` in this store.
/// Gives the file that was changed.
pub fn prefer_installed(
    workspace: &Workspace,
    scope: Option<&str>,
    local: bool,
) -> Result<PathBuf> {
    let recipes = workspace.recipes()?;
    let mut by_name: BTreeMap<Name, Vec<ConcreteSpec>> = BTreeMap::new();
    for install in workspace.store()?.installs()?.all()? {
        if install.state == State::Installed && install.upstream.is_none() == local {
            let specs = by_name.entry(install.spec.name.clone()).or_default();
            specs.push(install.spec);
        }
    }
    let chosen = |spec: &ConcreteSpec| {
        let unusual = (spec.variants.iter()).filter(|it| !has_default_value(recipes, spec, it));
        Vec::from_iter(BTreeSet::from_iter(unusual.map(ToString::to_string))).join(" ")
    };
    let mut packages = serde_json::Map::new();
    for (name, specs) in &by_name {
        let versions = BTreeSet::from_iter(specs.iter().map(|spec| &spec.version));
        let mut entry = json!({ "version": Vec::from_iter(versions.iter().rev()) });
        match &Vec::from_iter(BTreeSet::from_iter(specs.iter().map(chosen)))[..] {
            [variants] if variants.is_empty() => {}
            [variants] => entry["variants"] = json!(variants),
            _ => workspace.reporter().warn(format_args!(
                "the installations of `{name}` differ in their variants, so none are preferred"
            )),
        }
        packages.insert(name.to_string(), entry);
    }
    let file = crate::externals::file(scope, workspace)?;
    if !packages.is_empty() {
        let sections = json!({ "packages": packages }).into();
        workspace.config()?.add(scope, &sections)?;
    }
    Ok(file)
}

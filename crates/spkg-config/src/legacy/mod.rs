//! Everything that only older Spacks wrote, put into today's form. No other module knows these
//! spellings. A translation that keeps the whole meaning is silent; any other warns.

mod compilers;
mod modules;
mod packages;
mod specs;

pub(crate) use compilers::with_compilers;
pub use specs::respelled;

use crate::yaml::{self, Entry, Merge, merge};
use crate::{Node, Paths, Remark, Result, Section, Value};

/// Keys of `config` that Spack has dropped: the values that change nothing, and what to say of
/// any other.
const RETIRED_SETTINGS: [(&str, &[&str], &str); 4] = [
    ("binary_index_root", &[], "indexes are kept in `misc_cache`"),
    ("concretizer", &["clingo"], "spkg has one concretizer"),
    (
        "install_missing_compilers",
        &["false"],
        "add the compiler to a group of specs",
    ),
    (
        "use_curl",
        &["false"],
        "spkg downloads with its own HTTP client",
    ),
];

/// The key at the top of a manifest.
pub(crate) fn manifest_key(root: &Node) -> &'static str {
    if root.get("env").is_some() && root.get("spack").is_none() {
        "env"
    } else {
        "spack"
    }
}

/// Translates what stands under a manifest's top key.
pub(crate) fn manifest(body: &mut Node) {
    rename(body, "gitlab-ci", "ci");
    let unify = match body.get_str("concretization") {
        Some("together") => "true",
        Some("separately") => "false",
        _ if body.get("concretization").is_some_and(Node::is_null) => "",
        _ => return,
    };
    if let Some(old) = take(body, "concretization").filter(|_| !unify.is_empty()) {
        let unify = Node::new(Value::Plain(unify.into()), &old.origin);
        underlay(body, unify.under(&["concretizer", "unify"]));
    }
}

/// One scope's section, translated.
pub(crate) fn section<'a>(
    written: impl Fn(Section) -> Result<Option<&'a Entry>>,
    section: Section,
    paths: &Paths,
    warnings: &mut Vec<Remark>,
) -> Result<Option<Entry>> {
    let mut entry = written(section)?.cloned();
    if section == Section::Modules
        && let Some(roots) = written(Section::Config)?.and_then(|e| e.node.get("module_roots"))
    {
        let entry = entry.get_or_insert_with(|| Entry::new(Node::new(Value::Null, &roots.origin)));
        underlay(&mut entry.node, roots.clone().under(&["default", "roots"]));
    }
    if let Some(Entry { node, .. }) = &mut entry {
        match section {
            Section::Config => settings(node, warnings),
            Section::Mirrors => children(node).for_each(mirror),
            Section::Modules => modules::translate(node, warnings),
            Section::Packages => packages::translate(node, warnings),
            Section::Repos => repos(node, paths),
            _ => {}
        }
    }
    Ok(entry)
}

fn settings(node: &mut Node, warnings: &mut Vec<Remark>) {
    take(node, "module_roots");
    rename(node, "terminal_title", "install_status");
    nest_scalar(node, "install_tree", "root");
    nest_scalar(node, "shared_linking", "type");
    node.get_mut("install_tree").and_then(padding);
    if let Some(scheme) = take(node, "install_path_scheme").filter(|old| !old.node.is_null()) {
        underlay(
            node,
            scheme.node.under(&["install_tree", "projections", "all"]),
        );
    }
    let projections = node
        .get_mut("install_tree")
        .and_then(|tree| tree.get_mut("projections"));
    for format in projections.into_iter().flat_map(children) {
        // Without this token, `${OS}` and the like are path variables.
        if format
            .as_str()
            .is_some_and(|text| text.contains("${PACKAGE}"))
        {
            modules::update_tokens(format);
        }
    }
    for (key, harmless, why) in RETIRED_SETTINGS {
        let Some(old) = take(node, key).filter(|old| !old.node.is_null()) else {
            continue;
        };
        let value = old.node.as_str().unwrap_or_default().to_lowercase();
        if !harmless.contains(&value.as_str()) {
            warnings.push(
                old.origin
                    .remark(format!("`config:{key}` has no effect: {why}")),
            );
        }
    }
}

/// The root used to end in `$padding`, or in `$padding:128` for a length.
fn padding(tree: &mut Node) -> Option<()> {
    let root = tree.get_mut("root")?;
    let text = root.as_str()?.to_owned();
    let (folder, rest) = text
        .split_once("$padding")
        .or(text.split_once("${padding"))?;
    let length = match rest.trim_end_matches(['}', '/']) {
        "" => "true",
        rest => rest.strip_prefix(':')?,
    };
    root.value = Value::Text(folder.into());
    let length = Node::new(Value::Plain(length.into()), &root.origin);
    underlay(tree, length.under(&["padded_length"]));
    Some(())
}

/// `mirror add` used to write every credential, with null for those not given.
fn mirror(node: &mut Node) {
    for key in ["access_pair", "access_token"] {
        if node
            .get(key)
            .is_some_and(|value| value.items().iter().all(Node::is_null))
        {
            take(node, key);
        }
    }
    for direction in ["fetch", "push"] {
        node.get_mut(direction).into_iter().for_each(mirror);
    }
}

/// A list of folders becomes a mapping from their namespaces.
fn repos(node: &mut Node, paths: &Paths) {
    let Value::List(items) = &node.value else {
        return;
    };
    let mut map = yaml::Map::default();
    for item in items.iter().filter(|item| !item.is_null()) {
        let folder = paths.resolve(item);
        // Whoever opens the repository reports a missing or broken `repo.yaml`.
        let description = yaml::read(&folder.join("repo.yaml")).unwrap_or_default();
        let namespace = description
            .at(&["repo", "namespace"])
            .and_then(Node::as_str);
        let name = match namespace.filter(|name| !map.contains_key(*name)) {
            Some(namespace) => namespace.into(),
            None => folder.to_string_lossy().into(),
        };
        map.insert(name, Entry::new(item.clone()));
    }
    node.value = Value::Map(Box::new(map));
}

fn children(node: &mut Node) -> impl Iterator<Item = &mut Node> {
    let entries = node
        .as_map_mut()
        .into_iter()
        .flat_map(|map| map.values_mut());
    entries.map(|entry| &mut entry.node)
}

fn take(node: &mut Node, key: &str) -> Option<Entry> {
    node.as_map_mut()?.shift_remove(key)
}

/// Adds `addition` to a mapping, in which what is already there has precedence.
fn underlay(node: &mut Node, addition: Node) {
    if let Some(map) = node.as_map_mut() {
        map.retain(|key, entry| !entry.node.is_null() || addition.get(key).is_none());
    }
    *node = match node.value {
        Value::Null => addition,
        _ => merge(addition, node, Merge::Default),
    };
}

/// Moves a value, with its mark, to a new key.
fn rename(node: &mut Node, old: &str, new: &str) {
    if let Some(entry) = take(node, old) {
        underlay(node, with_entry(new, entry));
    }
}

fn with_entry(key: &str, entry: Entry) -> Node {
    let origin = entry.origin.clone();
    let map = [(key.into(), entry)].into_iter().collect();
    Node::new(Value::Map(Box::new(map)), &origin)
}

/// Turns `key: text` into `key: {inner: text}`.
fn nest_scalar(node: &mut Node, key: &str, inner: &str) {
    if let Some(value) = node.get_mut(key).filter(|value| value.as_str().is_some()) {
        *value = value.clone().under(&[inner]);
    }
}

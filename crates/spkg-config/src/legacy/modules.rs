//! `modules` before it had sets, projections and today's format strings.

use super::{children, rename, take, underlay, with_entry};
use crate::{Node, Remark, Value};

const KEYS_OF_A_SET: [&str; 7] = [
    "enable",
    "tcl",
    "lmod",
    "dotkit",
    "roots",
    "arch_folder",
    "use_view",
];

const TOKENS: [(&str, &str); 13] = [
    ("ARCHITECTURE", "architecture"),
    ("COMPILER", "compiler"),
    ("COMPILERFLAGS", "compiler_flags"),
    ("COMPILERNAME", "compiler.name"),
    ("COMPILERVER", "compiler.version"),
    ("HASH", "hash"),
    ("OPTIONS", "variants"),
    ("OS", "architecture.os"),
    ("PACKAGE", "name"),
    ("PLATFORM", "architecture.platform"),
    ("PREFIX", "prefix"),
    ("TARGET", "architecture.target"),
    ("VERSION", "version"),
];

pub(super) fn translate(node: &mut Node, warnings: &mut Vec<Remark>) {
    for key in KEYS_OF_A_SET {
        // A set may be called `tcl` or `lmod`.
        let is_set = |value: &Node| KEYS_OF_A_SET.iter().any(|key| value.get(key).is_some());
        if (key == "roots" || !node.get(key).is_some_and(is_set))
            && let Some(entry) = take(node, key)
        {
            underlay(node, with_entry(key, entry).under(&["default"]));
        }
    }
    for set in children(node) {
        drop_dotkit(set, warnings);
        for kind in ["tcl", "lmod"] {
            set.get_mut(kind).into_iter().for_each(generator);
        }
    }
}

fn drop_dotkit(set: &mut Node, warnings: &mut Vec<Remark>) {
    take(set, "dotkit");
    set.get_mut("roots").and_then(|roots| take(roots, "dotkit"));
    if let Some(Value::List(enabled)) = set.get_mut("enable").map(|node| &mut node.value) {
        for item in enabled.extract_if(.., |item| item.as_str() == Some("dotkit")) {
            warnings.push(
                item.origin
                    .remark("`dotkit` has no effect: spkg writes Tcl and Lmod modules"),
            );
        }
    }
}

fn generator(node: &mut Node) {
    rename(node, "whitelist", "include");
    rename(node, "blacklist", "exclude");
    rename(node, "blacklist_implicits", "exclude_implicits");
    if let Some(scheme) = take(node, "naming_scheme").filter(|old| !old.node.is_null()) {
        underlay(node, scheme.node.under(&["projections", "all"]));
    }
    for rule in children(node) {
        if let Some(filter) = rule.get_mut("filter") {
            rename(filter, "environment_blacklist", "exclude_env_vars");
        }
    }
    update_tokens(node);
}

/// Rewrites `${PACKAGE}` as `{name}`, and so on, in all keys and text.
pub(super) fn update_tokens(node: &mut Node) {
    match &mut node.value {
        Value::Plain(text) | Value::Text(text) if text.contains("${") => {
            node.value = Value::Text(updated(text).into());
        }
        Value::List(items) => items.iter_mut().for_each(update_tokens),
        Value::Map(map) => {
            if map.keys().any(|key| key.contains("${")) {
                **map = map
                    .drain(..)
                    .map(|(key, entry)| (updated(&key).into(), entry))
                    .collect();
            }
            children(node).for_each(update_tokens);
        }
        _ => {}
    }
}

fn updated(text: &str) -> String {
    let mut parts = text.split("${");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let translated = part
            .split_once('}')
            .and_then(|(old, rest)| Some((token(old)?, rest)));
        result.push_str(&match translated {
            Some((new, rest)) => format!("{{{new}}}{rest}"),
            None => format!("${{{part}"),
        });
    }
    result
}

fn token(old: &str) -> Option<String> {
    match old.split_once(':') {
        Some(("HASH", length)) => Some(format!("hash:{length}")),
        Some(("DEP", rest)) => {
            let (name, attribute) = rest.split_once(':')?;
            Some(format!("^{name}.{}", token(attribute)?))
        }
        _ => TOKENS
            .iter()
            .find(|(name, _)| *name == old)
            .map(|(_, new)| (*new).to_owned()),
    }
}

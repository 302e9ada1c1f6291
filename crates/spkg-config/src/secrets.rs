//! The passwords and tokens that configuration holds or names.

use spkg_host::secrets::{Address, HIDDEN, is_secret, redact};

use crate::paths::variables_in;
use crate::{Config, Node, Result, Section, Value};

/// Keys whose values are secrets, in mirrors and in `fetch_options`.
const SECRET_KEYS: [&str; 4] = ["access_pair", "access_token", "cookie", "secret"];

/// Keys whose values name the variables that hold a mirror's secrets.
const VARIABLE_KEYS: [&str; 2] = ["access_token_variable", "secret_variable"];

/// A copy of some configuration that is fit to be shown.
pub fn without_secrets(node: &Node) -> Node {
    let mut copy = node.clone();
    hide(&mut copy, "", "");
    copy
}

fn hide(node: &mut Node, parent: &str, key: &str) {
    match &mut node.value {
        Value::Null => {}
        Value::List(items) => items.iter_mut().for_each(|item| hide(item, parent, key)),
        Value::Map(map) => map
            .iter_mut()
            .for_each(|(name, entry)| hide(&mut entry.node, key, name)),
        Value::Plain(text) | Value::Text(text) => {
            // The keys under `set` are environment variables. Elsewhere they may name packages.
            *text = if SECRET_KEYS.contains(&key) || parent == "set" && is_secret(key, text) {
                HIDDEN.into()
            } else if text
                .split(' ')
                .next()
                .is_some_and(|word| word.contains("://"))
            {
                Address::new(text.as_str()).to_string().into()
            } else {
                redact(text).into()
            };
        }
    }
}

impl Config {
    /// The environment variables from which mirrors, repositories and includes take credentials.
    pub fn secret_variables(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for section in [Section::Mirrors, Section::Repos, Section::Include] {
            collect_variables(self.section(section)?, "", &mut names);
        }
        names.retain(|name| !["USER", "LOGNAME"].contains(&name.as_str()));
        Ok(names)
    }
}

fn collect_variables(node: &Node, key: &str, names: &mut Vec<String>) {
    match &node.value {
        Value::List(items) => items
            .iter()
            .for_each(|item| collect_variables(item, key, names)),
        Value::Plain(text) | Value::Text(text) if VARIABLE_KEYS.contains(&key) => {
            names.push(text.to_string())
        }
        Value::Plain(text) | Value::Text(text) => {
            let shown = Address::new(text.as_str()).to_string();
            let hidden =
                variables_in(text).filter(|name| variables_in(&shown).all(|it| it != *name));
            names.extend(hidden.map(str::to_owned));
        }
        _ => node
            .entries()
            .for_each(|(key, node)| collect_variables(node, key, names)),
    }
}

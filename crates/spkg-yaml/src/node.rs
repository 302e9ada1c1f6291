//! The tree and the ways to look into it.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::{Origin, Result};

impl Default for Origin {
    fn default() -> Self {
        Self::new("command line")
    }
}

/// A value and its place. Nodes are equal when their values are.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// What was written.
    pub value: Value,
    /// Where.
    pub origin: Origin,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Nothing.
    #[default]
    Null,
    /// A scalar without quotes, which may stand for a number or a truth value.
    Plain(SmolStr),
    /// A scalar that is known to be text.
    Text(SmolStr),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping.
    Map(Box<Map>),
}

/// A mapping, in the order written.
pub type Map = IndexMap<SmolStr, Entry, FxBuildHasher>;

/// What stands under one key of a mapping.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The value.
    pub node: Node,
    /// How it combines with lower scopes.
    pub merge: Merge,
    /// The place of the key.
    pub origin: Origin,
}

/// How a value combines with the one that lower scopes give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Merge {
    /// `key:` merges mappings, puts list items first, and replaces a scalar.
    #[default]
    Default,
    /// `key::` replaces the value.
    Override,
    /// `key+:` also joins text, putting this first.
    Prepend,
    /// `key-:` puts list items or text last.
    Append,
}

impl Merge {
    /// What stands between the key and its colon.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Default => "",
            Self::Override => ":",
            Self::Prepend => "+",
            Self::Append => "-",
        }
    }
}

impl Entry {
    /// An entry that merges in the usual way, placed where its value is.
    pub fn new(node: Node) -> Self {
        Self {
            origin: node.origin.clone(),
            merge: Merge::Default,
            node,
        }
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.merge == other.merge && self.node == other.node
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (self.as_str(), other.as_str()) {
            (Some(this), Some(that)) => this == that,
            _ => self.value == other.value,
        }
    }
}

impl Node {
    /// A value at a place.
    pub fn new(value: Value, origin: &Origin) -> Self {
        Self {
            value,
            origin: origin.clone(),
        }
    }

    /// Text at a place.
    pub fn text(text: impl Into<SmolStr>, origin: &Origin) -> Self {
        Self::new(Value::Text(text.into()), origin)
    }

    /// A list at a place.
    pub fn list(items: impl IntoIterator<Item = Node>, origin: &Origin) -> Self {
        Self::new(Value::List(items.into_iter().collect()), origin)
    }

    /// A mapping at a place.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, origin: &Origin) -> Self {
        let entries = entries.into_iter();
        let map = entries.map(|(key, node)| (key.into(), Entry::new(node)));
        Self::new(Value::Map(Box::new(map.collect())), origin)
    }

    /// This node inside one mapping for each key, the first outermost.
    #[must_use]
    pub fn under(self, keys: &[&str]) -> Self {
        let origin = self.origin.clone();
        let wrap = |node, key: &&str| Self::map([(*key, node)], &origin);
        keys.iter().rev().fold(self, wrap)
    }

    /// A copy with plain keys, for showing a value that has been merged.
    #[must_use]
    pub fn without_marks(&self) -> Self {
        let Some(map) = self.as_map() else {
            return self.clone();
        };
        let plain = |entry: &Entry| Entry {
            origin: entry.origin.clone(),
            ..Entry::new(entry.node.without_marks())
        };
        let entries = map.iter().map(|(key, entry)| (key.clone(), plain(entry)));
        Self::new(Value::Map(Box::new(entries.collect())), &self.origin)
    }

    /// Whether there is no value.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// A scalar as it was written.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A truth value, in the spellings of YAML 1.1 and 1.2.
    pub fn as_bool(&self) -> Option<bool> {
        let Value::Plain(text) = &self.value else {
            return None;
        };
        let among = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let yes = among(["true", "yes", "on"]);
        (yes || among(["false", "no", "off"])).then_some(yes)
    }

    /// A whole number.
    pub fn as_u64(&self) -> Option<u64> {
        match &self.value {
            Value::Plain(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// A mapping.
    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A mapping, to change.
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    /// The items of a list. Any other value counts as a list of one, and null as an empty one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The scalars among the [`items`](Self::items).
    pub fn strings(&self) -> Vec<String> {
        let texts = self.items().iter().filter_map(Node::as_str);
        texts.map(str::to_owned).collect()
    }

    /// The keys and values of a mapping; none for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        let entries = self.as_map().into_iter().flatten();
        entries.map(|(key, entry)| (key.as_str(), &entry.node))
    }

    /// The value under a key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(&self.as_map()?.get(key)?.node)
    }

    /// The value under a key, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        Some(&mut self.as_map_mut()?.get_mut(key)?.node)
    }

    /// The value under a chain of keys. In a list, a key is an index.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| match &node.value {
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => node.get(key),
        })
    }

    /// The scalar under a key.
    pub fn get_str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The truth value under a key.
    pub fn get_bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// The number under a key.
    pub fn get_u64(&self, key: &str) -> Option<u64> {
        self.get(key)?.as_u64()
    }

    /// The [`items`](Self::items) under a key; none if it is absent.
    pub fn get_items(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The [`entries`](Self::entries) under a key; none if it is absent.
    pub fn get_entries(&self, key: &str) -> impl Iterator<Item = (&str, &Node)> + use<'_> {
        self.get(key).into_iter().flat_map(Node::entries)
    }

    /// The scalars under a key; none if it is absent.
    pub fn get_strings(&self, key: &str) -> Vec<String> {
        self.get(key).map(Node::strings).unwrap_or_default()
    }

    /// [Parses](Self::parse) each of the items under a key.
    pub fn get_parsed<T: FromStr<Err: fmt::Display>>(&self, key: &str) -> Result<Vec<T>> {
        self.get_items(key).iter().map(Node::parse).collect()
    }

    /// Parses a scalar, such as a spec, and blames this place if that fails.
    pub fn parse<T: FromStr<Err: fmt::Display>>(&self) -> Result<T> {
        let parsed = self.as_str().unwrap_or_default().parse();
        parsed.map_err(|error: T::Err| self.origin.remark(error.to_string()))
    }

    /// The same data as JSON. A plain scalar is a number only if it prints back the same.
    pub fn to_json(&self) -> Json {
        self.json_with(|key, _| key.to_owned())
    }

    /// Reads data that is not configuration, in which a key such as `c++` has no mark.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let json = self.json_with(|key, merge| format!("{key}{}", merge.mark()));
        serde_json::from_value(json).map_err(|error| self.origin.remark(error.to_string()))
    }

    fn json_with(&self, key: fn(&str, Merge) -> String) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Text(text) => text.as_str().into(),
            Value::Plain(text) => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                text => match text.parse::<serde_json::Number>() {
                    Ok(number) if number.to_string() == text => number.into(),
                    _ => text.into(),
                },
            },
            Value::List(items) => items.iter().map(|item| item.json_with(key)).collect(),
            Value::Map(map) => map
                .iter()
                .map(|(name, entry)| (key(name, entry.merge), entry.node.json_with(key)))
                .collect(),
        }
    }
}

impl From<Json> for Node {
    fn from(json: Json) -> Self {
        let value = match json {
            Json::Null => Value::Null,
            Json::String(text) => Value::Text(text.into()),
            Json::Bool(_) | Json::Number(_) => Value::Plain(json.to_string().into()),
            Json::Array(items) => Value::List(items.into_iter().map(Node::from).collect()),
            Json::Object(object) => {
                let entries = object.into_iter();
                let map = entries.map(|(key, json)| (key.into(), Entry::new(json.into())));
                Value::Map(Box::new(map.collect()))
            }
        };
        Self::new(value, &Origin::default())
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::text(text, &Origin::default())
    }
}

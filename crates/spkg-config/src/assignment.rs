//! Settings written on one line, as in `-c config:build_jobs:4`.

use spkg_spec::Hinted;

use crate::yaml::{self, Entry, Merge, split_key};
use crate::{Document, Node, Origin, Result, Section, Value, schema};

/// A section, keys below it, and a value, all joined by colons.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The first key.
    pub section: Section,
    /// The keys from the section's own down, each with its mark.
    pub keys: Vec<(String, Merge)>,
    /// What follows the last key; null if nothing does.
    pub value: Node,
}

impl Assignment {
    /// Splits `text`. The keys end where the section's schema has no more, so a value may hold
    /// colons, as a URL or a version range does.
    pub fn parse(text: &str) -> Result<Self> {
        let origin = Origin::new(format!("`{text}`"));
        let (first, mut rest) = next_key(text).unwrap_or(((text, Merge::Default), ""));
        let section: Section = first.0.parse().map_err(|why: crate::UnknownSection| {
            origin.remark(why.to_string()).hint(why.hints().concat())
        })?;
        let mut keys = vec![(first.0.to_owned(), first.1)];
        let mut shape = schema::of(section);
        while let Some(((key, merge), after)) = next_key(rest) {
            shape = match shape.field(key) {
                Some(field) if !after.starts_with("//") => field,
                // A misspelt key stays a key, for the schema to name.
                None if shape.is_mapping() => &schema::Shape::Any,
                _ => break,
            };
            keys.push((key.to_owned(), merge));
            rest = after;
        }
        let mut value = match rest.trim() {
            // A projection, such as `{name}/{version}`.
            text if text.starts_with('{') && matches!(shape, schema::Shape::Text) => {
                Node::text(text, &origin)
            }
            text => parse_value(text, &origin)?,
        };
        if shape.is_list() && !matches!(value.value, Value::List(_) | Value::Null) {
            value = Node::list([value], &origin);
        }
        // This marks a version such as `1.10` as text. Faults are reported when the value is used.
        let mut typed = value.clone();
        if schema::check(&mut typed, shape, "", &mut Vec::new()).is_ok() && typed == value {
            value = typed;
        }
        Ok(Self {
            section,
            keys,
            value,
        })
    }

    /// The keys below the section of what [`retract`](Self::retract) removes or removes from.
    /// The last of them may have been read as the value.
    pub fn target(&self) -> Vec<&str> {
        let mut keys: Vec<_> = self.keys[1..].iter().map(|(key, _)| key.as_str()).collect();
        let shape = keys
            .iter()
            .try_fold(schema::of(self.section), |shape, key| shape.field(key));
        keys.extend(
            self.value
                .as_str()
                .filter(|key| shape.is_some_and(|s| s.is_mapping() || s.field(key).is_some())),
        );
        keys
    }

    /// Removes the key, or the items, from a section's document, and says whether there were any.
    pub fn retract(&self, document: &mut Document) -> Result<bool> {
        let keys = self.target();
        let has_items = keys.len() < self.keys.len() && !self.value.is_null();
        match document.get(&keys).map(|node| &node.value) {
            Some(Value::List(_)) if has_items => {
                Ok(document.remove_items(&keys, |item| self.value.items().contains(item))? > 0)
            }
            _ => document.remove(&keys),
        }
    }

    /// The assignment as the content of a file.
    pub fn to_node(&self) -> Node {
        let origin = &self.value.origin;
        self.keys
            .iter()
            .rev()
            .fold(self.value.clone(), |node, (key, merge)| {
                let entry = Entry {
                    merge: *merge,
                    ..Entry::new(node)
                };
                let map = [(key.into(), entry)].into_iter().collect();
                Node::new(Value::Map(Box::new(map)), origin)
            })
    }
}

/// The key at the start of `text` with its mark, and what follows its colon.
fn next_key(text: &str) -> Option<((&str, Merge), &str)> {
    let (key, rest) = match text.chars().next()? {
        '[' | '{' => return None,
        quote @ ('"' | '\'') => {
            let (key, rest) = text[1..].split_once(quote)?;
            ((key, Merge::Default), rest.strip_prefix(':')?)
        }
        _ => text
            .split_once(':')
            .map(|(key, rest)| (split_key(key), rest))?,
    };
    Some(match rest.strip_prefix(':') {
        Some(rest) => ((key.0, Merge::Override), rest),
        None => (key, rest),
    })
}

/// Only brackets and quotes make a value YAML, so a spec such as `@1.2:` needs no quotes.
fn parse_value(text: &str, origin: &Origin) -> Result<Node> {
    let value = match text {
        "" | "null" => Value::Null,
        _ if text.starts_with(['[', '{', '"', '\'']) => return Ok(yaml::parse(text, origin)?),
        _ => Value::Plain(text.into()),
    };
    Ok(Node::new(value, origin))
}

//! Checks one scope's value, and settles what its scalars are.

use super::{Fields, Shape};
use crate::yaml::{Map, Merge, flow_text};
use crate::{Node, Origin, Remark, Result, Value};

/// Checks `node`, the value of the key `name`, and removes the nulls and the keys that have no
/// effect. Each such key adds a warning.
pub(crate) fn check(
    node: &mut Node,
    shape: &'static Shape,
    name: &str,
    warnings: &mut Vec<Remark>,
) -> Result<()> {
    let path = name.to_owned();
    Checker { path, warnings }.value(node, shape)
}

struct Checker<'a> {
    /// The keys down to the value in hand, joined by colons.
    path: String,
    warnings: &'a mut Vec<Remark>,
}

impl Checker<'_> {
    fn value(&mut self, node: &mut Node, shape: &'static Shape) -> Result<()> {
        if node.is_null() {
            return Ok(());
        }
        let Some(shape) = fitting(shape, node) else {
            return Err(self.mismatch(node, shape).into());
        };
        let truth = node.as_bool();
        match (shape, &mut node.value) {
            (Shape::Bool, Value::Plain(text)) => {
                *text = if truth == Some(true) { "true" } else { "false" }.into();
            }
            (Shape::Text | Shape::Word(_), Value::Plain(text)) => {
                node.value = Value::Text(text.clone());
            }
            (Shape::List(shape), Value::List(items)) => {
                items.retain(|item| !item.is_null());
                for item in items {
                    self.value(item, shape)?;
                }
            }
            (
                Shape::Fields(known) | Shape::Loose(known) | Shape::Open(known, _),
                Value::Map(map),
            ) => {
                self.mapping(map, shape, known, &node.origin)?;
            }
            (Shape::Ignored(harmless, why), _) => self.ignore(node, harmless, why),
            _ => {}
        }
        Ok(())
    }

    fn mapping(
        &mut self,
        map: &mut Map,
        shape: &'static Shape,
        known: Fields,
        origin: &Origin,
    ) -> Result<()> {
        for (key, entry) in map.iter_mut() {
            let is_known = known.iter().any(|(name, _)| name == key);
            let field = shape.field(key);
            if !is_known && field.is_none_or(|shape| is_stray(shape, &entry.node)) {
                let message = format!("unknown key `{key}` in `{}`", self.path);
                let names = known.iter().map(|(name, _)| *name);
                let remark = entry.origin.remark(message).near_match(key, names);
                match (shape, &remark.hint) {
                    _ if key.contains(['@', '=']) && entry.node.is_null() => {
                        return Err(remark.hint(needs_quotes(key)).into());
                    }
                    (Shape::Loose(_), None) => self.tolerate(remark, &mut entry.node),
                    (Shape::Open(..), None) => {}
                    (_, None) => return Err(remark.hint(list_keys(known)).into()),
                    (_, Some(_)) => return Err(remark.into()),
                }
            }
            let length = self.path.len();
            self.path.extend([":", key]);
            self.value(&mut entry.node, field.unwrap_or(&Shape::Any))?;
            self.path.truncate(length);
        }
        map.retain(|_, entry| !entry.node.is_null() || entry.merge == Merge::Override);
        let missing = |(name, shape): &&(&str, Shape)| {
            matches!(shape, Shape::Required(_)) && !map.contains_key(*name)
        };
        match known.iter().find(missing) {
            Some((name, _)) => {
                let message = format!("an entry of `{}` lacks the key `{name}`", self.path);
                Err(origin.remark(message).into())
            }
            None => Ok(()),
        }
    }

    fn tolerate(&mut self, mut remark: Remark, node: &mut Node) {
        remark.message.push_str(" has no effect");
        self.warnings.push(remark);
        node.value = Value::Null;
    }

    fn ignore(&mut self, node: &mut Node, harmless: &[&str], why: &str) {
        let text = node
            .as_bool()
            .map_or_else(|| flow_text(node), |truth| truth.to_string());
        let text = node
            .as_str()
            .filter(|_| node.as_bool().is_none())
            .unwrap_or(&text);
        if !harmless.contains(&text) && !["[]", "{}"].contains(&text) {
            let message = format!("`{}` has no effect: {why}", self.path);
            self.warnings.push(node.origin.remark(message));
        }
    }

    fn mismatch(&self, node: &Node, shape: &Shape) -> Remark {
        let found = match &node.value {
            Value::Plain(text) => format!("`{text}`"),
            Value::Text(text) => format!("the text `{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) | Value::Null => "a mapping".to_owned(),
        };
        let message = format!("`{}` takes {}, not {found}", self.path, describe(shape));
        let remark = node.origin.remark(message);
        let Some(text) = node.as_str() else {
            return match node.entries().next() {
                Some((key, value)) if value.is_null() => remark.hint(needs_quotes(key)),
                _ => remark,
            };
        };
        let unquoted = Node::new(Value::Plain(text.into()), &node.origin);
        if fitting(shape, &unquoted).is_some() {
            remark.hint("remove the quotes")
        } else if shape.is_list() {
            remark.hint(format!("write [{}]", flow_text(node)))
        } else {
            remark.near_match(text, words(shape))
        }
    }
}

/// Whether a key that could be a name of the user's is more likely a misspelt setting.
fn is_stray(shape: &Shape, node: &Node) -> bool {
    !node.is_null() && fitting(shape, node).is_none()
}

/// The shape, or the alternative of it, that the node has on the outside.
fn fitting<'a>(shape: &'a Shape, node: &Node) -> Option<&'a Shape> {
    let fits = match shape {
        Shape::Either(shapes) => return shapes.iter().find_map(|shape| fitting(shape, node)),
        Shape::Required(shape) => return fitting(shape, node),
        Shape::Any | Shape::Ignored(..) => true,
        Shape::Bool => node.as_bool().is_some(),
        Shape::Count(least) => node.as_u64().is_some_and(|count| count >= *least),
        Shape::Text => node.as_str().is_some(),
        Shape::Word(words) => node.as_str().is_some_and(|word| words.contains(&word)),
        Shape::List(_) => matches!(node.value, Value::List(_)),
        Shape::Fields(_) | Shape::Loose(_) | Shape::Open(..) => node.as_map().is_some(),
    };
    fits.then_some(shape)
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Any | Shape::Ignored(..) => "any value".to_owned(),
        Shape::Bool => "`true` or `false`".to_owned(),
        Shape::Count(0) => "a whole number".to_owned(),
        Shape::Count(least) => format!("a whole number from {least} up"),
        Shape::Text => "text".to_owned(),
        Shape::Word(words) => format!("`{}`", words.join("` or `")),
        Shape::List(_) => "a list".to_owned(),
        Shape::Fields(_) | Shape::Loose(_) | Shape::Open(..) => "a mapping".to_owned(),
        Shape::Either(shapes) => shapes.iter().map(describe).collect::<Vec<_>>().join(" or "),
        Shape::Required(shape) => describe(shape),
    }
}

fn words(shape: &Shape) -> Vec<&'static str> {
    match shape {
        Shape::Bool => vec!["true", "false"],
        Shape::Word(words) => words.to_vec(),
        Shape::Either(shapes) => shapes.iter().flat_map(words).collect(),
        _ => Vec::new(),
    }
}

fn needs_quotes(key: &str) -> String {
    format!("put quotes around text that ends in a colon: '{key}:'")
}

fn list_keys(known: Fields) -> String {
    let usable = known
        .iter()
        .filter(|(_, shape)| !matches!(shape, Shape::Ignored(..)));
    let names: Vec<_> = usable.map(|(name, _)| *name).collect();
    format!("the keys here are `{}`", names.join("`, `"))
}

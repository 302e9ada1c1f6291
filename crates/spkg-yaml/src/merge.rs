//! Laying one scope's value over another's.

use smol_str::format_smolstr;

use super::{Entry, Map, Merge, Node, Value};

/// Combines `higher` with what lower scopes gave. Its keys and, by default, its items come first.
pub fn merge(lower: Node, higher: &Node, how: Merge) -> Node {
    let value = match (how, lower.value, &higher.value) {
        (Merge::Override, ..) => higher.value.clone(),
        (_, Value::Map(below), Value::Map(above)) => Value::Map(Box::new(maps(*below, above))),
        (_, Value::List(mut below), Value::List(above)) => {
            below.retain(|item| !above.contains(item));
            let at = if how == Merge::Append { below.len() } else { 0 };
            below.splice(at..at, above.iter().cloned());
            Value::List(below)
        }
        (Merge::Prepend, Value::Text(below), Value::Text(above)) => {
            Value::Text(format_smolstr!("{above}{below}"))
        }
        (Merge::Append, Value::Text(below), Value::Text(above)) => {
            Value::Text(format_smolstr!("{below}{above}"))
        }
        _ => higher.value.clone(),
    };
    Node::new(value, &higher.origin)
}

fn maps(mut below: Map, above: &Map) -> Map {
    let mut merged = Map::default();
    for (key, entry) in above {
        let node = match below.get_mut(key) {
            Some(lower) => {
                let empty = Node::new(Value::Null, &entry.origin);
                merge(
                    std::mem::replace(&mut lower.node, empty),
                    &entry.node,
                    entry.merge,
                )
            }
            None => entry.node.clone(),
        };
        let (merge, origin) = (entry.merge, entry.origin.clone());
        merged.insert(
            key.clone(),
            Entry {
                node,
                merge,
                origin,
            },
        );
    }
    for (key, entry) in below {
        merged.entry(key).or_insert(entry);
    }
    merged
}

//! Saving YAML that a script has loaded and changed, with the comments and layout that it had.

use serde_json::Value;
use spkg_config::{Document, Node, Origin, Position, Result};

/// `text`, changed only where its data differs from `wanted`.
pub(super) fn rewritten(text: String, wanted: &Value) -> Result<String> {
    let mut document = Document::new(text, Origin::new("the loaded YAML"), &[])?;
    let loaded = document.get(&[]).map(Node::deserialize).transpose()?;
    change(&mut document, &[], &loaded.unwrap_or_default(), wanted)?;
    Ok(document.text().to_owned())
}

fn change(document: &mut Document, path: &[&str], old: &Value, new: &Value) -> Result<()> {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) if !new.is_empty() => {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                document.remove(&[path, &[key]].concat())?;
            }
            for (key, value) in new {
                let below = [path, &[key]].concat();
                match old.get(key) {
                    Some(before) => change(document, &below, before, value)?,
                    None => document.set(&below, value.clone())?,
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (before, after)) in old.iter().zip(new).enumerate() {
                let index = index.to_string();
                change(document, &[path, &[&index]].concat(), before, after)?;
            }
        }
        (Value::Array(old), Value::Array(new)) if !new.is_empty() => {
            // The old items that begin the new list stay, and the rest of the new list is added.
            let (mut wanted, mut gone) = (new.iter().peekable(), Vec::new());
            for (index, item) in old.iter().enumerate() {
                if wanted.next_if_eq(&item).is_none() {
                    gone.push(index.to_string());
                }
            }
            let added = wanted.cloned().map(Node::from).collect();
            document.extend(path, added, Position::Last)?;
            for index in gone.iter().rev() {
                document.remove(&[path, &[index]].concat())?;
            }
        }
        _ => document.set(path, new.clone())?,
    }
    Ok(())
}

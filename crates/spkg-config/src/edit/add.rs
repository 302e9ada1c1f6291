//! Merging new values into a file, as `config add` does.

use super::{Document, Position};
use crate::yaml::{Entry, Merge, merge};
use crate::{Config, Node, Result, Section, Value};

impl Config {
    /// Merges a mapping of sections into the [`writable_scope`](Self::writable_scope). Nothing is
    /// written unless all of it is valid.
    pub fn add(&self, scope: Option<&str>, sections: &Node) -> Result<()> {
        let checked = self.with_values(sections.clone())?;
        let entries = sections.as_map().into_iter().flatten();
        let named = |name: &str| {
            Section::ALL
                .iter()
                .copied()
                .find(|section| section.name() == name)
        };
        let additions: Vec<_> = entries
            .filter_map(|(name, entry)| Some((named(name)?, entry)))
            .collect();
        if additions.len() > 1 {
            additions
                .iter()
                .try_for_each(|(section, _)| checked.check_section(*section))?;
        }
        for (section, entry) in additions {
            let today = self.writable_scope(scope)?.section(section, self.paths());
            let today = today
                .ok()
                .flatten()
                .map(|entry| entry.node)
                .unwrap_or_default();
            self.edit(scope, section, |document| {
                document.merge(&mut Vec::new(), entry, &today)
            })?;
        }
        Ok(())
    }
}

impl Document {
    /// `today` is the section in today's spelling, where a mapping may stand for older text.
    fn merge<'a>(&mut self, keys: &mut Vec<&'a str>, entry: &'a Entry, today: &Node) -> Result<()> {
        if let Some(mapping) = today.at(keys).filter(|node| node.as_map().is_some())
            && self.get(keys).is_some_and(|node| node.as_str().is_some())
            && entry.node.as_map().is_some()
        {
            self.set(keys, mapping.clone())?;
        }
        let existing = self
            .get(keys)
            .filter(|_| entry.merge != Merge::Override)
            .cloned();
        match (existing.as_ref().map(|node| &node.value), &entry.node.value) {
            (Some(Value::Map(_)), Value::Map(map)) => {
                for (key, below) in map.iter() {
                    keys.push(key);
                    self.merge(keys, below, today)?;
                    keys.pop();
                }
                Ok(())
            }
            (Some(Value::List(_)), Value::List(items)) => {
                let mut items: Vec<_> = items.iter().collect();
                let at = if entry.merge == Merge::Append {
                    Position::Last
                } else {
                    Position::First
                };
                if at == Position::First {
                    items.reverse();
                }
                for item in items {
                    self.put(keys, item, at)?;
                }
                Ok(())
            }
            (Some(Value::Plain(old) | Value::Text(old)), Value::Plain(new) | Value::Text(new))
                if entry.merge != Merge::Default =>
            {
                let (old, new) = (Node::from(old.as_str()), Node::from(new.as_str()));
                self.set(keys, merge(old, &new, entry.merge))
            }
            _ => self.set_marked(keys, entry),
        }
    }

    /// Makes `item` the first or last of a list, moving it if it is there.
    fn put(&mut self, keys: &[&str], item: &Node, at: Position) -> Result<()> {
        let items = self.get(keys).map_or(&[][..], Node::items);
        if Some(item)
            == if at == Position::First {
                items.first()
            } else {
                items.last()
            }
        {
            return Ok(());
        }
        self.remove_items(keys, |other| other == item)?;
        self.push(keys, item.clone(), at)
    }

    /// Sets a value, and the mark of its key if the entry has one.
    fn set_marked(&mut self, keys: &[&str], entry: &Entry) -> Result<()> {
        if entry.merge == Merge::Default {
            return self.set(keys, entry.node.clone());
        }
        self.remove(keys)?;
        let mut path = self.path(keys);
        if let Some(last) = path.last_mut() {
            last.push_str(entry.merge.mark());
        }
        self.set_path(&path, entry.node.clone(), Position::Last)
    }
}

//! Merging new values into a file, as `config add` does.

use super::{Document, Position};
use crate::yaml::{Entry, Merge, merge};
use crate::{Node, Result, Value};

impl Document {
    /// `today` is the section in today's spelling, where a mapping may stand for older text.
    pub(crate) fn merge<'a>(
        &mut self,
        keys: &mut Vec<&'a str>,
        entry: &'a Entry,
        today: &Node,
    ) -> Result<()> {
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
    pub(crate) fn set_marked(&mut self, keys: &[&str], entry: &Entry) -> Result<()> {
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

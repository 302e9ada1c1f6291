//! Changes to a YAML file that leave every other line, and all comments, as they are.
//!
//! A change is made twice: to the tree, and to the text at the positions that the parser reports.
//! The new text must then read as the new tree, or the change is refused.

mod add;
mod layout;
mod splice;

use crate::yaml::{self, Entry, Merge, split_key};
use crate::{Node, Origin, Result, Value};

/// Where a new key or item goes among those already there. The first has precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Before them.
    First,
    /// After them.
    Last,
}

/// A YAML file being changed.
///
/// Keys are given from the document's base down: the section, for [`Config::edit`](crate::Config::edit).
/// In a list, a key is an index. A new key that ends in a colon is written as `key::`.
pub struct Document {
    text: String,
    tree: Node,
    source: Origin,
    base: Vec<String>,
}

/// A change to one mapping or list.
enum Change<'a> {
    /// Gives the child at an index another value.
    Replace(usize, &'a Node),
    /// Adds the entries or items of a collection.
    Insert(Position, &'a Node),
    Remove(usize),
    /// Removes the items at these rising indexes, of a list that keeps a later one.
    RemoveItems(&'a [usize]),
}

impl Document {
    /// A document with this text, whose keys are counted from `base`.
    pub fn new(text: String, source: Origin, base: &[&str]) -> Result<Self> {
        Ok(Self {
            tree: yaml::parse(&text, &source)?,
            text,
            source,
            base: base.iter().map(|&key| key.to_owned()).collect(),
        })
    }

    /// The whole text as it is now.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The value that this file gives, as it is written; `None` for null too.
    pub fn get(&self, keys: &[&str]) -> Option<&Node> {
        let path = self.path(keys);
        self.tree
            .at(&unmarked(&path))
            .filter(|node| !node.is_null())
    }

    /// Gives a key a value. A new key goes last; mappings above it are made as needed.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Node>) -> Result<()> {
        self.set_at(keys, value, Position::Last)
    }

    /// Like [`set`](Self::set), with a place for a new key.
    pub fn set_at(&mut self, keys: &[&str], value: impl Into<Node>, at: Position) -> Result<()> {
        self.set_path(&self.path(keys), value.into(), at)
    }

    fn set_path(&mut self, path: &[String], value: Node, at: Position) -> Result<()> {
        let names = unmarked(path);
        let present = |&depth: &usize| self.tree.at(&names[..depth]).is_some();
        let depth = (0..=names.len()).take_while(present).last().unwrap_or(0);
        let value = path[depth..]
            .iter()
            .rev()
            .fold(value, |node, key| wrap(key, node));
        let current = self.tree.at(&names[..depth]).unwrap_or(&self.tree);
        if depth < names.len() && !current.is_null() {
            if current.as_map().is_none() {
                let message = format!("`{}` is not a mapping here", names[..depth].join(":"));
                return Err(current
                    .origin
                    .remark(message)
                    .hint("change it in an editor")
                    .into());
            }
            let at = if depth + 1 == names.len() {
                at
            } else {
                Position::Last
            };
            return self.apply(&names[..depth], Change::Insert(at, &value));
        }
        match self.child_index(&names[..depth]) {
            _ if *current == value => Ok(()),
            Some((parent, index)) => self.apply(parent, Change::Replace(index, &value)),
            None => self.accept(splice::fill(&self.text, &value), value),
        }
    }

    /// Adds an item to a list, which is made if need be. A lone value becomes a list.
    pub fn push(&mut self, keys: &[&str], item: impl Into<Node>, at: Position) -> Result<()> {
        self.extend(keys, vec![item.into()], at)
    }

    /// Like [`push`](Self::push), for many items in one pass over the text.
    pub fn extend(&mut self, keys: &[&str], items: Vec<Node>, at: Position) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let added = Node::list(items, &self.source);
        match self.get(keys) {
            Some(list) if matches!(list.value, Value::List(_)) => {
                let path = self.path(keys);
                self.apply(&unmarked(&path), Change::Insert(at, &added))
            }
            other => {
                let mut list = Node::list(other.cloned(), &self.source);
                Change::Insert(at, &added).apply_to(&mut list);
                self.set(keys, list)
            }
        }
    }

    /// Removes a key or an item, and says whether it was there.
    pub fn remove(&mut self, keys: &[&str]) -> Result<bool> {
        let path = self.path(keys);
        let names = unmarked(&path);
        let Some((parent, index)) = self.child_index(&names) else {
            return Ok(false);
        };
        self.apply(parent, Change::Remove(index)).map(|()| true)
    }

    /// Removes the items of a list that `unwanted` picks, and says how many there were.
    pub fn remove_items(
        &mut self,
        keys: &[&str],
        unwanted: impl Fn(&Node) -> bool,
    ) -> Result<usize> {
        let Some(Value::List(items)) = self.get(keys).map(|node| &node.value) else {
            return Ok(0);
        };
        let indexes: Vec<_> = (0..items.len())
            .filter(|&at| unwanted(&items[at]))
            .collect();
        let path = self.path(keys);
        let names = unmarked(&path);
        // Only the last removal can leave a stray comma or an empty list, so it is made alone.
        if let Some((last, others)) = indexes.split_last() {
            if !others.is_empty() {
                self.apply(&names, Change::RemoveItems(others))?;
            }
            self.apply(&names, Change::Remove(last - others.len()))?;
        }
        Ok(indexes.len())
    }

    fn path(&self, keys: &[&str]) -> Vec<String> {
        self.base
            .iter()
            .cloned()
            .chain(keys.iter().map(|&key| key.to_owned()))
            .collect()
    }

    /// The path of a node's parent, and the node's place in it.
    fn child_index<'a>(&self, names: &'a [&'a str]) -> Option<(&'a [&'a str], usize)> {
        let (last, parent) = names.split_last()?;
        let index = match &self.tree.at(parent)?.value {
            Value::Map(map) => map.get_index_of(*last),
            Value::List(items) => last.parse().ok().filter(|&index| index < items.len()),
            _ => None,
        };
        Some((parent, index?))
    }

    fn apply(&mut self, names: &[&str], change: Change) -> Result<()> {
        let mut tree = self.tree.clone();
        let mut text = None;
        if let Some(collection) = at_mut(&mut tree, names) {
            text = splice::apply(&self.text, names, collection, &change);
            change.apply_to(collection);
        }
        self.accept(text.unwrap_or_default(), tree)
    }

    fn accept(&mut self, text: String, expected: Node) -> Result<()> {
        match yaml::parse(&text, &self.source) {
            Ok(tree) if tree == expected => {
                (self.text, self.tree) = (text, tree);
                Ok(())
            }
            _ => {
                let message = "cannot make this change without changing other values too";
                let hint = "make it in an editor; an anchor or a repeated key may be involved";
                Err(self.source.remark(message).hint(hint).into())
            }
        }
    }
}

impl Change<'_> {
    fn apply_to(&self, collection: &mut Node) {
        match (self, &mut collection.value) {
            (Self::Replace(at, new), Value::List(items)) => items[*at] = (*new).clone(),
            (Self::Replace(at, new), Value::Map(map)) => map[*at].node = (*new).clone(),
            (Self::Remove(at), Value::List(items)) => drop(items.remove(*at)),
            (Self::RemoveItems(indexes), Value::List(items)) => {
                let mut is_kept = (0..).map(|at| indexes.binary_search(&at).is_err());
                items.retain(|_| is_kept.next() == Some(true));
            }
            (Self::Remove(at), Value::Map(map)) => drop(map.shift_remove_index(*at)),
            (Self::Insert(position, new), Value::List(items)) => {
                let at = if *position == Position::First {
                    0
                } else {
                    items.len()
                };
                items.splice(at..at, new.items().iter().cloned());
            }
            // Mappings are equal whatever their order.
            (Self::Insert(_, new), Value::Map(map)) => {
                map.extend(new.as_map().cloned().unwrap_or_default())
            }
            _ => {}
        }
    }
}

fn unmarked(path: &[String]) -> Vec<&str> {
    path.iter().map(|key| split_key(key).0).collect()
}

fn wrap(key: &str, node: Node) -> Node {
    let (name, merge): (_, Merge) = split_key(key);
    let origin = node.origin.clone();
    let entry = Entry {
        merge,
        ..Entry::new(node)
    };
    Node::new(
        Value::Map(Box::new([(name.into(), entry)].into_iter().collect())),
        &origin,
    )
}

fn at_mut<'a>(node: &'a mut Node, names: &[&str]) -> Option<&'a mut Node> {
    names
        .iter()
        .try_fold(node, |node, name| match &mut node.value {
            Value::List(items) => items.get_mut(name.parse::<usize>().ok()?),
            Value::Map(map) => Some(&mut map.get_mut(*name)?.node),
            _ => None,
        })
}

//! A change as a replacement of bytes, in the style of the text around it.

use std::ops::Range;

use super::layout::{Child, Layout, Style};
use super::{Change, Position};
use crate::yaml::{block_text, flow_text};
use crate::{Node, Value};

/// The text after `change` to the collection at `names`, whose value is `current`.
/// `None` if the text has no such place, as when an alias stands for it.
pub(super) fn apply(text: &str, names: &[&str], current: &Node, change: &Change) -> Option<String> {
    let root = Layout::of(text)?;
    let (mut holder, mut layout) = (None, &root);
    for name in names {
        let child = layout.child(name)?;
        (holder, layout) = (Some((layout, child)), &child.value);
    }
    let splicer = Splicer { text };
    let child = |index: usize| match current.as_map() {
        Some(map) => layout
            .children
            .iter()
            .position(|c| Some(&*c.name) == map.keys().nth(index).map(|k| &**k)),
        None => Some(index).filter(|&index| index < layout.children.len()),
    };
    // A collection that is or becomes empty, or is an alias, has no style of its own to keep.
    let whole = match change {
        Change::Insert(..) => layout.children.is_empty(),
        Change::Remove(_) => layout.children.len() == 1 && layout.style == Style::Block,
        Change::Replace(..) | Change::RemoveItems(_) => false,
    };
    let edits = match change {
        _ if whole || layout.style == Style::Leaf => {
            let mut changed = current.clone();
            change.apply_to(&mut changed);
            match holder {
                Some((parent, child)) => splicer.replace(parent, child, &changed),
                None => vec![(layout.span.clone(), block_text(&changed, 0))],
            }
        }
        Change::Replace(index, new) => {
            splicer.replace(layout, &layout.children[child(*index)?], new)
        }
        Change::Insert(position, new) => vec![splicer.insert(layout, *position, new)?],
        Change::Remove(index) => vec![(splicer.removal(layout, child(*index)?), String::new())],
        Change::RemoveItems(indexes) => {
            child(*indexes.last()?)?;
            let ranges = splicer.removals(layout, indexes).into_iter();
            ranges.map(|range| (range, String::new())).collect()
        }
    };
    let (mut result, mut done, line_end) = (String::new(), 0, line_end(text));
    for (range, new) in edits {
        result += text.get(done..range.start)?;
        result += &new.replace('\n', line_end);
        done = range.end;
    }
    result += text.get(done..)?;
    Some(result)
}

/// A text without any value, with `value` added after its comments.
pub(super) fn fill(text: &str, value: &Node) -> String {
    let gap = if text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let added = format!("{gap}{}\n", block_text(value, 0));
    format!("{text}{}", added.replace('\n', line_end(text)))
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Bytes to replace, and their replacement.
type Edit = (Range<usize>, String);

struct Splicer<'a> {
    text: &'a str,
}

impl Splicer<'_> {
    fn line_start(&self, at: usize) -> usize {
        let bom = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        // YAML also ends a line at a carriage return that stands alone.
        self.text[..at]
            .rmatch_indices(['\r', '\n'])
            .map(|(end, _)| end)
            .find(|&end| !self.text[end..].starts_with("\r\n"))
            .map_or(bom, |newline| newline + 1)
    }

    /// Where the line's end starts.
    fn line_stop(&self, at: usize) -> usize {
        at + self.text[at..]
            .find(['\r', '\n'])
            .unwrap_or(self.text.len() - at)
    }

    fn column(&self, at: usize) -> usize {
        self.text[self.line_start(at)..at].chars().count()
    }

    fn opens_line(&self, at: usize) -> bool {
        self.text[self.line_start(at)..at].trim().is_empty()
    }

    /// The edits, in the order of the text, that give a child another value.
    fn replace(&self, parent: &Layout, child: &Child, new: &Node) -> Vec<Edit> {
        let old = &child.value;
        let column = self.column(child.lead.start);
        let is_item = self.text[child.lead.clone()] == *"-";
        let has_parts = matches!(new.value, Value::List(_) | Value::Map(_))
            && block_text(new, 0) != flow_text(new);
        let was_flow = old.style == Style::Flow && !old.children.is_empty();
        if parent.style == Style::Flow || was_flow {
            let gap = if old.span.is_empty() { " " } else { "" };
            return vec![(old.span.clone(), format!("{gap}{}", flow_text(new)))];
        }
        // What follows the key on its line may be a comment, which stays there.
        let key_line_stop = self.line_stop(child.lead.end);
        let (beside, below) = match old.style {
            Style::Block if old.span.start > key_line_stop => (
                child.lead.end..child.lead.end,
                key_line_stop..self.line_stop(old.span.end),
            ),
            _ => (
                child.lead.end..old.span.end,
                self.line_stop(old.span.end)..self.line_stop(old.span.end),
            ),
        };
        if has_parts && !is_item {
            let indent = column + if new.as_map().is_some() { 2 } else { 0 };
            let lines = format!("\n{:indent$}{}", "", block_text(new, indent));
            vec![(beside, String::new()), (below, lines)]
        } else {
            let kept = self.comments_in(child.lead.end, &below, old);
            vec![
                (beside, format!(" {}", block_text(new, column + 2))),
                (below, kept),
            ]
        }
    }

    /// The comment lines between a key and the first part of its old value.
    fn comments_in(&self, lead_end: usize, below: &Range<usize>, old: &Layout) -> String {
        if below.is_empty() || old.span.start <= lead_end {
            return String::new();
        }
        self.text[below.start..self.line_start(old.span.start)]
            .trim_end()
            .replace('\r', "")
    }

    fn insert(&self, collection: &Layout, position: Position, new: &Node) -> Option<Edit> {
        let (first, last) = (collection.children.first()?, collection.children.last()?);
        let start = first.lead.start;
        let column = self.column(start);
        let new_line = format!("\n{:column$}", "");
        let (at, text) = if collection.style == Style::Flow {
            let inner = flow_text(new);
            let inner = &inner[1..inner.len() - 1];
            let gap = if self.opens_line(start) {
                &new_line
            } else {
                " "
            };
            match position {
                Position::First => (start, format!("{inner},{gap}")),
                Position::Last => (last.end(), format!(",{gap}{inner}")),
            }
        } else {
            let lines = block_text(new, column);
            match position {
                Position::First if self.opens_line(start) => (
                    self.above_comments(start),
                    format!("{:column$}{lines}\n", ""),
                ),
                Position::First => (start, format!("{lines}{new_line}")),
                Position::Last => (self.line_stop(last.end()), format!("{new_line}{lines}")),
            }
        };
        Some((at..at, text))
    }

    /// The start of the indented comment lines just above `at`, which belong to what is there.
    fn above_comments(&self, at: usize) -> usize {
        let mut start = self.line_start(at);
        while let Some(above) = self.text[..start]
            .strip_suffix('\n')
            .map(|t| self.line_start(t.len()))
        {
            let line = &self.text[above..start];
            if !line.starts_with(' ') || !line.trim_start().starts_with('#') {
                break;
            }
            start = above;
        }
        start
    }

    /// The ranges, in order and apart, that hold these items. An item must follow the last.
    fn removals(&self, list: &Layout, indexes: &[usize]) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for &index in indexes {
            let range = self.removal(list, index);
            match ranges.last_mut() {
                // Once the item before it is gone, this one is no longer on a line of its own.
                Some(last) if range.start < last.end => {
                    last.end = list.children.get(index + 1).map_or(range.end, |next| {
                        let has_comment = self.text[last.end..next.lead.start].contains('#');
                        if has_comment {
                            range.end
                        } else {
                            next.lead.start
                        }
                    });
                }
                _ => ranges.push(range),
            }
        }
        ranges
    }

    fn removal(&self, collection: &Layout, index: usize) -> Range<usize> {
        let child = &collection.children[index];
        let (start, end) = (child.lead.start, child.end());
        let next = collection.children.get(index + 1);
        // This spares a search for the ends of what may be a very long line.
        if let Some(next) = next.filter(|it| !self.text[end..it.lead.start].contains(['\r', '\n']))
        {
            return start..next.lead.start;
        }
        let rest = &self.text[end..self.line_stop(end)];
        let after_comma = rest
            .trim_start()
            .strip_prefix(',')
            .unwrap_or(rest)
            .trim_start();
        let has_own_lines =
            self.opens_line(start) && (after_comma.is_empty() || after_comma.starts_with('#'));
        let leaves_comma = collection.style == Style::Flow && next.is_none() && !rest.contains(',');
        let previous = index
            .checked_sub(1)
            .map(|index| collection.children[index].end());
        // Lines can go whole, unless the comma before them must go too and no comment is in the way.
        let tidy = leaves_comma && previous.is_some_and(|at| !self.text[at..start].contains('#'));
        if has_own_lines && !tidy {
            let stop = self.line_stop(end);
            return match self.text[stop..].find('\n') {
                Some(newline) => self.line_start(start)..stop + newline + 1,
                None => self.line_start(start)..stop,
            };
        }
        match (next, previous) {
            (Some(next), _) if !self.text[end..next.lead.start].contains('#') => {
                start..next.lead.start
            }
            (None, Some(previous)) if !self.text[previous..start].contains('#') => previous..end,
            _ => start..end + rest.len() - after_comma.len(),
        }
    }
}

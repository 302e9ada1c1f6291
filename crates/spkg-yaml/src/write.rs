//! From a tree to YAML text.

use super::{Merge, Node, Origin, Value};

/// A line of YAML, and where what it shows was written.
#[derive(Debug)]
pub struct Line<'a> {
    /// The line, indented.
    pub text: String,
    /// The place of its key or item.
    pub origin: &'a Origin,
}

/// A node in block style.
pub fn block_lines(node: &Node) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    write_block(node, 0, &mut lines);
    lines
}

/// A node in block style, with every line but the first indented, and no final line end.
pub fn block_text(node: &Node, indent: usize) -> String {
    let lines: Vec<_> = block_lines(node).into_iter().map(|l| l.text).collect();
    lines.join(&format!("\n{:indent$}", ""))
}

/// A node on one line.
pub fn flow_text(node: &Node) -> String {
    inline(node, true)
}

/// A key with its mark, but without the colon.
fn key_text(key: &str, merge: Merge) -> String {
    let mark = merge.mark();
    if is_safe_unquoted(key, true) {
        format!("{key}{mark}")
    } else {
        quote(&format!("{key}{mark}"))
    }
}

fn has_children(node: &Node) -> bool {
    match &node.value {
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
        _ => false,
    }
}

fn write_block<'a>(node: &'a Node, indent: usize, lines: &mut Vec<Line<'a>>) {
    let line = |text: String, origin| Line {
        text: format!("{:indent$}{text}", ""),
        origin,
    };
    match &node.value {
        Value::List(items) if !items.is_empty() => {
            for item in items {
                let first = lines.len();
                write_block(item, indent + 2, lines);
                lines[first].text.replace_range(indent..=indent, "-");
            }
        }
        Value::Map(map) if !map.is_empty() => {
            for (key, entry) in map.iter() {
                let key = key_text(key, entry.merge);
                if has_children(&entry.node) {
                    lines.push(line(format!("{key}:"), &entry.origin));
                    let step = if entry.node.as_map().is_some() { 2 } else { 0 };
                    write_block(&entry.node, indent + step, lines);
                } else {
                    let value = inline(&entry.node, false);
                    lines.push(line(format!("{key}: {value}"), &entry.origin));
                }
            }
        }
        _ => lines.push(line(inline(node, false), &node.origin)),
    }
}

fn inline(node: &Node, in_flow: bool) -> String {
    match &node.value {
        Value::Null => "null".to_owned(),
        Value::Plain(text) if is_safe_unquoted(text, in_flow) => text.to_string(),
        Value::Text(text) if is_safe_unquoted(text, in_flow) && reads_as_text(text) => {
            text.to_string()
        }
        Value::Plain(text) | Value::Text(text) => quote(text),
        Value::List(items) => {
            let items: Vec<_> = items.iter().map(flow_text).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Map(map) => {
            let entries = map.iter().map(|(key, entry)| {
                format!("{}: {}", key_text(key, entry.merge), flow_text(&entry.node))
            });
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

fn is_safe_unquoted(text: &str, in_flow: bool) -> bool {
    let indicators = |c| "-?:,[]{}#&*!|>'\"%@`< ".contains(c);
    !(text.is_empty()
        || text.starts_with(indicators)
        || text.ends_with([':', ' '])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(needs_escape)
        || text.contains('\u{a0}')
        || (in_flow && text.contains([',', '[', ']', '{', '}', ':'])))
}

/// Whether every YAML reader takes this for text, and not a number, date, truth value or null.
fn reads_as_text(text: &str) -> bool {
    let words = ["true", "false", "yes", "no", "on", "off", "null", "~", "="];
    let numeric = |c: char| c.is_ascii_hexdigit() || "+-._:xo".contains(c);
    let digits = text.trim_start_matches(['+', '.']);
    let number = digits.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(numeric)
        && text.matches('.').count() < 2;
    !number && !words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn quote(text: &str) -> String {
    if text.contains(needs_escape) || text.contains('\'') {
        serde_json::Value::from(text).to_string()
    } else {
        format!("'{text}'")
    }
}

//! Reads a module file into operations, spelled as the record spells them.
//!
//! It knows only the statements that generated files hold, and refuses any other.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

/// Lines that say something only to people, or that define a missing command.
const IGNORED: [&str; 12] = [
    "--",
    "#",
    "whatis(",
    "help(",
    "local mpi_",
    "local lapack_",
    "module-whatis ",
    "proc ",
    "puts stderr ",
    "if {[info commands ",
    "}",
    "end",
];

pub(super) fn read(text: &str) -> Result<Vec<Value>> {
    let mut operations = Vec::new();
    let mut lines = text.lines().map(str::trim);
    while let Some(line) = lines.next() {
        if line.is_empty() || IGNORED.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        operations.push(match line.strip_prefix("if ") {
            Some(condition) => conditional_path(condition, &mut lines)?,
            None => operation(line)?,
        });
    }
    Ok(operations)
}

/// `if mpi_name then`, `local t = pathJoin(...)` and `prepend_path("MODULEPATH", t)`.
fn conditional_path<'a>(
    condition: &str,
    lines: &mut impl Iterator<Item = &'a str>,
) -> Result<Value> {
    let variable = |local: &str| format!("LMOD_{}", local.to_uppercase());
    let tested = condition.trim_end_matches(" then").split(" and ");
    let joined = lines
        .next()
        .and_then(|line| line.strip_prefix("local t = pathJoin("));
    let steps = joined
        .context("a condition guards no path")?
        .trim_end_matches(')');
    let steps: Vec<String> = steps
        .split(", ")
        .map(|step| serde_json::from_str(step).unwrap_or(format!("{{env:{}}}", variable(step))))
        .collect();
    if lines.next() != Some(r#"prepend_path("MODULEPATH", t)"#) {
        bail!("a guarded path is not used");
    }
    let tested: Vec<_> = tested.map(variable).collect();
    Ok(json!([
        "if_set",
        tested,
        ["prepend_path", "MODULEPATH", steps.join("/")]
    ]))
}

fn operation(line: &str) -> Result<Value> {
    let lua = line.split_once('(').filter(|(verb, _)| !verb.contains(' '));
    let mut words: Vec<String> = match lua {
        Some((verb, rest)) => {
            serde_json::from_str(&format!("[\"{verb}\", {}]", rest.trim_end_matches(')')))?
        }
        None => tcl_words(line).with_context(|| format!("cannot read `{line}`"))?,
    };
    words[0] = words[0].replace('-', "_");
    if words.get(1).is_some_and(|word| word == "-d") {
        words.remove(1);
        words[1..].rotate_left(1);
    }
    words.truncate(if words.get(3).is_some_and(|word| word == ":") {
        3
    } else {
        4
    });
    Ok(words.into())
}

fn tcl_words(mut line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    while !line.is_empty() {
        let (word, rest) = match line.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => line.split_once(' ').unwrap_or((line, "")),
        };
        words.push(word.to_owned());
        line = rest.trim_start();
    }
    Some(words)
}

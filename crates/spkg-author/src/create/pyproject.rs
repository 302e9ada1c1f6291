//! The dependencies that a `pyproject.toml` declares, as directives.

use toml::{Table, Value};

use crate::download::python_string;

/// Programs that Python's index also carries, and whose recipes have no `py-`.
const PROGRAMS: [&str; 5] = ["cmake", "meson", "ninja", "patchelf", "python"];
const BUILD: &str = r#""build""#;
const BUILD_AND_RUN: &str = r#"("build", "run")"#;

/// A line for each dependency, those of the build back end among them. `None` if it is not TOML.
pub(super) fn directives(text: &str) -> Option<Vec<String>> {
    let file: Table = text.trim_start_matches('\u{feff}').parse().ok()?;
    let field = |table: &str, key: &str| file.get(table)?.get(key);
    let list = |table: &str, key: &str| {
        let items = field(table, key)?.as_array()?.iter();
        Some(items.filter_map(Value::as_str).collect::<Vec<_>>())
    };
    let python = field("project", "requires-python").and_then(Value::as_str);
    let python = python.map(|versions| directive(&format!("python{versions}"), BUILD_AND_RUN));
    // Without this table, installers fall back to setuptools.
    let tools = list("build-system", "requires").unwrap_or_else(|| vec!["setuptools"]);
    let needed = list("project", "dependencies").unwrap_or_default();
    let tools = tools.into_iter().map(|it| directive(it, BUILD));
    let needed = needed.into_iter().map(|it| directive(it, BUILD_AND_RUN));
    Some(python.into_iter().chain(tools).chain(needed).collect())
}

/// Translates a requirement of PEP 508. What a spec cannot say is left for the author.
fn directive(requirement: &str, types: &str) -> String {
    let (wanted, marker) = requirement.split_once(';').unwrap_or((requirement, ""));
    let wanted = wanted.trim();
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let (name, versions) =
        wanted.split_at(wanted.find(|it| !is_in_name(it)).unwrap_or(wanted.len()));
    let (has_extras, versions) = versions
        .split_once(']')
        .map_or((false, versions), |it| (true, it.1));
    let name = name.to_lowercase().replace(['_', '.'], "-");
    let prefix = if PROGRAMS.contains(&&*name) {
        ""
    } else {
        "py-"
    };
    let (range, is_exact) = range(versions.trim_matches([' ', '(', ')']));
    let unfinished = format!(
        "# FIXME: Add all that {} asks for.",
        python_string(requirement)
    );
    let Some(when) = condition(marker) else {
        return unfinished;
    };
    let line = format!("depends_on(\"{prefix}{name}{range}\"{when}, type={types})");
    match is_exact && !has_extras {
        true => line,
        false => format!("{unfinished}\n{line}"),
    }
}

/// The `when` argument for a marker that is empty or compares only Python's version.
fn condition(marker: &str) -> Option<String> {
    if marker.trim().is_empty() {
        return Some(String::new());
    }
    let names = ["python_version", "python_full_version"];
    let comparison = names.iter().find_map(|it| marker.trim().strip_prefix(it))?;
    let (range, is_exact) = range(&comparison.replace(['"', '\''], ""));
    is_exact.then(|| format!(", when=\"^python{range}\""))
}

/// Such as `@1.2:1` for `>=1.2,<2`, and whether that says all that the clauses do.
fn range(clauses: &str) -> (String, bool) {
    let (mut lowest, mut highest, mut is_exact) = (Vec::new(), Vec::new(), true);
    for clause in clauses
        .split(',')
        .map(str::trim)
        .filter(|it| !it.is_empty())
    {
        let version = clause.trim_start_matches(['<', '>', '=', '~', '!']);
        let operator = &clause[..clause.len() - version.len()];
        let parts = version.trim().trim_end_matches(".*").split('.');
        let Ok(whole) = parts.map(str::parse).collect::<Result<Vec<u64>, _>>() else {
            is_exact = false;
            continue;
        };
        // To Python 2.0 is 2.0.0, while in a spec it comes before.
        let mut short = whole.clone();
        while short.pop_if(|last| *last == 0).is_some() {}
        match (operator, short.split_last()) {
            (">=", _) => lowest = short,
            ("<=", _) => highest = whole,
            ("<", Some((last, start))) => highest = [start, &[last - 1]].concat(),
            ("==", _) => (lowest, highest) = (whole.clone(), whole),
            ("~=", _) => (lowest, highest) = (short, whole[..whole.len() - 1].to_vec()),
            (">", _) => (lowest, is_exact) = (short, false),
            _ => is_exact = false,
        }
    }
    let dotted = |parts: Vec<u64>| Vec::from_iter(parts.iter().map(u64::to_string)).join(".");
    let text = match (dotted(lowest), dotted(highest)) {
        (lowest, highest) if lowest != highest => format!("@{lowest}:{highest}"),
        (only, _) if only.is_empty() => only,
        (only, _) => format!("@{only}"),
    };
    (text, is_exact)
}

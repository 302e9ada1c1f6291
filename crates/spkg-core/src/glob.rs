//! The patterns of the shell, with `*`, `?` and `[...]`.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::{Error, Result};

/// The same pattern as a regular expression, which is not anchored.
pub(crate) fn to_regex(glob: &str) -> String {
    let spellings = [
        (r"\[!", "[^"),
        (r"\*", ".*"),
        (r"\?", "."),
        (r"\[", "["),
        (r"\]", "]"),
        (r"\-", "-"),
    ];
    let respell = |pattern: String, (escaped, meant)| pattern.replace(escaped, meant);
    spellings
        .into_iter()
        .fold(regex_lite::escape(glob), respell)
}

/// The files that match, in order. As in the shell, only a dot matches the dot that starts a name.
pub(crate) fn files(glob: &str) -> Result<Vec<PathBuf>> {
    let mut found = vec![PathBuf::from(".")];
    for part in Path::new(glob).iter().filter_map(|it| it.to_str()) {
        if !part.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let pattern = Regex::new(&format!("^{}$", to_regex(part)))
            .map_err(|_| Error::usage(format!("`{glob}` is not a valid glob")))?;
        let fits = |name: &str| {
            pattern.is_match(name) && (part.starts_with('.') || !name.starts_with('.'))
        };
        let entries = found
            .iter()
            .flat_map(|it| it.read_dir())
            .flatten()
            .flatten();
        found = entries
            .filter(|it| it.file_name().to_str().is_some_and(fits))
            .map(|it| it.path())
            .collect();
    }
    found.retain(|it| it.is_file());
    found.sort_unstable();
    Ok(found)
}

//! Paths as they appear in search-path variables: text, never looked up on disk.

/// Removes `.`, `..` and repeated or trailing slashes from a path, without following links.
pub fn normalize_path(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            ".." if absolute => {}
            _ => parts.push(part),
        }
    }
    match (absolute, parts.is_empty()) {
        (true, _) => format!("/{}", parts.join("/")),
        (false, true) => ".".to_owned(),
        (false, false) => parts.join("/"),
    }
}

/// Whether `path` is `/`, `/usr` or `/usr/local`, or the program, header or library folder of one.
///
/// Such folders hold unrelated software, so putting them first in a search path hides packages.
pub fn is_system_path(path: &str) -> bool {
    if !path.starts_with('/') {
        return false;
    }
    let path = normalize_path(path);
    ["/usr/local", "/usr", ""].iter().any(|root| {
        path.strip_prefix(root).is_some_and(|rest| {
            matches!(
                rest,
                "" | "/" | "/bin" | "/bin64" | "/include" | "/lib" | "/lib64"
            )
        })
    })
}

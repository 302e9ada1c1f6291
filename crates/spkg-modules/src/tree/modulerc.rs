//! The `.modulerc` files that hide modules. A site's own lines in them are kept.

use std::collections::BTreeMap;

use crate::Kind;
use crate::quoting::{lua_string, tcl_word};

const TCL_HEADER: &str = "#%Module4.7";
/// Lets Lmod, which has only `hide-version`, read a Tcl tree.
const TCL_FALLBACK: &str = r#"if {[info commands module-hide] eq ""} { proc module-hide {args} { hide-version [lindex $args end] } }"#;

pub(crate) fn file_name(kind: Kind) -> &'static str {
    if kind == Kind::Lmod {
        ".modulerc.lua"
    } else {
        ".modulerc"
    }
}

fn hiding(kind: Kind, name: &str) -> String {
    match kind {
        Kind::Lmod => format!("hide_version({})", lua_string(name)),
        Kind::Tcl => format!("module-hide --soft --hidden-loaded {}", tcl_word(name)),
    }
}

/// `old` with each of the names hidden or not, or `None` if nothing is left to say.
pub(crate) fn updated(
    kind: Kind,
    old: Option<&str>,
    hidden: &BTreeMap<&str, bool>,
) -> Option<String> {
    let original: Vec<String> = old.unwrap_or_default().lines().map(str::to_owned).collect();
    let mut lines = original.clone();
    for (name, hide) in hidden {
        let line = hiding(kind, name);
        if !hide {
            lines.retain(|own| *own != line);
        } else if !lines.contains(&line) {
            if kind == Kind::Tcl && !lines.iter().any(|own| own == TCL_FALLBACK) {
                lines.extend(lines.is_empty().then(|| TCL_HEADER.to_owned()));
                lines.insert(1, TCL_FALLBACK.to_owned());
            }
            lines.push(line);
        }
    }
    if lines == original {
        return old.map(str::to_owned);
    }
    let says_something = lines
        .iter()
        .any(|line| line != TCL_HEADER && line != TCL_FALLBACK);
    says_something.then(|| lines.join("\n") + "\n")
}

//! Text and statements in Lua and Tcl. Whatever the text, it stays text.

use std::fmt::Write;
use std::path::Path;

use spkg_shell::{Change, Op};

use crate::Kind;
use crate::hierarchy::{Place, Step, folder_name, subsets};

/// A Lua string literal.
pub(crate) fn lua_string(text: &str) -> String {
    quoted(text, "\"\\", |literal, code| write!(literal, "\\{code:03}"))
}

/// A Tcl word, in braces where they suffice.
pub(crate) fn tcl_string(text: &str) -> String {
    if !text.contains(|c: char| "{}\\".contains(c) || c.is_ascii_control()) {
        return format!("{{{text}}}");
    }
    // Braces are escaped too, since the word may stand inside a `proc`.
    quoted(text, "\"\\$[]{}", |literal, code| {
        write!(literal, "\\{code:03o}")
    })
}

/// A Tcl word, bare where that is safe.
pub(crate) fn tcl_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_+./@=,-".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        tcl_string(text)
    }
}

fn quoted(text: &str, special: &str, control: fn(&mut String, u32) -> std::fmt::Result) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '\n' => literal.push_str("\\n"),
            _ if character.is_ascii_control() => drop(control(&mut literal, character.into())),
            _ if special.contains(character) => literal.extend(['\\', character]),
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// Text that cannot end a comment, nor in Tcl carry it on to the next line.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .trim_end_matches('\\')
        .to_owned()
}

/// The statement for a change, if module files can express it.
pub(crate) fn statement(kind: Kind, change: &Change) -> Option<String> {
    let Change {
        op,
        name,
        value,
        separator,
    } = change;
    let verb = match op {
        Op::Set | Op::Unset => "",
        Op::PrependPath => "prepend",
        Op::AppendPath | Op::AppendFlags => "append",
        Op::RemovePath | Op::RemoveFirstPath | Op::RemoveLastPath | Op::RemoveFlags => "remove",
        Op::DeprioritizeSystemPaths | Op::PruneDuplicatePaths => return None,
    };
    let quote = if kind == Kind::Lmod {
        lua_string
    } else {
        tcl_string
    };
    let (value, separator) = (quote(value), quote(separator));
    Some(match (kind, op) {
        (Kind::Lmod, Op::Set) => format!("setenv(\"{name}\", {value})"),
        (Kind::Lmod, Op::Unset) => format!("unsetenv(\"{name}\")"),
        (Kind::Lmod, _) => format!("{verb}_path(\"{name}\", {value}, {separator})"),
        (Kind::Tcl, Op::Set) => format!("setenv {name} {value}"),
        (Kind::Tcl, Op::Unset) => format!("unsetenv {name}"),
        (Kind::Tcl, _) => format!("{verb}-path -d {separator} {name} {value}"),
    })
}

/// A level's name as Lua and Lmod's families allow it: `fftw-api` becomes `fftw_api`.
pub(crate) fn identifier(token: &str) -> String {
    token.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// What a module of the hierarchy does to MODULEPATH.
pub(crate) struct Unlocking {
    pub(crate) families: Vec<String>,
    pub(crate) paths: Vec<String>,
    /// The levels that another module may have filled.
    pub(crate) missing: Vec<String>,
    /// A Lua condition, and the arguments of `pathJoin` for the path that it unlocks.
    pub(crate) conditional: Vec<(String, String)>,
    /// Whether other providers must be told of this one. They never ask for a compiler.
    pub(crate) announces: bool,
}

impl Unlocking {
    pub(crate) fn of(place: &Place, hierarchy: &[String], base: &Path) -> Self {
        let base = base.to_string_lossy();
        let base = base.trim_end_matches('/');
        let announces = place.provides_a_virtual();
        let missing = place.missing(hierarchy);
        let mut conditional = Vec::new();
        for loaded in subsets(&missing).into_iter().filter(|_| announces) {
            let loaded: Vec<&String> = loaded.into_iter().copied().collect();
            let tests: Vec<_> = loaded
                .iter()
                .map(|token| identifier(token) + "_name")
                .collect();
            for path in place.unlocks(hierarchy, &loaded) {
                let arguments = path.iter().map(|step| match step {
                    Step::Folder(folder) => lua_string(folder),
                    Step::Loaded(token) => format!("{0}_name, {0}_version", identifier(token)),
                });
                let arguments: Vec<_> = [lua_string(base)].into_iter().chain(arguments).collect();
                conditional.push((tests.join(" and "), arguments.join(", ")));
            }
        }
        let joined = |path: Vec<Step>| {
            let folders = path
                .iter()
                .map(|(Step::Folder(part) | Step::Loaded(part))| part.as_str());
            [base]
                .into_iter()
                .chain(folders)
                .collect::<Vec<_>>()
                .join("/")
        };
        Self {
            families: place
                .families()
                .map(|level| identifier(&level.token))
                .collect(),
            paths: place
                .unlocks(hierarchy, &[])
                .into_iter()
                .map(joined)
                .collect(),
            missing: missing.into_iter().map(|token| identifier(token)).collect(),
            conditional,
            announces,
        }
    }

    /// The Lua for a provider with this name and `version-hash`.
    pub(crate) fn statements(&self, name: &str, version: &str) -> Vec<String> {
        let variable = |level: &str, part: &str| {
            format!("\"LMOD_{}_{}\"", level.to_uppercase(), part.to_uppercase())
        };
        let prepend = |path: &str| format!("prepend_path(\"MODULEPATH\", {path})");
        let mut lines: Vec<_> = self
            .families
            .iter()
            .map(|name| format!("family(\"{name}\")"))
            .collect();
        lines.extend(self.paths.iter().map(|path| prepend(&lua_string(path))));
        if !self.announces {
            return lines;
        }
        for (level, part) in self
            .missing
            .iter()
            .flat_map(|level| [(level, "name"), (level, "version")])
        {
            lines.push(format!(
                "local {level}_{part} = os.getenv({})",
                variable(level, part)
            ));
        }
        for (condition, arguments) in &self.conditional {
            let path = format!("  local t = pathJoin({arguments})");
            lines.extend([
                format!("if {condition} then"),
                path,
                format!("  {}", prepend("t")),
                "end".into(),
            ]);
        }
        for level in &self.families {
            for (part, value) in [("name", name.to_owned()), ("version", folder_name(version))] {
                lines.push(format!(
                    "setenv({}, {})",
                    variable(level, part),
                    lua_string(&value)
                ));
            }
        }
        lines
    }
}

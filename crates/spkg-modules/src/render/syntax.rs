//! Text and statements in Lua and Tcl. Whatever the text, it stays text.

use std::path::Path;

use spkg_shell::{Change, Op, Shell};

use crate::Kind;
use crate::hierarchy::{Place, Step, folder_name, subsets};
use crate::quoting::{lua_string, tcl_string};

/// Text that cannot end a comment, nor in Tcl carry it on to the next line.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .trim_end_matches('\\')
        .to_owned()
}

/// Whether the module systems can pass `text` on. They do not quote a line end for the shell,
/// which would run what follows it, and Lmod cannot read a tab in Tcl.
pub(crate) fn is_passable(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_control())
}

/// Lmod reads Tcl by pasting its messages between `[===[` and `]===]`. This puts `filler` where
/// `text` would end such a string.
pub(crate) fn for_long_string(text: &str, filler: &str) -> String {
    text.replace("]===", &format!("]{filler}==="))
}

/// Sets a variable to a value that is not passable, by commands that we quote for the shell
/// ourselves. Other shells cannot evaluate a line end at all, and get spaces.
fn set_in_shell(kind: Kind, change: &Change) -> Option<String> {
    let mut text = String::new();
    for (family, shell) in [("sh", Shell::Sh), ("fish", Shell::Fish)] {
        let set = for_long_string(&shell.export(&change.name, &change.value).ok()?, "''");
        let unset = shell.unset(&change.name).ok()?;
        let (set, unset) = (set.trim_end(), unset.trim_end());
        text += &match kind {
            Kind::Lmod => format!(
                "if myShellType() == \"{family}\" then\n  \
                 execute{{cmd={}, modeA={{\"load\"}}}}\n  \
                 execute{{cmd={}, modeA={{\"unload\"}}}}\nelse",
                lua_string(set),
                lua_string(unset),
            ),
            Kind::Tcl => format!(
                "if {{[module-info shelltype] eq {{{family}}}}} {{\n    \
                 if {{[module-info mode load]}} {{ puts stdout {} }}\n    \
                 if {{[module-info mode remove]}} {{ puts stdout {} }}\n}} else",
                tcl_string(set),
                tcl_string(unset),
            ),
        };
    }
    let value = change.value.replace(|c: char| c.is_ascii_control(), " ");
    let plain = statement(kind, &Change::new(Op::Set, &change.name, value))?;
    Some(match kind {
        Kind::Lmod => format!("{text}\n  {plain}\nend"),
        Kind::Tcl => format!("{text} {{\n    {plain}\n}}"),
    })
}

/// The statement for a change, if module files can express it.
pub(crate) fn statement(kind: Kind, change: &Change) -> Option<String> {
    if change.op == Op::Set && !is_passable(&change.value) {
        return set_in_shell(kind, change);
    }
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
    Some(match (kind, op) {
        (Kind::Lmod, Op::Set) => format!("setenv(\"{name}\", {})", lua_string(value)),
        (Kind::Lmod, Op::Unset) => format!("unsetenv(\"{name}\")"),
        (Kind::Lmod, _) => {
            let (value, separator) = (lua_string(value), lua_string(separator));
            format!("{verb}_path(\"{name}\", {value}, {separator})")
        }
        (Kind::Tcl, Op::Set) => format!("setenv {name} {}", tcl_string(value)),
        (Kind::Tcl, Op::Unset) => format!("unsetenv {name}"),
        (Kind::Tcl, _) => tcl_list_statement(verb, change),
    })
}

/// Lmod reads such a statement by pasting its words, as they are, between Lua's double quotes. So
/// where that matters, it gets words of its own.
fn tcl_list_statement(verb: &str, change: &Change) -> String {
    let spelled = |escape: fn(&str) -> String| {
        let [separator, value] = [&change.separator, &change.value].map(|t| tcl_string(&escape(t)));
        format!("{verb}-path -d {separator} {} {value}", change.name)
    };
    let plain = spelled(str::to_owned);
    let for_lmod = spelled(|text| text.replace('\\', "\\092").replace('"', "\\034"));
    if for_lmod == plain {
        return plain;
    }
    let is_lmod = "[info exists ModuleTool] && $ModuleTool eq {Lmod}";
    format!("if {{{is_lmod}}} {{\n    {for_lmod}\n}} else {{\n    {plain}\n}}")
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

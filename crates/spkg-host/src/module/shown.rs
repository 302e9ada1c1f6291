//! Reads what `module show` prints, which is Lua from Lmod and Tcl from Environment Modules.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

/// The commands by which a module says that others must not be loaded.
pub(super) const CONFLICTS: &[&str] = &["conflict"];
/// Those by which it loads others, or says that they must be loaded.
pub(super) const NEEDS: &[&str] = &[
    "always-load",
    "always_load",
    "depends-on",
    "depends_on",
    "load",
    "prereq",
    "prereq-all",
    "try-load",
    "try_load",
];

/// The modules that any of `commands` names, as in `conflict a b`, `module load a` or `load("a")`.
pub(super) fn modules_named<'a>(shown: &'a str, commands: &[&str]) -> Vec<&'a str> {
    let in_line = |line: &'a str| {
        let words = line.split(['(', ')', '{', '}', '"', ',', ' ', '\t']);
        let mut words = words
            .filter(|word| !word.is_empty() && !word.starts_with('-'))
            .skip_while(|word| *word == "module");
        commands.contains(&words.next()?).then_some(words)
    };
    shown.lines().filter_map(in_line).flatten().collect()
}

/// The folder that most of the paths in the output of `module show` lie in; the first of equals.
pub(super) fn likeliest_prefix(module: &str, shown: &str) -> Option<PathBuf> {
    let name = module.rsplit('/').nth(1).unwrap_or(module);
    let name = name.to_uppercase().replace('-', "_");
    let mut votes: IndexMap<&Path, usize> = IndexMap::new();
    for (variable, value) in shown.lines().filter_map(assignment) {
        for prefix in prefixes(&name, variable, value)
            .into_iter()
            .filter(|p| p.is_absolute())
        {
            *votes.entry(prefix).or_default() += 1;
        }
    }
    let (prefix, _) = votes.into_iter().rev().max_by_key(|(_, count)| *count)?;
    Some(prefix.components().collect())
}

/// The variable and value of a line such as `setenv("A","b")` or `prepend-path A b`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (command, rest) = line.trim().split_once(['(', '{', ' ', '\t'])?;
    let sets = [
        "setenv",
        "pushenv",
        "prepend_path",
        "append_path",
        "prepend-path",
        "append-path",
    ];
    if !sets.contains(&command) {
        return None;
    }
    if rest.starts_with('"') {
        let mut quoted = rest.split('"').skip(1).step_by(2);
        return Some((quoted.next()?, quoted.next()?));
    }
    let (variable, value) = rest.trim_start().split_once(char::is_whitespace)?;
    Some((variable, value.trim().trim_matches(['{', '}'])))
}

/// The prefixes that one variable's value points to.
fn prefixes<'a>(name: &str, variable: &str, value: &'a str) -> Vec<&'a Path> {
    const LIBRARIES: &[&str] = &["lib64", "lib"];
    let above = |path: &'a str, endings: &[&str]| {
        let path = Path::new(path);
        let ending = endings.iter().find(|ending| path.ends_with(ending));
        let levels = ending.map_or(0, |ending| ending.split('/').count());
        path.ancestors().nth(levels).unwrap_or(path)
    };
    let endings: &[&str] = match variable {
        "PATH" => &["bin"],
        "LD_LIBRARY_PATH" | "CRAY_LD_LIBRARY_PATH" => LIBRARIES,
        "MANPATH" => &["share/man", "man"],
        _ if matches!(variable.strip_prefix(name), Some("_DIR" | "_ROOT")) => &[],
        _ => {
            let folder = |word: &'a str| {
                let rpath = word
                    .split_once("-rpath")
                    .map(|(_, rest)| rest.trim_start_matches([',', '=']));
                word.strip_prefix("-L").or(rpath)
            };
            return value
                .split(' ')
                .filter_map(folder)
                .map(|path| above(path, LIBRARIES))
                .collect();
        }
    };
    value.split(':').map(|path| above(path, endings)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_modules_are_found_in_both_languages() {
        let shown = "conflict\ta b/1\nconflict(\"c\",\"d\")\nmodule\t\tload e\n\
                     depends_on(\"f/2\")\nmodule-whatis {load g}";
        assert_eq!(modules_named(shown, CONFLICTS), ["a", "b/1", "c", "d"]);
        assert_eq!(modules_named(shown, NEEDS), ["e", "f/2"]);
    }

    #[test]
    fn the_prefix_is_what_most_paths_lie_in() {
        let lua = r#"
            whatis("PATH /wrong/bin")
            prepend_path("PATH","/opt/tools/bin")
            prepend_path{"LD_LIBRARY_PATH","/opt/my lib/lib64/",priority=1}
            setenv("MY_LIB_ROOT","/opt/my lib")"#;
        assert_eq!(
            likeliest_prefix("my-lib/1", lua),
            Some("/opt/my lib".into())
        );
        let tcl = "prepend-path\tMANPATH /a/share/man\nsetenv  LIBS {-L/b/lib -lb}";
        assert_eq!(likeliest_prefix("x", tcl), Some("/a".into()));
        assert_eq!(likeliest_prefix("x", "conflict x"), None);
    }
}

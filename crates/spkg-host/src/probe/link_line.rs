//! Reads the linker's command line out of a compiler's verbose output.

use std::path::{Component, Path, PathBuf};

const SYSTEM_PREFIXES: [&str; 3] = ["/", "/usr", "/usr/local"];

/// The argument of the last `-dynamic-linker`.
pub(super) fn dynamic_linker(output: &str) -> Option<PathBuf> {
    let line = output
        .lines()
        .rfind(|line| line.contains("-dynamic-linker"))?;
    let words = shlex::split(line)?;
    let mut backwards = words.iter().enumerate().rev();
    backwards.find_map(|(at, word)| {
        match word
            .trim_start_matches('-')
            .strip_prefix("dynamic-linker")?
        {
            "" => words.get(at + 1).map(PathBuf::from),
            rest => rest.strip_prefix('=').map(PathBuf::from),
        }
    })
}

/// The existing `-L` folders that are not the system's, in order and without repeats.
pub(super) fn link_dirs(output: &str) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for words in output
        .lines()
        .filter_map(shlex::split)
        .filter(|words| runs_linker(words))
    {
        for pair in words.windows(2) {
            let separate = ["-L", "-Y"]
                .contains(&pair[0].as_str())
                .then_some(pair[1].as_str());
            let dir = separate
                .or_else(|| pair[1].strip_prefix("-L"))
                .map(without_dots);
            dirs.extend(dir.filter(|dir| dir.is_absolute() && !dirs.contains(dir)));
        }
    }
    dirs.retain(|dir| dir.is_dir() && !is_system_dir(dir));
    dirs
}

/// `ld`, `ld.lld`, `x86_64-linux-gnu-ld`, `collect2` and the like.
fn runs_linker(words: &[String]) -> bool {
    let program = words
        .first()
        .filter(|first| !first.contains('='))
        .and_then(|first| first.rsplit('/').next());
    program.is_some_and(|name| name.starts_with("ld") || name.contains("-ld") || name == "collect2")
}

fn without_dots(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

fn is_system_dir(dir: &Path) -> bool {
    SYSTEM_PREFIXES.iter().map(Path::new).any(|prefix| {
        dir == prefix
            || ["lib", "lib64"]
                .iter()
                .any(|lib| dir.starts_with(prefix.join(lib)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_quoted_and_joined_arguments() {
        let own = tempfile::tempdir().unwrap();
        let dir = own.path().display();
        let output = format!(
            "COLLECT_GCC_OPTIONS='-v' '-L/etc'\n \"/usr/bin/ld.lld\" --dynamic-linker=/lib/ld.so \
             -L/usr/lib/../lib -L {dir}/x/.. \"-L{dir}\" -L/no/such/folder\n"
        );
        assert_eq!(dynamic_linker(&output), Some("/lib/ld.so".into()));
        assert_eq!(link_dirs(&output), [own.path()]);
    }
}

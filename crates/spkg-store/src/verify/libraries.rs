//! Whether the programs and libraries of a prefix find what they need through their own RPATHs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use spkg_elf::Elf;

use crate::Result;
use crate::files::walk;
use crate::prefix::METADATA;

/// Libraries that come from the system by design: the C library, compilers' runtimes and drivers.
/// Each stands for `lib<name>.so.*`.
const SYSTEM_LIBRARIES: &str = "SegFault anl asan atomic c cc1 cuda dl gcc_s gfortran gomp itm \
    lsan m memusage mvec nsl nss_compat nss_db nss_dns nss_files nss_hesiod pcprofile pthread \
    quadmath resolv rt selinux ssp stdc++ thread_db tsan ubsan udev ur_loader util";
const LOADERS: [&str; 4] = [
    "ld-linux*.so.*",
    "ld-musl-*.so.*",
    "ld64.so.*",
    "linux-vdso.so.*",
];

/// What is wrong with the linking of one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    /// Relative to the prefix.
    pub file: PathBuf,
    /// The libraries that no RPATH leads to.
    pub libraries: Vec<String>,
    /// RPATHs that depend on the current folder.
    pub relative_rpaths: Vec<String>,
}

/// Checks every ELF file of `prefix`. `allowed` are further libraries that the system may supply,
/// as patterns with `*` and `?`.
pub fn check_libraries(prefix: &Path, allowed: &[String]) -> Result<Vec<Unresolved>> {
    let mut found = Vec::new();
    walk(prefix, &mut |path, metadata| {
        let file = path.strip_prefix(prefix).unwrap_or(path);
        if metadata.is_file() && !file.starts_with(METADATA) {
            let elf = Elf::read(path)?.filter(|elf| !elf.needed.is_empty());
            found.extend(elf.and_then(|elf| check(&elf, path, file, allowed)));
        }
        Ok(())
    })?;
    found.sort();
    Ok(found)
}

fn check(elf: &Elf, path: &Path, file: &Path, allowed: &[String]) -> Option<Unresolved> {
    let text = |text: &OsStr| text.to_string_lossy().into_owned();
    let origin = path.parent()?.to_string_lossy();
    let search = text(elf.search_path().unwrap_or_default());
    let folders = search.split(':').filter(|folder| !folder.is_empty());
    let (folders, relative_rpaths): (Vec<_>, Vec<_>) = folders
        .map(|folder| {
            folder
                .replace("${ORIGIN}", &origin)
                .replace("$ORIGIN", &origin)
        })
        .partition(|folder| folder.starts_with('/'));
    let fits = |candidate: &Path| {
        let library = Elf::read(candidate).ok().flatten();
        library.is_some_and(|library| library.is_shared && library.machine == elf.machine)
    };
    let resolves = |name: &String| match name.contains('/') {
        true => name.starts_with('/') && fits(Path::new(name)),
        false => {
            is_from_system(name)
                || allowed
                    .iter()
                    .any(|pattern| matches(pattern.as_bytes(), name.as_bytes()))
                || folders
                    .iter()
                    .any(|folder| fits(&Path::new(folder).join(name)))
        }
    };
    let libraries: Vec<_> = elf
        .needed
        .iter()
        .map(|name| text(name))
        .filter(|name| !resolves(name))
        .collect();
    let is_wrong = !libraries.is_empty() || !relative_rpaths.is_empty();
    is_wrong.then(|| Unresolved {
        file: file.to_owned(),
        libraries,
        relative_rpaths,
    })
}

fn is_from_system(name: &str) -> bool {
    let stem = name
        .strip_prefix("lib")
        .and_then(|rest| rest.split_once(".so."));
    stem.is_some_and(|(stem, _)| SYSTEM_LIBRARIES.split(' ').any(|known| known == stem))
        || LOADERS
            .iter()
            .any(|pattern| matches(pattern.as_bytes(), name.as_bytes()))
}

fn matches(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| matches(rest, &name[skip..])),
        ([wanted, rest @ ..], [first, others @ ..]) => {
            (*wanted == b'?' || wanted == first) && matches(rest, others)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}

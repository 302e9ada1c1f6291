//! Which C library a dynamic linker belongs to.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use spkg_spec::{Name, Version};

/// A C library that is already on the machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Libc {
    /// `glibc` or `musl`.
    pub name: Name,
    pub version: Version,
    pub prefix: PathBuf,
}

impl Libc {
    /// The C library that a dynamic linker belongs to.
    pub fn of(dynamic_linker: &Path) -> Option<Self> {
        of_dynamic_linker(dynamic_linker)
    }
}

pub(super) fn of_dynamic_linker(dynamic_linker: &Path) -> Option<Libc> {
    let real = dynamic_linker.canonicalize().ok()?;
    // Debian has one more level: `lib/x86_64-linux-gnu`.
    let mut folders = real.ancestors().skip(1).take(2);
    let prefix = folders
        .find(|dir| dir.ends_with("lib") || dir.ends_with("lib64"))?
        .parent()?;
    let banner = printed_by(dynamic_linker, "--version")?;
    if banner.starts_with("musl libc") {
        return libc(
            "musl",
            banner
                .lines()
                .find_map(|line| line.strip_prefix("Version "))?,
            prefix,
        );
    }
    if is_glibc(&banner) {
        let version = banner.split_once("version ")?.1.split_whitespace().next()?;
        return libc("glibc", version.trim_end_matches(['.', ',']), prefix);
    }
    // Before 2.33 the dynamic linker has no `--version`, but the `ldd` beside it has.
    let is_split = prefix == Path::new("/") && !Path::new("/bin/ldd").exists();
    let prefix = if is_split { Path::new("/usr") } else { prefix };
    let banner =
        printed_by(&prefix.join("bin/ldd"), "--version").filter(|banner| is_glibc(banner))?;
    libc("glibc", banner.lines().next()?.rsplit_once(") ")?.1, prefix)
}

/// The real paths of the folders that glibc 2.33 and later say they search.
pub(super) fn search_dirs(dynamic_linker: &Path) -> Vec<PathBuf> {
    let help = printed_by(dynamic_linker, "--help").unwrap_or_default();
    let listed = help
        .lines()
        .filter_map(|line| line.trim().strip_suffix(" (system search path)"));
    listed
        .filter_map(|dir| Path::new(dir).canonicalize().ok())
        .collect()
}

/// The dynamic linker that is mapped into this process.
pub(super) fn own_dynamic_linker() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let mut files = maps
        .lines()
        .filter_map(|line| line.find('/').map(|at| &line[at..]));
    let is_linker = |name: &str| name.starts_with("ld-") || name.starts_with("ld64.so");
    files
        .find(|file| file.rsplit('/').next().is_some_and(is_linker))
        .map(PathBuf::from)
}

fn libc(name: &str, version: &str, prefix: &Path) -> Option<Libc> {
    Some(Libc {
        name: name.into(),
        version: version.parse().ok()?,
        prefix: prefix.to_owned(),
    })
}

/// Distributions change the product name in the banner, but not the copyright holder.
fn is_glibc(banner: &str) -> bool {
    banner.contains("Free Software Foundation")
}

fn printed_by(program: &Path, option: &str) -> Option<String> {
    let output = Command::new(program)
        .arg(option)
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

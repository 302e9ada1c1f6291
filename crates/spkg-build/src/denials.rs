//! Works out what the sandbox denied a build. The kernel tells only its audit log, which users
//! cannot read, so the paths that programs complain of are compared with the rules.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use spkg_spec::Hinted;

/// Later complaints are mostly consequences of the first.
const MOST_PATHS: usize = 8;
/// In lower case. The second is the answer to a link or a rename across the rules.
const COMPLAINTS: [&str; 2] = ["permission denied", "invalid cross-device link"];
const NETWORK_WORDS: [&str; 6] = ["connect", "socket", "urlopen", "dial tcp", "bind", "://"];

/// What a failed build tried or needed, and was not allowed.
#[derive(Debug, Default)]
pub struct Denials {
    /// Paths that it could neither read nor write.
    hidden: BTreeSet<PathBuf>,
    /// Paths that it could only read.
    read_only: BTreeSet<PathBuf>,
    tcp: bool,
}

/// The rules, with every link resolved as the kernel does.
pub(crate) struct Allowed {
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    network: bool,
}

impl Allowed {
    pub(crate) fn new(readable: &[PathBuf], writable: &[PathBuf], network: bool) -> Self {
        let real = |paths: &[PathBuf]| paths.iter().flat_map(|it| it.canonicalize()).collect();
        Self {
            readable: real(readable),
            writable: real(writable),
            network,
        }
    }

    pub(crate) fn denials(&self, message: &str, log: &Path, needed: &[PathBuf]) -> Denials {
        let mut denials = Denials::default();
        self.examine(message, &mut denials);
        let logged = fs_err::File::open(log).into_iter();
        for line in logged.flat_map(|log| BufReader::new(log).split(b'\n').map_while(Result::ok)) {
            self.examine(&String::from_utf8_lossy(&line), &mut denials);
        }
        // A site may have allowed just those parts of a folder such as `/usr` that it wants read.
        let is_allowed = |path: &PathBuf| {
            let mut rules = self.readable.iter();
            rules.any(|rule| path.starts_with(rule) || rule.starts_with(path))
        };
        let needed = needed.iter().flat_map(|path| path.canonicalize());
        denials.hidden.extend(needed.filter(|it| !is_allowed(it)));
        denials
    }

    fn examine(&self, line: &str, denials: &mut Denials) {
        let lowered = line.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| lowered.contains(word));
        let is_complaint = has_any(&COMPLAINTS);
        // Python names no path for a socket, and curl does not pass on the reason.
        let is_bare = line.trim_end().ends_with("[Errno 13] Permission denied");
        denials.tcp |= !self.network
            && (is_bare
                || is_complaint && has_any(&NETWORK_WORDS)
                || has_any(&["failed to connect"]));
        if !is_complaint {
            return;
        }
        for path in objects_of(line).filter_map(resolved) {
            let is_within = |rules: &[PathBuf]| rules.iter().any(|rule| path.starts_with(rule));
            if denials.hidden.len() + denials.read_only.len() >= MOST_PATHS {
                return;
            } else if !is_within(&self.readable) {
                denials.hidden.insert(path);
            } else if !is_within(&self.writable) {
                denials.read_only.insert(path);
            }
        }
    }
}

/// The absolute paths in a message, but for a first one that only says which program is speaking.
fn objects_of(line: &str) -> impl Iterator<Item = &Path> {
    let words = line.split(|letter: char| letter.is_whitespace() || "'\"`‘’():,".contains(letter));
    let is_path = |word: &&str| word.starts_with('/') && !word.starts_with("//");
    let paths: Vec<_> = words.filter(is_path).map(Path::new).collect();
    let has_speaker = line.starts_with('/') && line.split(": ").count() > 2;
    paths.into_iter().skip(usize::from(has_speaker))
}

/// A path without links. It need not exist, since the build may have tried to create it.
fn resolved(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|start| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.join(rest).components().collect())
    })
}

impl fmt::Display for Denials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for path in &self.hidden {
            write!(f, "\n  it may not read or write {}", path.display())?;
        }
        for path in &self.read_only {
            write!(f, "\n  it may not write {}", path.display())?;
        }
        if self.tcp {
            f.write_str("\n  it may not open a TCP connection")?;
        }
        Ok(())
    }
}

impl Hinted for Denials {
    fn hints(&self) -> Vec<String> {
        let mut hints = Vec::new();
        if !self.hidden.is_empty() || !self.read_only.is_empty() {
            hints.push(
                "list what the build should use in `config:sandbox:allow_read` or `allow_write`",
            );
        }
        if self.tcp {
            hints
                .push("fetch what it needs as a `resource`, or set `config:sandbox:allow_network`");
        }
        if hints.is_empty() {
            hints.push(
                "to see whether the sandbox is the cause, try `-c config:sandbox:enable:false`",
            );
        }
        hints.into_iter().map(str::to_owned).collect()
    }
}

//! Stacks scopes, each above those that it includes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_host::secrets::Address;

use crate::paths::is_remote;
use crate::yaml::{self, Merge};
use crate::{GitSource, Node, Paths, Remote, Result, Scope, Section, Sourced, holds, limits};

/// Scopes from the lowest precedence to the highest.
#[derive(Clone, Default)]
pub(crate) struct Stack {
    pub(crate) scopes: Vec<Arc<Scope>>,
    /// The lockfiles named by `include`, which are for environments to read.
    pub(crate) lockfiles: Vec<Sourced<PathBuf>>,
}

impl Stack {
    /// Puts a scope on top, with what it includes just below it, the first include highest.
    pub(crate) fn push(&mut self, scope: Scope, paths: &Paths) -> Result<()> {
        self.push_within(scope, paths, &mut Vec::new())
    }

    /// `chain` holds the scopes that led to this one.
    fn push_within(&mut self, scope: Scope, paths: &Paths, chain: &mut Vec<PathBuf>) -> Result<()> {
        if let Some(includes) = scope.section(Section::Include, paths)? {
            if includes.merge == Merge::Override {
                self.scopes.retain(|lower| !lower.included);
            }
            chain.extend(scope.path().map(real_path));
            for entry in includes.node.items().iter().rev() {
                for included in self.expand(entry, &scope, paths)?.into_iter().rev() {
                    self.check_room(entry, &included, chain)?;
                    self.push_within(included, paths, chain)?;
                }
            }
            chain.pop();
        }
        self.scopes.push(Arc::new(scope));
        Ok(())
    }

    fn check_room(&self, entry: &Node, scope: &Scope, chain: &[PathBuf]) -> Result<()> {
        let path = scope.path().map(real_path).unwrap_or_default();
        let message = if let Some(start) = chain.iter().position(|above| *above == path) {
            let cycle = chain[start..].iter().chain([&path]);
            let names: Vec<_> = cycle.map(|path| path.display().to_string()).collect();
            format!("the includes form a cycle: {}", names.join(" -> "))
        } else if chain.len() > limits::INCLUDE_DEPTH {
            format!(
                "includes are nested more than {} deep",
                limits::INCLUDE_DEPTH
            )
        } else if self.scopes.len() > limits::SCOPES {
            format!("includes add up to more than {} scopes", limits::SCOPES)
        } else {
            return Ok(());
        };
        Err(entry.origin.remark(message).into())
    }

    /// The scopes that one entry of `include` stands for.
    fn expand(&mut self, entry: &Node, parent: &Scope, paths: &Paths) -> Result<Vec<Scope>> {
        if let Some(condition) = entry.get("when")
            && !holds(condition, &paths.context)?
        {
            return Ok(Vec::new());
        }
        let (targets, remote) = locate(entry, paths)?;
        let mut scopes = Vec::new();
        for (written, path) in &targets {
            let is_folder = path.is_dir() || (!path.exists() && path.extension().is_none());
            match (path.exists(), entry.get_bool("optional")) {
                // A folder that is not there yet can still be written to.
                (false, Some(true)) if !is_folder => continue,
                (true, _) | (_, Some(true)) => {}
                _ => return Err(missing(entry, written, path, paths)),
            }
            if path.file_name().is_some_and(|name| name == "spack.lock") {
                self.lockfiles.insert(0, Sourced::new(path.clone(), entry));
                continue;
            }
            let name = match entry.get_str("name") {
                // A Spack tree calls `~/.spack` this, but here it is the name of spkg's own scope.
                Some("user") if !paths.context.is_spack => "spack-user".to_owned(),
                Some(name) if targets.len() == 1 => name.to_owned(),
                name => format!("{}:{written}", name.unwrap_or(&parent.name)),
            };
            let mut scope = if is_folder {
                Scope::folder(name, path.clone())
            } else {
                Scope::file(name, path.clone(), yaml::read(path)?)?
            };
            scope.included = true;
            scope.writable = !remote;
            scope.prefer_modify = parent.writable && entry.get_bool("prefer_modify") == Some(true);
            scopes.push(scope);
        }
        Ok(scopes)
    }
}

/// Each path of an entry, as written and on this machine, and whether they are fetched copies.
fn locate(entry: &Node, paths: &Paths) -> Result<(Vec<(String, PathBuf)>, bool)> {
    let invalid = |message: &str| entry.origin.remark(message);
    let fetch = |remote| {
        let fetched = paths.context.outside.fetch(&remote);
        fetched.map_err(|why| invalid(&format!("cannot fetch the include: {why}")))
    };
    if let Some(url) = entry.get("git") {
        let source = GitSource::read(url, entry, paths);
        if source.revision.is_none() || entry.get_items("paths").is_empty() {
            let needs = "a git include needs `paths`, and a `branch`, `tag` or `commit`";
            return Err(invalid(needs).into());
        }
        let clone = fetch(Remote::Git(source))?;
        let inside = |path: String| (path.clone(), paths.resolve_from(&clone, &path));
        return Ok((
            entry.get_strings("paths").into_iter().map(inside).collect(),
            true,
        ));
    }
    let node = entry.get("path").unwrap_or(entry);
    let written = node
        .as_str()
        .ok_or_else(|| invalid("an include needs `path` or `git`"))?;
    let variable = entry.get_str("path_override_env_var");
    if let Some(path) = variable.and_then(|name| paths.context.variable(name)) {
        let resolved = paths.resolve_from(&paths.context.current_dir, path);
        return Ok((vec![(path.to_owned(), resolved)], false));
    }
    let url = paths.url(node);
    let path = match entry.get_str("sha256").map(str::to_owned) {
        Some(sha256) => fetch(Remote::File {
            url: Address::new(url),
            sha256,
        })?,
        None if is_remote(&url) => {
            let remark = invalid("an included URL needs a checksum");
            return Err(remark.hint("write it as `{path: URL, sha256: SUM}`").into());
        }
        None => return Ok((vec![(written.to_owned(), paths.resolve(node))], false)),
    };
    Ok((vec![(written.to_owned(), path)], true))
}

fn missing(entry: &Node, written: &str, path: &Path, paths: &Paths) -> crate::Error {
    let remark = entry
        .origin
        .remark(format!("the included `{}` does not exist", path.display()));
    let hint = match paths.unset_variable(written) {
        Some(name) => format!("set the environment variable `{name}`"),
        None => "create it, or write the entry as `{path: ..., optional: true}`".to_owned(),
    };
    remark.hint(hint).into()
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

//! Making the prefix of a spliced spec from a copy of an installed one.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_elf::Image;
use spkg_fetch::unpack::{Modes, TreeWriter};
use spkg_host::tree::{Walk, is_present};
use spkg_spec::ConcreteSpec;
use spkg_store::Installs;

use super::map::Occurrence;
use super::{Content, Kind, PrefixMap, RelocationError, relocate, strings, with_content};
use crate::build_info::BuildInfo;

type Result<T> = std::result::Result<T, RelocationError>;

/// Copies the installed `source` into `prefix`, and points the copy at the dependencies of `spec`.
/// The files of `source` are only read.
pub fn rewire(
    source: &ConcreteSpec,
    spec: &ConcreteSpec,
    prefix: &Path,
    installs: &Installs,
) -> Result<()> {
    let (old_prefix, map) = local_map(source, spec, prefix, installs)?;
    let mut info = BuildInfo::default();
    let mut tree = TreeWriter::new(prefix, Modes::Exact)?;
    let mut first_names = HashMap::new();
    for entry in Walk::below(&old_prefix) {
        let entry = entry?;
        let (name, found) = (entry.relative_to(&old_prefix), entry.metadata()?);
        let modified = found.modified().ok();
        if found.is_dir() {
            tree.folder(name, found.mode(), None)?;
        } else if found.is_symlink() {
            tree.symlink(name, &fs_err::read_link(&entry.path)?)?;
            info.relocate_links.push(name.to_owned());
        } else if found.is_file() {
            let inode = (found.dev(), found.ino());
            let first = first_names.entry(inode).or_insert_with(|| name.to_owned());
            if first != name {
                tree.hard_link(name, first)?;
                continue;
            }
            with_content(&entry.path, |content| {
                match Kind::of(name, content) {
                    Some(Kind::Binary) => info.relocate_binaries.push(name.to_owned()),
                    Some(Kind::Text) if map.occurs_in_text(content) => {
                        info.relocate_textfiles.push(name.to_owned());
                    }
                    _ => {}
                }
                // Relocation writes to it.
                tree.file(name, found.mode() | 0o600, modified, &mut &*content)
            })??;
        }
    }
    tree.finish()?;
    relocate(prefix, &info, &map).map_err(|error| match error {
        RelocationError::NoRoom { file, new, .. } => RelocationError::TooLong { file, new },
        other => other,
    })
}

/// Why [`rewire`] would fail, or would leave a path that leads nowhere. It writes nothing.
pub fn obstacle_to_rewiring(
    source: &ConcreteSpec,
    spec: &ConcreteSpec,
    installs: &Installs,
) -> Result<Option<String>> {
    let (old_prefix, map) = local_map(source, spec, &installs.prefix(spec)?, installs)?;
    for entry in Walk::below(&old_prefix) {
        let entry = entry?;
        let name = entry.relative_to(&old_prefix);
        let obstacle = if entry.kind.is_symlink() {
            lost_path(
                fs_err::read_link(&entry.path)?
                    .as_os_str()
                    .as_bytes()
                    .into(),
                &map,
            )
        } else if entry.kind.is_file() {
            with_content(&entry.path, |content| match Kind::of(name, content)? {
                Kind::Text => lost_path(content, &map),
                Kind::Binary => strings::rewrite(content, &map, Image::parse(&content).as_ref())
                    .err()
                    .map(|shortage| String::from_utf8_lossy(shortage.new))
                    .map(|new| format!("has a path compiled in, with no room for {new}")),
            })?
        } else {
            None
        };
        if let Some(obstacle) = obstacle {
            return Ok(Some(format!("{} {obstacle}", name.display())));
        }
    }
    Ok(None)
}

/// The paths that change when the files of `source` are to serve `spec`, in `prefix`.
/// `old_prefix` tells where a node that is no external was.
pub(crate) fn spliced_paths(
    source: &ConcreteSpec,
    spec: &ConcreteSpec,
    prefix: &Path,
    installs: &Installs,
    old_prefix: impl Fn(&ConcreteSpec) -> Option<PathBuf>,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut pairs = Vec::new();
    for (old, new) in source.replaced_in(spec) {
        let from = match old.is_external() {
            true => Some(installs.prefix(old)?),
            false => old_prefix(old),
        };
        let to = match new == spec {
            true => prefix.to_owned(),
            false => installs.prefix(new)?,
        };
        let Some(from) = from.filter(|from| *from != to) else {
            continue;
        };
        if to.as_os_str().is_empty() {
            return Err(RelocationError::UnknownPrefix(new.label()));
        }
        if spkg_shell::is_system_path(&from.to_string_lossy()) {
            return Err(RelocationError::SystemPrefix(old.label(), from));
        }
        // Another vendor's build of a library may have chosen the other name for its folder.
        for (usual, other) in [("lib", "lib64"), ("lib64", "lib")] {
            if old.name != new.name || old.is_external() != new.is_external() {
                let is_renamed = !to.join(usual).exists() && to.join(other).exists();
                pairs.extend(is_renamed.then(|| (from.join(usual), to.join(other))));
            }
        }
        pairs.push((from, to));
    }
    Ok(pairs)
}

/// The prefix of `source`, and the paths that change.
fn local_map(
    source: &ConcreteSpec,
    spec: &ConcreteSpec,
    prefix: &Path,
    installs: &Installs,
) -> Result<(PathBuf, PrefixMap)> {
    let pairs = spliced_paths(source, spec, prefix, installs, |old| {
        installs.prefix(old).ok()
    })?;
    Ok((installs.prefix(source)?, PrefixMap::new(pairs)?))
}

/// The first file that `text` names in an old prefix, and that the installed new one lacks.
fn lost_path(text: Content, map: &PrefixMap) -> Option<String> {
    let is_there = |parts: [&[u8]; 2]| {
        is_present(Path::new(OsStr::from_bytes(&parts.concat()))).is_ok_and(|present| present)
    };
    map.in_text(text).find_map(|found| {
        let Occurrence { start, old, new } = found;
        let after = &text[start + old.len()..];
        let is_in_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/._+-".contains(byte);
        let rest = &after[..after.iter().take_while(is_in_path).count()];
        let is_lost = is_there([new, b""]) && !is_there([new, rest]) && is_there([old, rest]);
        is_lost.then(|| {
            let rest = String::from_utf8_lossy(rest);
            format!("names {}, which is gone", rest.trim_start_matches('/'))
        })
    })
}

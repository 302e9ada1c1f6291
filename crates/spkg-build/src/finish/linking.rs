//! How installed programs find their libraries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use rustc_hash::FxHashSet;
use spkg_elf::{Elf, Role};
use spkg_store::verify::check_libraries;
use spkg_store::walk;

use super::{for_each_file, while_writable};
use crate::{Error, Result};

/// Drops from a file's run path the folders that do not exist, such as a `lib64` that the package
/// never made, and those that depend on the current folder.
pub(crate) fn prune_run_path(file: &Path) -> Result<()> {
    let is_useful = |folder: &&[u8]| match folder.first() {
        Some(b'$') => true,
        Some(b'/') => Path::new(OsStr::from_bytes(folder))
            .symlink_metadata()
            .is_ok(),
        _ => false,
    };
    let pruned = |role, old: &[u8]| match role {
        Role::SearchPath => {
            Vec::from_iter(old.split(|&byte| byte == b':').filter(is_useful)).join(&b':')
        }
        Role::Interpreter => old.to_vec(),
    };
    match spkg_elf::with_image(file, |image| image.set_paths(pruned))?.flatten() {
        Some(edits) if !edits.is_empty() => {
            while_writable(file, || Ok(spkg_elf::apply(file, &edits)?))
        }
        _ => Ok(()),
    }
}

/// Names each shared library by its absolute path, so that its users need not search for it.
/// `unbound` names the files, links and folders to leave alone.
pub(crate) fn bind_libraries(prefix: &Path, unbound: &[String]) -> Result<()> {
    let is_unbound = |path: &Path| {
        let mut parts = path.strip_prefix(prefix).unwrap_or(path).iter();
        parts.any(|part| unbound.iter().any(|name| part == name.as_str()))
    };
    let mut settled = FxHashSet::default();
    walk(prefix, &mut |path, _| {
        settled.extend(
            path.metadata()
                .ok()
                .filter(|_| is_unbound(path))
                .map(|found| found.ino()),
        );
        Ok(())
    })?;
    for_each_file(prefix, |file, found| {
        let is_library = |elf: Elf| {
            elf.is_shared
                && (elf.soname.is_some() || elf.interpreter.is_none() && !elf.needed.is_empty())
        };
        if !settled.insert(found.ino()) || !Elf::read(file)?.is_some_and(is_library) {
            return Ok(());
        }
        let cannot_bind = |reason: String| Error::Bind {
            file: file.to_owned(),
            reason,
        };
        let mut patchelf = Command::new("patchelf");
        patchelf.arg("--set-soname").args([file, file]);
        let output = while_writable(file, || {
            patchelf
                .output()
                .map_err(|error| cannot_bind(error.to_string()))
        })?;
        if !output.status.success() {
            return Err(cannot_bind(
                String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            ));
        }
        Ok(())
    })
}

/// Fails if a file needs a library that neither its run path nor `allowed` accounts for.
pub(crate) fn check(prefix: &Path, allowed: &[String]) -> Result<()> {
    let mut lines = String::new();
    for unresolved in check_libraries(prefix, allowed)? {
        lines += &format!(
            "\n  {}: {}",
            unresolved.file.display(),
            unresolved.libraries.join(", ")
        );
    }
    if lines.is_empty() {
        Ok(())
    } else {
        Err(Error::UnresolvedLibraries(lines))
    }
}

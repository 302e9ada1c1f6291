//! How installed programs find their libraries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use fs_err as fs;
use fs_err::os::unix::fs::FileExt;
use rustc_hash::FxHashSet;
use spkg_store::elf::Elf;
use spkg_store::verify::check_libraries;
use spkg_store::walk;

use super::{for_each_file, while_writable};
use crate::{Error, Result};

/// Drops from a file's run path the folders that do not exist, such as a `lib64` that the package
/// never made, and those that depend on the current folder.
pub(crate) fn prune_run_path(file: &Path) -> Result<()> {
    let Some(elf) = Elf::read(file)? else {
        return Ok(());
    };
    for text in [elf.rpath, elf.runpath].into_iter().flatten() {
        let old = text.value.as_bytes();
        let is_useful = |folder: &&[u8]| match folder.first() {
            Some(b'$') => true,
            Some(b'/') => Path::new(OsStr::from_bytes(folder))
                .symlink_metadata()
                .is_ok(),
            _ => false,
        };
        let useful: Vec<&[u8]> = old.split(|&byte| byte == b':').filter(is_useful).collect();
        let new = useful.join(&b':');
        if new.len() < old.len() {
            // The rest stays as it is: linkers let a symbol's name share the end of another string.
            let new = [&new[..], b"\0"].concat();
            while_writable(file, || {
                let file = fs::OpenOptions::new().write(true).open(file)?;
                Ok(file.write_all_at(&new, text.offset)?)
            })?;
        }
    }
    Ok(())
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

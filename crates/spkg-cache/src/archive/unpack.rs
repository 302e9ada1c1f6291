//! Unpacking an archive into a prefix.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use spkg_fetch::Observer;
use spkg_fetch::unpack::{Modes, TreeWriter, decompress};
use spkg_yaml::Origin;

use crate::build_info::{BUILD_INFO, BuildInfo};

const SPEC: &str = ".spack/spec.json";

/// Unpacks a verified archive into `prefix`, and returns what it says about its origin.
pub(crate) fn unpack(
    archive: &Path,
    prefix: &Path,
    observer: &dyn Observer,
) -> io::Result<BuildInfo> {
    let old_prefix = find_prefix(archive)?;
    let mut tree = TreeWriter::new(prefix, Modes::Exact)?;
    let below_prefix = |name: &Path| {
        let outside = || {
            io::Error::other(format!(
                "`{}` is outside the archive's prefix",
                name.display()
            ))
        };
        name.strip_prefix(&old_prefix)
            .map(Path::to_owned)
            .map_err(|_| outside())
    };
    let mut info = None;
    for entry in open(archive)?.entries()? {
        if observer.cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        let mut entry = entry?;
        let (kind, mode, modified) = (
            entry.header().entry_type(),
            entry.header().mode()?,
            entry
                .header()
                .mtime()
                .ok()
                .and_then(spkg_fetch::unpack::time_of),
        );
        if kind.is_pax_global_extensions()
            || (kind.is_dir() && old_prefix.starts_with(entry.path()?))
        {
            continue;
        }
        let name = below_prefix(&entry.path()?)?;
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        if kind.is_dir() {
            tree.folder(&name, mode, None)?;
        } else if kind.is_symlink() {
            tree.symlink(&name, &target)?;
        } else if kind.is_hard_link() {
            tree.hard_link(&name, &below_prefix(&target)?)?;
        } else if name == Path::new(BUILD_INFO) {
            let mut text = Vec::new();
            entry.read_to_end(&mut text)?;
            tree.file(&name, mode, modified, &mut &text[..])?;
            let tree = spkg_yaml::parse(&String::from_utf8_lossy(&text), &Origin::new(BUILD_INFO));
            info = Some(
                tree.and_then(|tree| tree.deserialize())
                    .map_err(io::Error::other)?,
            );
        } else if kind.is_file() {
            // Relocation writes to it.
            tree.file(&name, mode | 0o600, modified, &mut entry)?;
        }
    }
    tree.finish()?;
    info.ok_or_else(not_a_package)
}

fn open(archive: &Path) -> io::Result<tar::Archive<impl Read>> {
    let content = decompress(BufReader::with_capacity(
        1 << 16,
        fs_err::File::open(archive)?,
    ))?;
    Ok(tar::Archive::new(BufReader::with_capacity(
        1 << 16,
        content,
    )))
}

/// The prefix is the folder above `.spack`, which sorts near the start of the archive.
fn find_prefix(archive: &Path) -> io::Result<PathBuf> {
    for entry in open(archive)?.entries()? {
        let name = entry?.path()?.into_owned();
        if let Some(prefix) = name
            .ancestors()
            .nth(2)
            .filter(|_| name.ends_with(SPEC) || name.ends_with(BUILD_INFO))
        {
            return Ok(prefix.to_owned());
        }
    }
    Err(not_a_package())
}

fn not_a_package() -> io::Error {
    io::Error::other(format!(
        "it has no `{BUILD_INFO}`, so it is not the archive of a prefix"
    ))
}

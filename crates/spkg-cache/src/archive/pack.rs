//! Packing a prefix, noting which files will need relocation.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::tree::{Entry, Walk};
use tar::{EntryType, Header};

use crate::build_info::{BUILD_INFO, BuildInfo};
use crate::relocate::{Kind, PrefixMap, with_content};

/// A file of this size is read piece by piece, since its mapped pages would count as our memory.
const STREAMED_FROM: usize = 4 << 20;

/// Writes the uncompressed archive of `prefix`. `info` comes without its lists of files.
pub(crate) fn pack(prefix: &Path, info: BuildInfo, output: &mut dyn Write) -> io::Result<()> {
    let paths = info
        .hash_to_prefix
        .values()
        .chain(&info.sbang_install_path)
        .chain([&info.buildpath]);
    let mut packer = Packer {
        prefix,
        known_paths: PrefixMap::new(paths.map(|path| (path.clone(), path.clone())))?,
        first_names: HashMap::new(),
        archive: tar::Builder::new(output),
        info,
    };
    let parents: Vec<_> = prefix
        .ancestors()
        .skip(1)
        .filter(|parent| parent.file_name().is_some())
        .collect();
    for parent in parents.into_iter().rev() {
        packer.archive.append_data(
            &mut header(EntryType::Directory, 0o755, 0),
            member_name(parent),
            io::empty(),
        )?;
    }
    // Files come before folders, so a reader soon meets the spec that tells it the prefix.
    for entry in Walk::of(prefix) {
        packer.add(&entry?)?;
    }
    packer.finish()
}

struct Packer<'a> {
    prefix: &'a Path,
    known_paths: PrefixMap,
    /// The first name of each file that has several, by device and inode.
    first_names: HashMap<(u64, u64), PathBuf>,
    archive: tar::Builder<&'a mut dyn Write>,
    info: BuildInfo,
}

impl Packer<'_> {
    fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let (path, metadata) = (&*entry.path, entry.metadata()?);
        let (name, relative) = (
            member_name(path),
            path.strip_prefix(self.prefix).unwrap_or(path),
        );
        // Times are kept because Python and others compare them to tell whether a cache is stale.
        let time = metadata.mtime().try_into().unwrap_or_default();
        if metadata.is_dir() {
            return self.archive.append_data(
                &mut header(EntryType::Directory, 0o755, time),
                name,
                io::empty(),
            );
        }
        if metadata.is_symlink() {
            let target = fs_err::read_link(path)?;
            if self
                .known_paths
                .move_path(target.as_os_str().as_bytes())
                .is_some()
            {
                self.info.relocate_links.push(relative.to_owned());
            }
            return self.add_link(header(EntryType::Symlink, 0o755, time), name, &target);
        }
        if !metadata.is_file() || relative == Path::new(BUILD_INFO) {
            return Ok(());
        }
        let mode = if metadata.mode() & 0o100 == 0 {
            0o644
        } else {
            0o755
        };
        if metadata.nlink() > 1 {
            let first = self
                .first_names
                .entry((metadata.dev(), metadata.ino()))
                .or_insert_with(|| name.to_owned())
                .clone();
            if first != name {
                return self.add_link(header(EntryType::Link, mode, time), name, &first);
            }
        }
        with_content(path, |content| {
            match Kind::of(relative, content) {
                Some(Kind::Binary) => self.info.relocate_binaries.push(relative.to_owned()),
                Some(Kind::Text) if self.known_paths.occurs_in_text(content) => {
                    self.info.relocate_textfiles.push(relative.to_owned())
                }
                _ => {}
            }
            let mut header = header(EntryType::Regular, mode, time);
            if content.len() < STREAMED_FROM {
                return self.add_file(header, name, &content);
            }
            header.set_size(content.len() as u64);
            let file = io::BufReader::with_capacity(1 << 17, fs_err::File::open(path)?);
            self.archive.append_data(&mut header, name, file)
        })?
    }

    fn add_file(&mut self, mut header: Header, name: &Path, content: &[u8]) -> io::Result<()> {
        header.set_size(content.len() as u64);
        self.archive.append_data(&mut header, name, content)
    }

    /// The library's own call would tidy the target, dropping a `./` or a doubled slash.
    fn add_link(&mut self, mut link: Header, name: &Path, target: &Path) -> io::Result<()> {
        let target = target.as_os_str().as_bytes();
        if link.set_link_name_literal(target).is_err() {
            let mut long = header(EntryType::GNULongLink, 0o644, 0);
            long.set_size(target.len() as u64 + 1);
            self.archive
                .append_data(&mut long, "@LongLink", target.chain(&[0][..]))?;
        }
        self.archive.append_data(&mut link, name, io::empty())
    }

    fn finish(mut self) -> io::Result<()> {
        // JSON is YAML, and needs no care over names such as `no` or `1.10`.
        let info = serde_json::to_vec(&self.info)?;
        self.add_file(
            header(EntryType::Regular, 0o644, 0),
            member_name(&self.prefix.join(BUILD_INFO)),
            &info,
        )?;
        self.archive.finish()
    }
}

fn member_name(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

fn header(kind: EntryType, mode: u32, time: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_mtime(time);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(0);
    header
}

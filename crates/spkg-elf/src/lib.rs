//! How ELF files are linked, and changes to that.
//!
//! [`Elf::read`] tells what a file needs and where it looks for it. To change a file, [`edit`]
//! lends its [`Image`], whose methods give the bytes to write. Files are changed in place, so that
//! hard links stay links.

mod encode;
mod grow;
mod image;
mod linkage;
mod rewrite;
mod symbols;

use std::io;
use std::path::Path;

use fs_err::os::unix::fs::FileExt;
pub use image::{Image, Machine};
pub use linkage::Elf;
pub use rewrite::Role;
pub use symbols::{Binding, Symbol, SymbolKind, Symbols};

/// The first bytes of every ELF file.
pub const MAGIC: &[u8] = &object::elf::ELFMAG;

/// Bytes to write at an offset of a file. Of two edits that overlap, the later counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// Makes the edits that `plan` gives for a file. Does nothing unless it is a well-formed ELF file.
pub fn edit(path: &Path, plan: impl FnOnce(&Image) -> io::Result<Vec<Edit>>) -> io::Result<()> {
    apply(
        path,
        &with_image(path, plan)?.transpose()?.unwrap_or_default(),
    )
}

/// Writes `edits` into a file. With none, the file need not be writable.
pub fn apply(path: &Path, edits: &[Edit]) -> io::Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let file = fs_err::OpenOptions::new().write(true).open(path)?;
    let write = |edit: &Edit| file.write_all_at(&edit.bytes, edit.offset);
    edits.iter().try_for_each(write)
}

/// Lends the image of a file, or gives `None` if it is not a well-formed ELF file. Only the pages
/// that `read` looks at come from the disk.
pub fn with_image<T>(path: &Path, read: impl FnOnce(&Image) -> T) -> io::Result<Option<T>> {
    let content = map_if_starts_with(path, &[MAGIC])?;
    Ok(content.and_then(|content| Image::parse(&content).as_ref().map(read)))
}

/// Where an [`Image`] was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// It is the whole file.
    File,
    /// It is a member of a static library.
    Archive,
}

/// Lends the image of an ELF file, or that of each ELF member of a static library.
pub fn with_objects(path: &Path, mut read: impl FnMut(&Image, Container)) -> io::Result<()> {
    let Some(content) = map_if_starts_with(path, &[MAGIC, &object::archive::MAGIC])? else {
        return Ok(());
    };
    if let Some(image) = Image::parse(&content) {
        read(&image, Container::File);
    } else if let Ok(archive) = object::read::archive::ArchiveFile::parse(&*content) {
        let members = archive.members().map_while(Result::ok);
        for member in members.filter_map(|member| member.data(&*content).ok()) {
            // In the archive, a member is not aligned as its tables must be.
            let aligned = member.to_vec();
            if let Some(image) = Image::parse(&aligned) {
                read(&image, Container::Archive);
            }
        }
    }
    Ok(())
}

#[allow(unsafe_code)]
fn map_if_starts_with(path: &Path, magics: &[&[u8]]) -> io::Result<Option<memmap2::Mmap>> {
    let file = fs_err::File::open(path)?;
    let mut start = [0; 8];
    let length = file.read_at(&mut start, 0)?;
    if !magics.iter().any(|it| start[..length].starts_with(it)) {
        return Ok(None);
    }
    // SAFETY: installed programs and libraries are removed or replaced, but never cut short, since
    // that would crash whatever runs them too.
    Ok(Some(unsafe { memmap2::Mmap::map(file.file())? }))
}

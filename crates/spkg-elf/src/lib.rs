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

use std::io;
use std::path::Path;

use fs_err::os::unix::fs::FileExt;
pub use image::{Image, Machine};
pub use linkage::Elf;
pub use rewrite::Role;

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
#[allow(unsafe_code)]
pub fn with_image<T>(path: &Path, read: impl FnOnce(&Image) -> T) -> io::Result<Option<T>> {
    let file = fs_err::File::open(path)?;
    let mut start = [0; MAGIC.len()];
    if file.read_at(&mut start, 0)? < MAGIC.len() || start != MAGIC {
        return Ok(None);
    }
    // SAFETY: installed programs and libraries are removed or replaced, but never cut short, since
    // that would crash whatever runs them too.
    let content = unsafe { memmap2::Mmap::map(file.file())? };
    Ok(Image::parse(&content).as_ref().map(read))
}

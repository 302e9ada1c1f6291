//! The content of a file, which may be a library of gigabytes.

use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, UncheckedAdvice};

/// A reader of a large file lets go of its pages after so many bytes.
pub(super) const STRETCH: usize = 8 << 20;

/// Bytes that may be a mapped file. The pages that have been looked at count as our memory, and a
/// batch system holds them against a job's limit.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    bytes: &'a [u8],
    map: Option<&'a Mmap>,
}

impl<'a> From<&'a [u8]> for Content<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { bytes, map: None }
    }
}

impl Deref for Content<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

impl Content<'_> {
    /// Lets go of a mapped file's pages, which come back if they are looked at again.
    #[allow(unsafe_code)]
    pub(super) fn release(self) {
        if let Some(map) = self.map {
            // SAFETY: the mapping is shared and only read, so its pages come back as they were.
            let _ = unsafe { map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }

    /// Whether it has no NUL, and is all UTF-8 or all Latin-1.
    pub(super) fn is_text(self) -> bool {
        let (mut rest, mut is_utf_8, mut is_latin_1) = (self.bytes, true, true);
        while !rest.is_empty() {
            // A stretch ends between two characters of UTF-8.
            let continuation = rest
                .iter()
                .skip(STRETCH)
                .take(3)
                .take_while(|it| **it >> 6 == 2);
            let stretch;
            (stretch, rest) = rest.split_at(rest.len().min(STRETCH + continuation.count()));
            if stretch.contains(&0) {
                return false;
            }
            is_utf_8 = is_utf_8 && str::from_utf8(stretch).is_ok();
            // For a small file in UTF-8, that is all there is to know.
            if !(is_utf_8 && rest.is_empty()) {
                is_latin_1 = is_latin_1 && stretch.iter().all(|byte| !(0x7f..0xa0).contains(byte));
            }
            self.release();
        }
        is_utf_8 || is_latin_1
    }
}

/// Lends the content of a file without copying a large one.
#[allow(unsafe_code)]
pub(crate) fn with_content<T>(path: &Path, read: impl FnOnce(Content) -> T) -> io::Result<T> {
    let file = fs_err::File::open(path)?;
    if file.metadata()?.len() < 1 << 20 {
        let mut content = Vec::new();
        (&file).read_to_end(&mut content)?;
        return Ok(read(content[..].into()));
    }
    // SAFETY: the file is in a prefix, where files are removed or replaced but never cut short.
    let map = unsafe { Mmap::map(file.file())? };
    Ok(read(Content {
        bytes: &map,
        map: Some(&map),
    }))
}

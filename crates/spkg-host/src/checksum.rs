//! Checksums for files in a cache, which a crash or a full disk may cut short or fill with zeros.

use std::io;
use std::path::Path;

use crate::write_cache;

/// `content`, followed by its checksum.
pub fn seal(mut content: Vec<u8>) -> Vec<u8> {
    content.extend(checksum(&content));
    content
}

/// What was given to [`seal`], unless it has been damaged since.
pub fn unseal(mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let (content, recorded) = sealed.split_last_chunk()?;
    let length = (*recorded == checksum(content)).then_some(content.len())?;
    sealed.truncate(length);
    Some(sealed)
}

/// Keeps `content` for [`read_sealed`].
pub fn write_sealed(path: &Path, content: Vec<u8>) -> io::Result<()> {
    write_cache(path, seal(content))
}

/// `None` if the file is missing or damaged.
pub fn read_sealed(path: &Path) -> Option<Vec<u8>> {
    unseal(std::fs::read(path).ok()?)
}

/// It is inverted, so that nothing but zeros is not a sound file without content.
fn checksum(content: &[u8]) -> [u8; 4] {
    (!crc32fast::hash(content)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cut_or_changed_byte_is_noticed() {
        let sealed = seal(b"1234".to_vec());
        assert_eq!(unseal(sealed.clone()).unwrap(), b"1234");
        for length in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[length] ^= 1;
            for damaged in [changed, sealed[..length].to_vec(), vec![0; length]] {
                assert_eq!(unseal(damaged), None);
            }
        }
    }
}

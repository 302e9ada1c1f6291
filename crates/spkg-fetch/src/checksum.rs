//! The checksums that recipes use.

use std::io::{self, Read};
use std::path::Path;

use crate::{Algorithm, Error, Mismatch};

impl Algorithm {
    /// The function that gives sums as long as this hexadecimal one.
    pub fn of_checksum(checksum: &str) -> Result<Self, Error> {
        let is_hexadecimal = checksum.bytes().all(|byte| byte.is_ascii_hexdigit());
        Ok(match checksum.len() {
            32 if is_hexadecimal => Self::Md5,
            40 if is_hexadecimal => Self::Sha1,
            56 if is_hexadecimal => Self::Sha224,
            64 if is_hexadecimal => Self::Sha256,
            96 if is_hexadecimal => Self::Sha384,
            128 if is_hexadecimal => Self::Sha512,
            _ => return Err(Error::BadChecksum(checksum.to_owned())),
        })
    }
}

/// Fails unless the file has the `expected` sum.
pub(crate) fn verify(file: &Path, expected: &str) -> Result<(), Error> {
    let algorithm = Algorithm::of_checksum(expected)?;
    let actual = algorithm.sum(fs_err::File::open(file)?)?;
    if actual.eq_ignore_ascii_case(expected) {
        return Ok(());
    }
    Err(Error::Checksum(Mismatch {
        algorithm,
        expected: expected.to_owned(),
        actual,
        size: fs_err::metadata(file)?.len(),
        is_web_page: is_web_page(file)?,
    }))
}

/// Whether a download is HTML, as a login portal or an error page is.
pub fn is_web_page(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    fs_err::File::open(file)?
        .take(256)
        .read_to_end(&mut start)?;
    let start = start.trim_ascii_start().to_ascii_lowercase();
    Ok(start.starts_with(b"<!doctype html") || start.starts_with(b"<html"))
}

//! The checksums that recipes use.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::Digest;

use crate::Error;

/// A hash function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

/// A file is not the one that its checksum describes.
#[derive(Debug, thiserror::Error)]
#[error(
    "wrong {} checksum\nexpected {expected}\n     got {actual} ({size} bytes{})",
    algorithm.name(),
    if *is_web_page { ", a web page" } else { "" }
)]
pub struct Mismatch {
    pub algorithm: Algorithm,
    pub expected: String,
    pub actual: String,
    pub size: u64,
    /// Login portals and error pages are the usual cause of a wrong sum.
    pub is_web_page: bool,
}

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

    /// The name that recipes and manifests use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "md5",
            Self::Sha1 => "sha1",
            Self::Sha224 => "sha224",
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
        }
    }

    /// The hexadecimal sum of all that `content` yields.
    pub fn sum(self, mut content: impl Read) -> io::Result<String> {
        let sum = match self {
            Self::Md5 => sum_with::<md5::Md5>,
            Self::Sha1 => sum_with::<sha1::Sha1>,
            Self::Sha224 => sum_with::<sha2::Sha224>,
            Self::Sha256 => sum_with::<sha2::Sha256>,
            Self::Sha384 => sum_with::<sha2::Sha384>,
            Self::Sha512 => sum_with::<sha2::Sha512>,
        };
        sum(&mut content)
    }
}

fn sum_with<D: Digest>(content: &mut dyn Read) -> io::Result<String> {
    let mut content = BufReader::with_capacity(1 << 17, content);
    let mut digest = D::new();
    loop {
        let chunk = content.fill_buf()?;
        if chunk.is_empty() {
            return Ok(data_encoding::HEXLOWER.encode(&digest.finalize()));
        }
        digest.update(chunk);
        let length = chunk.len();
        content.consume(length);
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

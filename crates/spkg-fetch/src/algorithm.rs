//! The algorithms of checksums, and a sum that is not the expected one.

use std::io::{self, BufRead, BufReader, Read};

use sha2::Digest;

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

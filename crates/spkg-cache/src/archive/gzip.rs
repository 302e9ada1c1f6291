//! Writing gzip on several cores.
//!
//! Each piece of the content is deflated alone and ends on a whole byte, so the pieces make one
//! ordinary stream. The bytes do not depend on the number of cores.

use std::io::{self, Write};

use flate2::{Compress, Compression, Crc, FlushCompress};
use sha2::{Digest, Sha256};
use spkg_host::parallel::map_in_order;

/// On programs, this makes archives 3% larger than the usual level 6 does, in two thirds of the time.
const LEVEL: u32 = 3;
const PIECE: usize = 1 << 19;
/// Several archives are written at once, so each keeps only this many pieces in memory.
const MOST_PIECES: usize = 8;
/// It says that there is no name and no time, and that the system is unknown.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty block that is marked as the last.
const LAST_BLOCK: [u8; 2] = [3, 0];

pub(crate) struct Gzip<W> {
    output: W,
    waiting: Vec<u8>,
    crc: Crc,
    sum: Option<Sha256>,
}

impl<W: Write> Gzip<W> {
    /// With `sums`, [`Self::finish`] gives the SHA-256 of the content.
    pub(crate) fn new(mut output: W, sums: bool) -> io::Result<Self> {
        output.write_all(&HEADER)?;
        Ok(Self {
            output,
            waiting: Vec::new(),
            crc: Crc::new(),
            sum: sums.then(Sha256::new),
        })
    }

    pub(crate) fn finish(mut self) -> io::Result<Option<String>> {
        self.flush()?;
        let (crc, length) = (
            self.crc.sum().to_le_bytes(),
            self.crc.amount().to_le_bytes(),
        );
        self.output
            .write_all(&[&LAST_BLOCK[..], &crc, &length].concat())?;
        Ok(self
            .sum
            .map(|it| data_encoding::HEXLOWER.encode(&it.finalize())))
    }
}

impl<W: Write> Write for Gzip<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.waiting.len() == PIECE * MOST_PIECES {
            self.flush()?;
        }
        let length = bytes.len().min(PIECE * MOST_PIECES - self.waiting.len());
        self.waiting.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        let pieces = Vec::from_iter(self.waiting.chunks(PIECE));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for piece in map_in_order(&pieces, cores, || (), |(), piece| deflate(piece)) {
            self.output.write_all(&piece?)?;
        }
        self.crc.update(&self.waiting);
        self.sum
            .iter_mut()
            .for_each(|sum| sum.update(&self.waiting));
        self.waiting.clear();
        Ok(())
    }
}

fn deflate(piece: &[u8]) -> io::Result<Vec<u8>> {
    let mut deflater = Compress::new(Compression::new(LEVEL), false);
    // No content grows by this much.
    let mut deflated = Vec::with_capacity(piece.len() + piece.len() / 4 + 1024);
    deflater.compress_vec(piece, &mut deflated, FlushCompress::Sync)?;
    match deflated.len() < deflated.capacity() {
        true => Ok(deflated),
        false => Err(io::Error::other("the compressor has run out of room")),
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngCore, SeedableRng};

    use super::*;

    #[test]
    fn content_of_any_length_is_one_gzip_member() -> io::Result<()> {
        for length in [0, 1, PIECE, PIECE * MOST_PIECES + 1] {
            let mut content = vec![7; length];
            rand::rngs::StdRng::seed_from_u64(1).fill_bytes(&mut content[..length / 4]);
            let (mut packed, mut unpacked) = (Vec::new(), Vec::new());
            let mut gzip = Gzip::new(&mut packed, true)?;
            gzip.write_all(&content)?;
            assert_eq!(
                gzip.finish()?,
                Some(spkg_fetch::Algorithm::Sha256.sum(&content[..])?)
            );
            io::copy(
                &mut flate2::read::GzDecoder::new(&packed[..]),
                &mut unpacked,
            )?;
            assert!(unpacked == content);
        }
        Ok(())
    }
}

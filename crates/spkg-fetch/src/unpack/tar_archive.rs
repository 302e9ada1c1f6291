//! Reading tar archives as GNU tar does: V7, ustar, GNU and pax.
//!
//! The `tar` crate decodes each header. Its reader is not used, since it knows neither the times and
//! sparse files of pax nor a record whose value holds a line break.

use std::ffi::OsStr;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use tar::{GnuExtSparseHeader, GnuSparseHeader, Header};

use super::tree::TreeWriter;

pub(super) const BLOCK: usize = 512;
/// The most that a long name, a set of pax records or the map of a sparse file may take.
const LARGEST_EXTENSION: u64 = 16 << 20;

/// What pax records and GNU's long names say in place of a header's fields.
#[derive(Clone, Default)]
struct Overrides {
    name: Option<Vec<u8>>,
    target: Option<Vec<u8>>,
    size: Option<u64>,
    modified: Option<SystemTime>,
    sparse_name: Option<Vec<u8>>,
    /// The size of a sparse file with its holes.
    whole_size: Option<u64>,
    /// The offset and then the length of each part of a sparse file that is stored.
    parts: Vec<u64>,
    /// That list comes before the file's data.
    has_parts_in_data: bool,
}

/// The oldest format has no magic number, so the checksum has to tell. Some programs summed the
/// bytes with a sign.
pub(super) fn is_header(block: &[u8]) -> bool {
    let sum = |value: fn(u8) -> i64| -> i64 {
        let blanked = |(at, &byte)| if (148..156).contains(&at) { b' ' } else { byte };
        block.iter().enumerate().map(blanked).map(value).sum()
    };
    block.len() == BLOCK
        && Header::from_byte_slice(block).cksum().is_ok_and(|stated| {
            [sum(i64::from), sum(|byte| byte.cast_signed().into())].contains(&stated.into())
        })
}

pub(super) fn unpack(input: &mut impl BufRead, tree: &mut TreeWriter) -> io::Result<()> {
    let (mut global, mut next) = (Overrides::default(), Overrides::default());
    while let Some(header) = next_header(input)? {
        let kind = header.as_old().linkflag[0];
        let is_extension = b"gxXLK".contains(&kind);
        let size = match next.size.filter(|_| !is_extension) {
            // These have no data, whatever their size says.
            _ if b"15".contains(&kind) => 0,
            Some(size) => size,
            None if header.as_old().size[0] == 0 => 0,
            None => header.entry_size()?,
        };
        if kind == b'S' {
            next.read_gnu_parts(&header, input)?;
        }
        let mut data = input.by_ref().take(size);
        match kind {
            b'g' => {
                global.read_records(&extension(&mut data)?)?;
                next.modified = global.modified;
            }
            b'x' | b'X' => next.read_records(&extension(&mut data)?)?,
            b'L' => next.name = Some(until_nul(&extension(&mut data)?)),
            b'K' => next.target = Some(until_nul(&extension(&mut data)?)),
            _ => {
                let own = std::mem::take(&mut next);
                next.modified = global.modified;
                write_member(&header, own, &mut data, tree)?;
            }
        }
        io::copy(&mut data, &mut io::sink())?;
        if data.limit() > 0 {
            return Err(damaged("it ends in the middle of a file"));
        }
        skip_padding(input, size)?;
    }
    Ok(())
}

/// A block of zeros ends the archive, and so does the end of the input.
fn next_header(input: &mut impl BufRead) -> io::Result<Option<Header>> {
    let mut block = Vec::with_capacity(BLOCK);
    input.take(BLOCK as u64).read_to_end(&mut block)?;
    if block.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    if !is_header(&block) {
        return Err(damaged("a header has the wrong checksum"));
    }
    Ok(Some(Header::from_byte_slice(&block).clone()))
}

fn skip_padding(input: &mut impl Read, length: u64) -> io::Result<()> {
    let padding = length.wrapping_neg() % BLOCK as u64;
    io::copy(&mut input.take(padding), &mut io::sink()).map(drop)
}

fn write_member(
    header: &Header,
    mut own: Overrides,
    data: &mut impl BufRead,
    tree: &mut TreeWriter,
) -> io::Result<()> {
    let name = own.sparse_name.take().or(own.name.take());
    let name = name.unwrap_or_else(|| header.path_bytes().into_owned());
    let target = (own.target.take()).or_else(|| Some(header.link_name_bytes()?.into_owned()));
    let target = target.unwrap_or_default();
    let [path, target] = [&name, &target].map(|bytes| Path::new(OsStr::from_bytes(bytes)));
    // A time before 1970 is stored in two's complement.
    let stated = header.mtime().ok().map(u64::cast_signed);
    let stated = stated.and_then(|it| from_epoch(it < 0, Duration::from_secs(it.unsigned_abs())));
    let modified = own.modified.or(stated);
    match header.as_old().linkflag[0] {
        b'1' => tree.hard_link(path, target),
        b'2' => tree.symlink(path, target),
        // Devices, pipes and the label of a volume are nothing to build from.
        b'3' | b'4' | b'6' | b'V' => Ok(()),
        b'M' => Err(damaged("it continues another volume")),
        // Old archives mark a folder only by a slash after its name.
        kind if b"5D".contains(&kind) || name.ends_with(b"/") => {
            tree.folder(path, header.mode()?, modified)
        }
        _ if own.whole_size.is_some() => tree.file_with(path, header.mode()?, modified, |file| {
            own.write_sparse(data, file)
        }),
        _ => tree.file(path, header.mode()?, modified, data),
    }
}

impl Overrides {
    /// Each record is `LENGTH KEY=VALUE` and a line break, all of which the length counts.
    fn read_records(&mut self, mut text: &[u8]) -> io::Result<()> {
        let malformed = || damaged("a pax record is malformed");
        while text.first().is_some_and(|&byte| byte != 0) {
            let (length, _) = split_at_byte(text, b' ').ok_or_else(malformed)?;
            let length = usize::try_from(number(length)?).map_err(|_| malformed())?;
            let (record, rest) = text.split_at_checked(length).ok_or_else(malformed)?;
            let pair = split_at_byte(record, b' ').and_then(|(_, it)| it.strip_suffix(b"\n"));
            let pair = pair.and_then(|pair| split_at_byte(pair, b'='));
            let (key, value) = pair.ok_or_else(malformed)?;
            if !value.is_empty() {
                self.set(key, value)?;
            }
            text = rest;
        }
        Ok(())
    }

    fn set(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        match key {
            b"path" => self.name = Some(until_nul(value)),
            b"linkpath" => self.target = Some(until_nul(value)),
            b"size" => self.size = Some(number(value)?),
            b"mtime" => self.modified = pax_time(value),
            b"GNU.sparse.name" => self.sparse_name = Some(until_nul(value)),
            b"GNU.sparse.size" | b"GNU.sparse.realsize" => self.whole_size = Some(number(value)?),
            b"GNU.sparse.major" => self.has_parts_in_data = value != b"0",
            b"GNU.sparse.map" | b"GNU.sparse.offset" | b"GNU.sparse.numbytes" => {
                for word in value.split(|&byte| byte == b',') {
                    self.parts.push(number(word)?);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// GNU's own format lists the parts in the header, and in as many more blocks as they need.
    fn read_gnu_parts(&mut self, header: &Header, input: &mut impl Read) -> io::Result<()> {
        let header = (header.as_gnu()).ok_or_else(|| damaged("a sparse file has no map"))?;
        self.whole_size = Some(header.real_size()?);
        let mut note = |parts: &[GnuSparseHeader]| {
            let mut used = parts.iter().filter(|part| !part.is_empty());
            used.try_for_each(|part| -> io::Result<()> {
                self.parts.extend([part.offset()?, part.length()?]);
                Ok(())
            })
        };
        note(&header.sparse)?;
        let (mut has_more, mut input) = (header.is_extended(), input.take(LARGEST_EXTENSION));
        while has_more {
            let mut more = GnuExtSparseHeader::new();
            input.read_exact(more.as_mut_bytes())?;
            note(more.sparse())?;
            has_more = more.is_extended();
        }
        Ok(())
    }

    fn write_sparse(mut self, data: &mut impl BufRead, mut file: &fs_err::File) -> io::Result<()> {
        if self.has_parts_in_data {
            let mut map = data.by_ref().take(LARGEST_EXTENSION);
            let mut next_number = || {
                let mut line = Vec::new();
                map.read_until(b'\n', &mut line)?;
                number(line.trim_ascii_end())
            };
            for _ in 0..next_number()? {
                self.parts.extend([next_number()?, next_number()?]);
            }
            let length = LARGEST_EXTENSION - map.limit();
            skip_padding(data, length)?;
        }
        for &[offset, length] in self.parts.as_chunks().0 {
            file.seek(SeekFrom::Start(offset))?;
            if io::copy(&mut data.by_ref().take(length), &mut file)? < length {
                return Err(damaged("a sparse file lacks a part"));
            }
        }
        file.set_len(self.whole_size.unwrap_or_default())
    }
}

fn extension(data: &mut io::Take<impl Read>) -> io::Result<Vec<u8>> {
    if data.limit() > LARGEST_EXTENSION {
        return Err(damaged("an extended header is larger than 16 MiB"));
    }
    let mut bytes = Vec::new();
    data.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Seconds since 1970, with a sign and a fraction if need be.
fn pax_time(text: &[u8]) -> Option<SystemTime> {
    let text = str::from_utf8(text).ok()?;
    let digits = text.trim_start_matches('-');
    let (seconds, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let nanoseconds = format!("{fraction:0<9.9}").parse().ok()?;
    let distance = Duration::new(seconds.parse().ok()?, nanoseconds);
    from_epoch(text.starts_with('-'), distance)
}

fn from_epoch(is_before: bool, distance: Duration) -> Option<SystemTime> {
    match is_before {
        true => SystemTime::UNIX_EPOCH.checked_sub(distance),
        false => SystemTime::UNIX_EPOCH.checked_add(distance),
    }
}

fn split_at_byte(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

fn until_nul(text: &[u8]) -> Vec<u8> {
    split_at_byte(text, 0).map_or(text, |it| it.0).to_vec()
}

fn number(text: &[u8]) -> io::Result<u64> {
    let parsed = String::from_utf8_lossy(text).parse();
    parsed.map_err(|_| damaged("an extended header has a malformed number"))
}

fn damaged(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

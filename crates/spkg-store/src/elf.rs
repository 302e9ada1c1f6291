//! The dynamic section of an ELF file, read without loading the rest.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

const ET_DYN: u64 = 3;
const PT_LOAD: u64 = 1;
const PT_DYNAMIC: u64 = 2;
const PT_INTERP: u64 = 3;
const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;
const DT_SONAME: u64 = 14;
const DT_RPATH: u64 = 15;
const DT_RUNPATH: u64 = 29;
/// More entries than any linker writes; it bounds the work on a damaged file.
const MAX_DYNAMIC_BYTES: u64 = 1 << 20;

/// What must agree between a program and a library that it loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    wide: bool,
    big_endian: bool,
    processor: u64,
}

/// A NUL-terminated string, and where it starts in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    /// The string, without the NUL.
    pub value: OsString,
    /// Its position, for overwriting it with one that is no longer.
    pub offset: u64,
}

/// How an ELF file is linked. A static or debug-only file has none of the optional parts.
#[derive(Clone, Debug)]
pub struct Elf {
    /// What it runs on.
    pub machine: Machine,
    /// Whether it is a shared library or a position-independent program.
    pub is_shared: bool,
    /// The dynamic loader.
    pub interpreter: Option<Text>,
    /// The name under which others ask for it.
    pub soname: Option<Text>,
    /// The libraries that it asks for.
    pub needed: Vec<Text>,
    /// The colon-separated `DT_RPATH`.
    pub rpath: Option<Text>,
    /// The colon-separated `DT_RUNPATH`, which makes the loader ignore `rpath`.
    pub runpath: Option<Text>,
}

struct Segment {
    kind: u64,
    offset: u64,
    address: u64,
    size: u64,
}

impl Elf {
    /// Reads `path`, or gives `None` if it is not a well-formed ELF file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        use io::ErrorKind::{InvalidInput, UnexpectedEof};
        match Self::parse(fs_err::File::open(path)?.file()) {
            Err(error) if matches!(error.kind(), UnexpectedEof | InvalidInput) => Ok(None),
            parsed => parsed,
        }
    }

    fn parse(file: &File) -> io::Result<Option<Self>> {
        let header = bytes(file, 0, 64)?;
        if !header.starts_with(b"\x7fELF") {
            return Ok(None);
        }
        let mut machine = Machine {
            wide: header[4] == 2,
            big_endian: header[5] == 2,
            processor: 0,
        };
        machine.processor = machine.number(&header[18..20]);
        let segments = machine.segments(file, &header)?;
        let segment = |kind| {
            segments
                .iter()
                .find(|found| found.kind == kind && found.size > 0)
        };
        let entries = segment(PT_DYNAMIC)
            .map(|dynamic| machine.entries(file, dynamic))
            .transpose()?;
        let entries = entries.unwrap_or_default();
        let values = |tag| {
            entries
                .iter()
                .filter(move |entry| entry.0 == tag)
                .map(|entry| entry.1)
        };
        let table = values(DT_STRTAB)
            .next()
            .and_then(|address| file_offset(&segments, address));
        let texts = |tag| {
            let offsets = values(tag).filter_map(|start| table?.checked_add(start));
            offsets
                .map(|offset| text(file, offset))
                .collect::<io::Result<Vec<_>>>()
        };
        Ok(Some(Self {
            machine,
            is_shared: machine.number(&header[16..18]) == ET_DYN,
            interpreter: segment(PT_INTERP)
                .map(|found| text(file, found.offset))
                .transpose()?,
            soname: texts(DT_SONAME)?.pop(),
            needed: texts(DT_NEEDED)?,
            rpath: texts(DT_RPATH)?.pop(),
            runpath: texts(DT_RUNPATH)?.pop(),
        }))
    }
}

impl Machine {
    fn number(self, bytes: &[u8]) -> u64 {
        let shift_in = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        match self.big_endian {
            true => bytes.iter().fold(0, shift_in),
            false => bytes.iter().rev().fold(0, shift_in),
        }
    }

    fn word_size(self) -> usize {
        if self.wide { 8 } else { 4 }
    }

    fn word(self, bytes: &[u8], index: usize) -> u64 {
        self.number(&bytes[index * self.word_size()..][..self.word_size()])
    }

    fn segments(self, file: &File, header: &[u8]) -> io::Result<Vec<Segment>> {
        let (start, count_at, entry_size) = match self.wide {
            true => (self.number(&header[32..40]), 56, 56),
            false => (self.number(&header[28..32]), 44, 32),
        };
        let table = bytes(
            file,
            start,
            self.number(&header[count_at..][..2]) * entry_size,
        )?;
        // In both classes, the offset is the second word, the address the third, the size the fifth.
        let segments = table
            .chunks_exact(entry_size as usize)
            .map(|entry| Segment {
                kind: self.number(&entry[..4]),
                offset: self.word(entry, 1),
                address: self.word(entry, 2),
                size: self.word(entry, 4),
            });
        Ok(segments.collect())
    }

    /// The tags and values of the dynamic section.
    fn entries(self, file: &File, dynamic: &Segment) -> io::Result<Vec<(u64, u64)>> {
        let table = bytes(file, dynamic.offset, dynamic.size.min(MAX_DYNAMIC_BYTES))?;
        let entries = table.chunks_exact(2 * self.word_size());
        let entries = entries.map(|entry| (self.word(entry, 0), self.word(entry, 1)));
        Ok(entries.take_while(|(tag, _)| *tag != DT_NULL).collect())
    }
}

fn file_offset(segments: &[Segment], address: u64) -> Option<u64> {
    segments
        .iter()
        .filter(|segment| segment.kind == PT_LOAD)
        .find_map(|segment| {
            let within = address
                .checked_sub(segment.address)
                .filter(|within| *within < segment.size)?;
            segment.offset.checked_add(within)
        })
}

fn bytes(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut buffer = vec![0; length as usize];
    file.read_exact_at(&mut buffer, offset)?;
    Ok(buffer)
}

fn text(file: &File, offset: u64) -> io::Result<Text> {
    let mut value = Vec::new();
    let mut block = [0; 512];
    loop {
        let length = file.read_at(&mut block, offset.saturating_add(value.len() as u64))?;
        let end = block[..length].iter().position(|byte| *byte == 0);
        value.extend(&block[..end.unwrap_or(length)]);
        if end.is_some() {
            return Ok(Text {
                value: OsString::from_vec(value),
                offset,
            });
        }
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
}

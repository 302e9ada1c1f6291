//! Spells the fields that the writer changes, in a file's word size and byte order.

use std::mem::offset_of;

use object::Endianness;
use object::elf::{FileHeader32, FileHeader64};

use crate::image::{Entry, Section, Segment};
use crate::{Edit, Machine};

impl Edit {
    pub(crate) fn at(offset: usize, bytes: Vec<u8>) -> Self {
        let offset = offset as u64;
        Self { offset, bytes }
    }

    pub(crate) fn erasing(range: std::ops::Range<usize>) -> Self {
        Self::at(range.start, vec![0; range.len()])
    }
}

impl Machine {
    pub(crate) fn word_size(self) -> usize {
        if self.is_64_bit { 8 } else { 4 }
    }

    pub(crate) fn segment_size(self) -> usize {
        if self.is_64_bit { 56 } else { 32 }
    }

    fn number(self, value: u64, size: usize) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..size].to_vec();
        if !self.is_little_endian {
            bytes.reverse();
        }
        bytes
    }

    pub(crate) fn words(self, values: &[u64]) -> Vec<u8> {
        let word = |value: &u64| self.number(*value, self.word_size());
        values.iter().flat_map(word).collect()
    }

    pub(crate) fn segment(self, segment: &Segment) -> Vec<u8> {
        let kind = self.number(segment.kind.0.into(), 4);
        let flags = self.number(segment.flags.into(), 4);
        let extent = self.words(&[
            segment.offset,
            segment.address,
            segment.physical_address,
            segment.file_size,
            segment.memory_size,
        ]);
        let align = self.words(&[segment.align]);
        match self.is_64_bit {
            true => [kind, flags, extent, align].concat(),
            false => [kind, extent, flags, align].concat(),
        }
    }

    /// Tells the file's header where the program headers are, and how many.
    pub(crate) fn set_segment_table(self, offset: u64, count: u16) -> [Edit; 2] {
        let (offset_at, count_at) = match self.is_64_bit {
            true => (
                offset_of!(FileHeader64<Endianness>, e_phoff),
                offset_of!(FileHeader64<Endianness>, e_phnum),
            ),
            false => (
                offset_of!(FileHeader32<Endianness>, e_phoff),
                offset_of!(FileHeader32<Endianness>, e_phnum),
            ),
        };
        [
            Edit::at(offset_at, self.words(&[offset])),
            Edit::at(count_at, self.number(count.into(), 2)),
        ]
    }

    pub(crate) fn set_section(
        self,
        section: &Section,
        address: u64,
        offset: u64,
        size: u64,
    ) -> Edit {
        // These follow the name and the type, of four bytes each, and a word of flags.
        let start = section.header + 8 + self.word_size();
        Edit::at(start, self.words(&[address, offset, size]))
    }

    pub(crate) fn set_entry(self, entry: &Entry, value: u64) -> Edit {
        Edit::at(entry.position + self.word_size(), self.words(&[value]))
    }
}

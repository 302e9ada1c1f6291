//! The library search path and the interpreter of an ELF file, which may grow.
//!
//! Strings that fit are rewritten where they are. Otherwise a new segment at the end of the file
//! gets the program headers, a copy of the dynamic string table, and the new strings.

use std::ops::Range;

use super::{Edit, PrefixMap};

pub(super) const MAGIC: &[u8] = b"\x7fELF";

const PT_LOAD: u64 = 1;
const PT_DYNAMIC: u64 = 2;
const PT_INTERP: u64 = 3;
const PT_PHDR: u64 = 6;
const PF_R: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_STRSZ: u64 = 10;
const DT_RPATH: u64 = 15;
const DT_RUNPATH: u64 = 29;
const SHT_NOBITS: u64 = 8;
const SHF_ALLOC: u64 = 2;
const SMALLEST_PAGE: u64 = 4096;

/// The new linkage of a file, and what the search for other paths needs to know.
#[derive(Default)]
pub(super) struct Linkage {
    pub(super) edits: Vec<Edit>,
    /// The strings that the edits take care of.
    pub(super) rewritten: Vec<Range<usize>>,
    /// Sections that a running program does not see.
    pub(super) unloaded: Vec<Range<usize>>,
}

/// The place and size of a number in a header.
#[derive(Clone, Copy)]
struct Field(usize, usize);

/// Where the fields lie in one class of ELF.
struct Class {
    word: usize,
    segments: Field,
    segment_count: Field,
    segment_size: usize,
    sections: Field,
    section_count: Field,
    section_size: usize,
    p_flags: Field,
    p_align: Field,
}

const ELF32: Class = Class {
    word: 4,
    segments: Field(28, 4),
    segment_count: Field(44, 2),
    segment_size: 32,
    sections: Field(32, 4),
    section_count: Field(48, 2),
    section_size: 40,
    p_flags: Field(24, 4),
    p_align: Field(28, 4),
};

const ELF64: Class = Class {
    word: 8,
    segments: Field(32, 8),
    segment_count: Field(56, 2),
    segment_size: 56,
    sections: Field(40, 8),
    section_count: Field(60, 2),
    section_size: 64,
    p_flags: Field(4, 4),
    p_align: Field(48, 8),
};

#[derive(Clone, Copy)]
struct Segment {
    kind: u64,
    flags: u64,
    offset: u64,
    address: u64,
    file_size: u64,
    memory_size: u64,
    align: u64,
}

/// A string to change, with the position of its dynamic entry unless it is the interpreter.
struct Change {
    old: Range<usize>,
    new: Vec<u8>,
    entry: Option<usize>,
}

struct Elf<'a> {
    bytes: &'a [u8],
    class: &'static Class,
    is_big_endian: bool,
    segments: Vec<Segment>,
}

/// A file that is static, debug-only or damaged has no linkage to change.
pub(super) fn rewrite(bytes: &[u8], map: &PrefixMap) -> Linkage {
    let Some(elf) = Elf::parse(bytes) else {
        return Linkage::default();
    };
    let changes: Vec<_> = elf
        .search_paths(map)
        .into_iter()
        .flatten()
        .chain(elf.interpreter(map))
        .collect();
    let fit = changes
        .iter()
        .all(|change| change.new.len() <= change.old.len());
    let edits = if fit {
        elf.overwrite(&changes)
    } else {
        elf.append(&changes)
    };
    let rewritten = changes
        .iter()
        .filter(|_| edits.is_some())
        .map(|change| change.old.clone())
        .collect();
    Linkage {
        edits: edits.unwrap_or_default(),
        rewritten,
        unloaded: elf.unloaded_sections(),
    }
}

impl<'a> Elf<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let &[class, order, ..] = bytes.strip_prefix(MAGIC)? else {
            return None;
        };
        let class = if class == 2 { &ELF64 } else { &ELF32 };
        let mut elf = Self {
            bytes,
            class,
            is_big_endian: order == 2,
            segments: Vec::new(),
        };
        let segments = elf
            .table(class.segments, class.segment_count, class.segment_size)?
            .map(|at| {
                Some(Segment {
                    kind: elf.get(at, Field(0, 4))?,
                    flags: elf.get(at, class.p_flags)?,
                    offset: elf.get(at, elf.word(1))?,
                    address: elf.get(at, elf.word(2))?,
                    file_size: elf.get(at, elf.word(4))?,
                    memory_size: elf.get(at, elf.word(5))?,
                    align: elf.get(at, class.p_align)?,
                })
            });
        elf.segments = segments.collect::<Option<_>>()?;
        Some(elf)
    }

    fn word(&self, index: usize) -> Field {
        Field(index * self.class.word, self.class.word)
    }

    /// `sh_flags`, `sh_addr`, `sh_offset` and `sh_size` are the words 0 to 3 after two short fields.
    fn section_word(&self, index: usize) -> Field {
        Field(8 + index * self.class.word, self.class.word)
    }

    fn get(&self, base: usize, Field(at, size): Field) -> Option<u64> {
        let bytes = self.bytes.get(base.checked_add(at)?..)?.get(..size)?;
        let shift_in = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if self.is_big_endian {
            bytes.iter().fold(0, shift_in)
        } else {
            bytes.iter().rev().fold(0, shift_in)
        })
    }

    fn set(&self, base: usize, Field(at, size): Field, value: u64) -> Edit {
        let mut bytes = value.to_le_bytes()[..size].to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        Edit {
            offset: (base + at) as u64,
            bytes,
        }
    }

    /// The position of each entry of the table that the file's header describes.
    fn table(
        &self,
        start: Field,
        count: Field,
        size: usize,
    ) -> Option<impl Iterator<Item = usize> + use<>> {
        let range = self.range(self.get(0, start)?, self.get(0, count)? * size as u64)?;
        Some(range.step_by(size))
    }

    fn range(&self, offset: u64, size: u64) -> Option<Range<usize>> {
        let range =
            usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(size)?).ok()?;
        self.bytes.get(range.clone()).map(|_| range)
    }

    fn sections(&self) -> impl Iterator<Item = usize> {
        let all = self.table(
            self.class.sections,
            self.class.section_count,
            self.class.section_size,
        );
        all.into_iter()
            .flatten()
            .filter(|at| self.get(*at, Field(4, 4)) != Some(SHT_NOBITS))
    }

    fn section_range(&self, at: usize) -> Option<Range<usize>> {
        self.range(
            self.get(at, self.section_word(2))?,
            self.get(at, self.section_word(3))?,
        )
    }

    fn unloaded_sections(&self) -> Vec<Range<usize>> {
        let is_unloaded = |at: &usize| {
            self.get(*at, self.section_word(0))
                .is_some_and(|flags| flags & SHF_ALLOC == 0)
        };
        self.sections()
            .filter(is_unloaded)
            .filter_map(|at| self.section_range(at))
            .collect()
    }

    fn content_of(&self, kind: u64) -> Option<Range<usize>> {
        let segment = self.segments.iter().find(|segment| segment.kind == kind)?;
        self.range(segment.offset, segment.file_size)
    }

    fn loads(&self) -> impl Iterator<Item = &Segment> {
        self.segments
            .iter()
            .filter(|segment| segment.kind == PT_LOAD)
    }

    /// The position and value of each dynamic entry with this tag.
    fn dynamic(&self, tag: u64) -> impl Iterator<Item = (usize, u64)> {
        let positions = self
            .content_of(PT_DYNAMIC)
            .unwrap_or_default()
            .step_by(2 * self.class.word);
        let entries = positions
            .map_while(|at| Some((self.get(at, self.word(0)).filter(|tag| *tag != 0)?, at)));
        entries
            .filter(move |entry| entry.0 == tag)
            .filter_map(|(_, at)| Some((at, self.get(at, self.word(1))?)))
    }

    fn string_table(&self) -> Option<Range<usize>> {
        let ((_, address), (_, size)) = (
            self.dynamic(DT_STRTAB).next()?,
            self.dynamic(DT_STRSZ).next()?,
        );
        self.loads().find_map(|load| {
            let within = address
                .checked_sub(load.address)
                .filter(|within| *within < load.file_size)?;
            self.range(load.offset.checked_add(within)?, size)
        })
    }

    fn string_at(&self, start: usize) -> Option<Range<usize>> {
        Some(
            start
                ..start
                    + self
                        .bytes
                        .get(start..)?
                        .iter()
                        .position(|byte| *byte == 0)?,
        )
    }

    fn search_paths(&self, map: &PrefixMap) -> Option<Vec<Change>> {
        let table = self.string_table()?;
        let changes = self
            .dynamic(DT_RPATH)
            .chain(self.dynamic(DT_RUNPATH))
            .filter_map(|(entry, offset)| {
                let old = self.string_at(table.start.checked_add(offset.try_into().ok()?)?)?;
                let folders = self.bytes[old.clone()].split(|byte| *byte == b':');
                let new = folders
                    .map(|folder| map.move_path(folder).unwrap_or_else(|| folder.to_vec()))
                    .collect::<Vec<_>>()
                    .join(&b':');
                (new != self.bytes[old.clone()]).then_some(Change {
                    old,
                    new,
                    entry: Some(entry),
                })
            });
        Some(changes.collect())
    }

    fn interpreter(&self, map: &PrefixMap) -> Option<Change> {
        let old = self.string_at(
            self.content_of(PT_INTERP)
                .filter(|range| !range.is_empty())?
                .start,
        )?;
        let new = map
            .move_path(&self.bytes[old.clone()])
            .filter(|new| *new != self.bytes[old.clone()])?;
        Some(Change {
            old,
            new,
            entry: None,
        })
    }

    /// A search path goes to the end of its old place, whose tail may double as a symbol's name.
    fn overwrite(&self, changes: &[Change]) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for Change { old, new, entry } in changes {
            let gap = vec![0; old.len() - new.len()];
            let parts = if entry.is_some() {
                [&gap[..], new]
            } else {
                [new, &gap[..]]
            };
            edits.push(Edit {
                offset: old.start as u64,
                bytes: parts.concat(),
            });
            if let Some(entry) = *entry {
                edits.push(self.set(
                    entry,
                    self.word(1),
                    self.get(entry, self.word(1))? + gap.len() as u64,
                ));
            }
        }
        Some(edits)
    }

    /// An empty segment after everything else, in the file and in memory.
    fn new_segment(&self) -> Option<Segment> {
        let align = self
            .loads()
            .map(|load| load.align)
            .fold(SMALLEST_PAGE, u64::max);
        let end = self
            .loads()
            .map(|load| load.address.saturating_add(load.memory_size))
            .max()?;
        let mut address = end.checked_next_multiple_of(align)?;
        let mut offset = (self.bytes.len() as u64).checked_next_multiple_of(align)?;
        if self.content_of(PT_INTERP).is_some() {
            // Linux before 5.18 takes a program's headers to be as far from its start in memory
            // as they are in the file.
            let first = self.loads().next()?;
            let base = first.address.checked_sub(first.offset)?;
            offset = offset.max(address.checked_sub(base)?);
            address = offset.checked_add(base)?;
        }
        let fits = address.max(offset) < 1 << (8 * self.class.word - 1);
        fits.then_some(Segment {
            kind: PT_LOAD,
            flags: PF_R,
            offset,
            address,
            file_size: 0,
            memory_size: 0,
            align,
        })
    }

    fn append(&self, changes: &[Change]) -> Option<Vec<Edit>> {
        let mut tail = Tail {
            segment: self.new_segment()?,
            edits: Vec::new(),
        };
        let mut segments = self.segments.clone();
        let headers = tail.push(vec![0; (segments.len() + 1) * self.class.segment_size]);
        let mut moved = vec![(PT_PHDR, headers)];
        if let Some(change) = changes.iter().find(|change| change.entry.is_none()) {
            let place = tail.push([&change.new[..], &[0]].concat());
            tail.edits
                .extend(self.move_section(change.old.start, place));
            moved.push((PT_INTERP, place));
        }
        if changes.iter().any(|change| change.entry.is_some()) {
            self.append_string_table(changes, &mut tail)?;
        }
        for segment in &mut segments {
            if let Some((
                _,
                Place {
                    offset,
                    address,
                    size,
                },
            )) = moved.iter().find(|(kind, _)| *kind == segment.kind)
            {
                (
                    segment.offset,
                    segment.address,
                    segment.file_size,
                    segment.memory_size,
                ) = (*offset, *address, *size, *size);
            }
        }
        segments.insert(
            segments
                .iter()
                .rposition(|segment| segment.kind == PT_LOAD)?
                + 1,
            tail.segment,
        );
        let mut edits = tail.edits;
        let positions = (usize::try_from(headers.offset).ok()?..).step_by(self.class.segment_size);
        edits.extend(
            segments
                .iter()
                .zip(positions)
                .flat_map(|(segment, at)| self.write_segment(at, segment)),
        );
        edits.push(self.set(0, self.class.segments, headers.offset));
        edits.push(self.set(0, self.class.segment_count, segments.len() as u64));
        // Nothing reads the old strings now, but a later move would find paths in them.
        edits.extend(changes.iter().map(|change| Edit {
            offset: change.old.start as u64,
            bytes: vec![0; change.old.len()],
        }));
        Some(edits)
    }

    fn append_string_table(&self, changes: &[Change], tail: &mut Tail) -> Option<()> {
        let old_table = self.string_table()?;
        let mut table = self.bytes[old_table.clone()].to_vec();
        for Change { old, new, entry } in changes {
            let Some(entry) = *entry else { continue };
            // Without its slashes it is no path, and a name that shares its tail is unharmed.
            let dead = table.get_mut(old.start - old_table.start..old.end - old_table.start)?;
            dead.iter_mut()
                .filter(|byte| **byte == b'/')
                .for_each(|byte| *byte = b'_');
            tail.edits
                .push(self.set(entry, self.word(1), table.len() as u64));
            table.extend(new.iter().chain(&[0]));
        }
        let place = tail.push(table);
        tail.edits.push(self.set(
            self.dynamic(DT_STRTAB).next()?.0,
            self.word(1),
            place.address,
        ));
        tail.edits
            .push(self.set(self.dynamic(DT_STRSZ).next()?.0, self.word(1), place.size));
        tail.edits.extend(self.move_section(old_table.start, place));
        Some(())
    }

    /// Linkers and debuggers find things by section, where the loader goes by segment.
    fn move_section(&self, old_start: usize, place: Place) -> impl Iterator<Item = Edit> {
        let starts_there = move |at: &usize| {
            self.section_range(*at)
                .is_some_and(|range| range.start == old_start && !range.is_empty())
        };
        self.sections().filter(starts_there).flat_map(move |at| {
            [(1, place.address), (2, place.offset), (3, place.size)]
                .map(|(index, value)| self.set(at, self.section_word(index), value))
        })
    }

    fn write_segment(&self, at: usize, segment: &Segment) -> [Edit; 8] {
        let fields = [
            (Field(0, 4), segment.kind),
            (self.class.p_flags, segment.flags),
            (self.word(1), segment.offset),
            (self.word(2), segment.address),
            (self.word(3), segment.address),
            (self.word(4), segment.file_size),
            (self.word(5), segment.memory_size),
            (self.class.p_align, segment.align),
        ];
        fields.map(|(field, value)| self.set(at, field, value))
    }
}

#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    address: u64,
    size: u64,
}

/// The new segment, and the edits so far.
struct Tail {
    segment: Segment,
    edits: Vec<Edit>,
}

impl Tail {
    fn push(&mut self, bytes: Vec<u8>) -> Place {
        let Segment {
            offset,
            address,
            file_size: used,
            ..
        } = self.segment;
        let place = Place {
            offset: offset + used,
            address: address + used,
            size: bytes.len() as u64,
        };
        self.segment.file_size += place.size;
        self.segment.memory_size += place.size;
        self.edits.push(Edit {
            offset: place.offset,
            bytes,
        });
        place
    }
}

//! Makes room in a file, with a new segment at its end.
//!
//! The new segment needs one more program header. The table of those must stay at the start of the
//! file: `strip` packs the segments anew, and Linux before 5.18 then no longer finds a table that
//! is in a later one. So the table grows where it is, and the sections in its way go to the new
//! segment too. Linkers put there only what the loader finds through a header or a dynamic entry.
//! Where that does not hold, or where there are no sections to tell, the table itself moves.

use std::ops::Range;

use object::elf::{self, DynamicTag, ProgramType, SectionType};

use crate::image::{Section, Segment};
use crate::{Edit, Image};

const SMALLEST_PAGE: u64 = 4096;
/// Larger than the pages of any machine. It bounds the padding that a damaged header can ask for.
const LARGEST_PAGE: u64 = 1 << 30;
/// Enough for the content of any section that moves.
const ALIGNMENT: usize = 16;
/// More sections than any linker puts in the way. It bounds the work on a damaged file.
const MOST_SECTIONS: usize = 32;

/// The kinds of section that no code refers to, besides the interpreter's path.
const MOVABLE_SECTIONS: [SectionType; 8] = [
    elf::SHT_NOTE,
    elf::SHT_HASH,
    elf::SHT_GNU_HASH,
    elf::SHT_DYNSYM,
    elf::SHT_STRTAB,
    elf::SHT_GNU_VERSYM,
    elf::SHT_GNU_VERDEF,
    elf::SHT_GNU_VERNEED,
];
/// The segments and dynamic entries that point to them.
const MOVABLE_SEGMENTS: [ProgramType; 3] = [elf::PT_INTERP, elf::PT_NOTE, elf::PT_GNU_PROPERTY];
const POINTERS: [DynamicTag; 7] = [
    elf::DT_HASH,
    elf::DT_GNU_HASH,
    elf::DT_SYMTAB,
    elf::DT_STRTAB,
    elf::DT_VERSYM,
    elf::DT_VERDEF,
    elf::DT_VERNEED,
];

/// A part of the file that goes to the new segment, and what it holds there.
pub(crate) struct Replacement {
    pub(crate) old: Range<usize>,
    pub(crate) content: Vec<u8>,
}

/// Where the header of the new segment goes.
enum Slot {
    /// It takes the place of the segment at this index, which an earlier change had added.
    Reused(usize),
    /// The table grows where it is.
    Added,
    /// The table moves to the start of the new segment.
    InMovedTable,
}

/// The new segment.
struct Tail {
    offset: u64,
    address: u64,
    align: u64,
    content: Vec<u8>,
    /// The old range of each part, and its range within `content`.
    parts: Vec<(Range<usize>, Range<usize>)>,
}

struct Place {
    offset: u64,
    address: u64,
    size: u64,
}

impl Image<'_> {
    /// The edits that put `replacements` into a new segment, and make all headers point there.
    pub(crate) fn grow(&self, mut replacements: Vec<Replacement>) -> Option<Vec<Edit>> {
        let (slot, displaced) = self.choose_slot();
        for old in displaced {
            if !replacements.iter().any(|it| overlap(&it.old, &old)) {
                let content = self.bytes[old.clone()].to_vec();
                replacements.push(Replacement { old, content });
            }
        }
        let grown_table = self.segment_table.len() + self.machine.segment_size();
        let mut tail = self.empty_tail(&slot)?;
        match slot {
            Slot::InMovedTable => tail.push(self.segment_table.clone(), &vec![0; grown_table]),
            // Of two segments that start together, llvm-strip keeps only the first one's alignment.
            _ => tail.content.resize(ALIGNMENT, 0),
        }
        let mut edits = Vec::new();
        for Replacement { old, content } in replacements {
            // Nothing reads the old strings now, but a later move would find paths in them.
            let mut with_paths = self.string_table.iter().chain(&self.interpreter);
            if with_paths.any(|strings| overlap(strings, &old)) {
                edits.push(Edit::erasing(old.clone()));
            }
            tail.push(old, &content);
        }
        edits.extend(self.repoint_sections_and_entries(&tail));

        let segments = self.new_segments(&slot, &tail)?;
        let table = segments.iter().flat_map(|it| self.machine.segment(it));
        let offset = match slot {
            Slot::InMovedTable => tail.offset,
            _ => self.segment_table.start as u64,
        };
        let count = u16::try_from(segments.len()).ok();
        let count = count.filter(|count| *count != elf::PN_XNUM)?;
        edits.push(Edit {
            offset: tail.offset,
            bytes: tail.content,
        });
        edits.push(Edit {
            offset,
            bytes: table.collect(),
        });
        edits.extend(self.machine.set_segment_table(offset, count));
        Some(edits)
    }

    /// The slot, and the parts of the file that must move to free it.
    fn choose_slot(&self) -> (Slot, Vec<Range<usize>>) {
        let reused = || {
            let index = self.last_load()?;
            let last = &self.segments[index];
            let content = self.content_of(last)?;
            let is_plain = last.memory_size == last.file_size;
            let parts = self.movable_parts(&content)?;
            (is_plain && !parts.is_empty() && !overlap(&content, &self.segment_table))
                .then_some((Slot::Reused(index), parts))
        };
        let added = || {
            let table = &self.segment_table;
            let wanted = table.end..table.end + self.machine.segment_size();
            let mut loaded = self.loads().filter_map(|load| self.content_of(load));
            loaded.find(|load| load.start <= table.start && wanted.end <= load.end)?;
            Some((Slot::Added, self.movable_parts(&wanted)?))
        };
        reused()
            .or_else(added)
            .unwrap_or((Slot::InMovedTable, Vec::new()))
    }

    /// All that lies in `range`, if it can move. Sections that share a segment move together.
    fn movable_parts(&self, range: &Range<usize>) -> Option<Vec<Range<usize>>> {
        let interpreter = self.content_of_first(elf::PT_INTERP);
        let is_movable = |section: &&Section| {
            let is_interpreter = interpreter.as_ref() == Some(&section.content);
            section.is_loaded && (is_interpreter || MOVABLE_SECTIONS.contains(&section.kind))
        };
        let sections = self.sections.iter();
        let inside: Vec<_> = sections.filter(|it| overlap(&it.content, range)).collect();
        if self.sections.is_empty()
            || inside.len() > MOST_SECTIONS
            || !inside.iter().all(is_movable)
        {
            return None;
        }
        let with_neighbours = |section: &Section| {
            let segments = self.segments.iter();
            segments
                .filter(|segment| MOVABLE_SEGMENTS.contains(&segment.kind))
                .filter_map(|segment| self.content_of(segment))
                .filter(|content| overlap(content, &section.content))
                .fold(section.content.clone(), |all, content| {
                    all.start.min(content.start)..all.end.max(content.end)
                })
        };
        Some(inside.into_iter().map(with_neighbours).collect())
    }

    fn last_load(&self) -> Option<usize> {
        self.segments.iter().rposition(|it| it.kind == elf::PT_LOAD)
    }

    /// An empty segment after everything else, in the file and in memory.
    fn empty_tail(&self, slot: &Slot) -> Option<Tail> {
        let aligns = self.loads().map(|load| load.align);
        let align = aligns.fold(SMALLEST_PAGE, u64::max).min(LARGEST_PAGE);
        let mut staying: Vec<_> = self.loads().collect();
        if matches!(slot, Slot::Reused(_)) {
            staying.pop();
        }
        let ends = staying.iter();
        let end = ends.map(|load| load.address.saturating_add(load.memory_size));
        let free = end.max()?.checked_next_multiple_of(align)?;
        let mut offset = self.bytes.len().next_multiple_of(ALIGNMENT) as u64;
        let mut address = free.checked_add(offset % align)?;
        if matches!(slot, Slot::InMovedTable) && self.interpreter.is_some() {
            // Linux before 5.18 takes a program's headers to be as far from its start in memory
            // as they are in the file.
            let base = staying[0].address.checked_sub(staying[0].offset)?;
            offset = offset.max(address.checked_sub(base)?);
            address = offset.checked_add(base)?;
        }
        let limit = 1 << (8 * self.machine.word_size() - 1);
        (address.max(offset) < limit).then_some(Tail {
            offset,
            address,
            align,
            content: Vec::new(),
            parts: Vec::new(),
        })
    }

    /// Linkers and debuggers find things by section, and the loader by dynamic entry.
    fn repoint_sections_and_entries(&self, tail: &Tail) -> Vec<Edit> {
        let sections = self.sections.iter().filter_map(|section| {
            let new = tail.place_of(&section.content)?;
            Some((self.machine).set_section(section, new.address, new.offset, new.size))
        });
        let entries = POINTERS.iter().filter_map(|tag| {
            let entry = self.entries.iter().find(|entry| entry.tag == *tag)?;
            let start = usize::try_from(self.offset_of(entry.value)?).ok()?;
            let new = tail.place_of(&(start..start))?;
            Some(self.machine.set_entry(entry, new.address))
        });
        sections.chain(entries).collect()
    }

    fn new_segments(&self, slot: &Slot, tail: &Tail) -> Option<Vec<Segment>> {
        let mut segments = self.segments.clone();
        for segment in &mut segments {
            let is_table = segment.kind == elf::PT_PHDR;
            if is_table && matches!(slot, Slot::Added) {
                let size = self.segment_table.len() + self.machine.segment_size();
                (segment.file_size, segment.memory_size) = (size as u64, size as u64);
            } else if (is_table || MOVABLE_SEGMENTS.contains(&segment.kind))
                && let Some(new) = self.content_of(segment).and_then(|old| tail.place_of(&old))
            {
                *segment = new.as_segment(segment.kind, segment.flags, segment.align);
            }
        }
        let whole = Place {
            offset: tail.offset,
            address: tail.address,
            size: tail.content.len() as u64,
        };
        let load = whole.as_segment(elf::PT_LOAD, elf::PF_R.0, tail.align);
        match slot {
            Slot::Reused(index) => segments[*index] = load,
            // The loader wants them in the order of their addresses.
            _ => segments.insert(self.last_load()? + 1, load),
        }
        Some(segments)
    }
}

impl Tail {
    fn push(&mut self, old: Range<usize>, content: &[u8]) {
        let start = self.content.len().next_multiple_of(ALIGNMENT);
        self.content.resize(start, 0);
        self.content.extend(content);
        self.parts.push((old, start..self.content.len()));
    }

    /// Where something is now, if it has moved.
    fn place_of(&self, old: &Range<usize>) -> Option<Place> {
        let mut parts = self.parts.iter();
        let (part, new) = parts.find(|(part, _)| part.contains(&old.start))?;
        let start = (new.start + old.start - part.start) as u64;
        Some(Place {
            offset: self.offset + start,
            address: self.address + start,
            size: if old == part { new.len() } else { old.len() } as u64,
        })
    }
}

impl Place {
    fn as_segment(&self, kind: ProgramType, flags: u32, align: u64) -> Segment {
        Segment {
            kind,
            flags,
            offset: self.offset,
            address: self.address,
            physical_address: self.address,
            file_size: self.size,
            memory_size: self.size,
            align,
        }
    }
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

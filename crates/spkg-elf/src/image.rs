//! The headers and tables of an ELF file, in one form for all word sizes and byte orders.

use std::ops::Range;

use object::Endianness;
use object::elf::{self, DynamicTag, FileHeader32, FileHeader64, ProgramType, SectionType};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};

/// The dynamic entries whose value is a position in the string table.
const STRING_TAGS: [DynamicTag; 9] = [
    elf::DT_NEEDED,
    elf::DT_SONAME,
    elf::DT_RPATH,
    elf::DT_RUNPATH,
    elf::DT_AUXILIARY,
    elf::DT_FILTER,
    elf::DT_CONFIG,
    elf::DT_DEPAUDIT,
    elf::DT_AUDIT,
];

/// What must agree between a program and a library that it loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub is_64_bit: bool,
    pub is_little_endian: bool,
    /// The header's `e_machine`.
    pub processor: u16,
}

/// A program header.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub(crate) kind: ProgramType,
    pub(crate) flags: u32,
    pub(crate) offset: u64,
    pub(crate) address: u64,
    pub(crate) physical_address: u64,
    pub(crate) file_size: u64,
    pub(crate) memory_size: u64,
    pub(crate) align: u64,
}

/// A section that has content in the file.
pub(crate) struct Section {
    /// Where its header is in the file.
    pub(crate) header: usize,
    pub(crate) kind: SectionType,
    pub(crate) is_loaded: bool,
    pub(crate) content: Range<usize>,
}

/// An entry of the dynamic section.
pub(crate) struct Entry {
    /// Where it is in the file.
    pub(crate) position: usize,
    pub(crate) tag: DynamicTag,
    pub(crate) value: u64,
    /// The string that it names, without the NUL.
    pub(crate) text: Option<Range<usize>>,
}

/// The content of an ELF file, with its tables read. Every range lies within the content.
pub struct Image<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) machine: Machine,
    pub(crate) is_shared: bool,
    pub(crate) is_linked: bool,
    pub(crate) segment_table: Range<usize>,
    pub(crate) segments: Vec<Segment>,
    pub(crate) sections: Vec<Section>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) string_table: Option<Range<usize>>,
    /// The path of the dynamic loader, without the NUL.
    pub(crate) interpreter: Option<Range<usize>>,
}

impl<'a> Image<'a> {
    /// `None` unless `bytes` are a well-formed ELF file. Time and memory are linear in their size.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut image = Self::parse_as::<FileHeader64<Endianness>>(bytes)
            .or_else(|| Self::parse_as::<FileHeader32<Endianness>>(bytes))?;
        image.find_strings()?;
        Some(image)
    }

    fn parse_as<Header: FileHeader<Endian = Endianness>>(bytes: &'a [u8]) -> Option<Self> {
        let header = Header::parse(bytes).ok()?;
        let endian = header.endian().ok()?;
        let program_headers = header.program_headers(endian, bytes).ok()?;
        let table_start = header.e_phoff(endian).into();
        let segments = program_headers.iter().map(|found| Segment {
            kind: found.p_type(endian),
            flags: found.p_flags(endian).0,
            offset: found.p_offset(endian).into(),
            address: found.p_vaddr(endian).into(),
            physical_address: found.p_paddr(endian).into(),
            file_size: found.p_filesz(endian).into(),
            memory_size: found.p_memsz(endian).into(),
            align: found.p_align(endian).into(),
        });
        let mut image = Self {
            bytes,
            machine: Machine {
                is_64_bit: header.is_class_64(),
                is_little_endian: header.is_little_endian(),
                processor: header.e_machine(endian).0,
            },
            is_linked: [elf::ET_EXEC, elf::ET_DYN].contains(&header.e_type(endian)),
            is_shared: header.e_type(endian) == elf::ET_DYN,
            segment_table: range_in(bytes, table_start, size_of_val(program_headers) as u64)?,
            segments: segments.collect(),
            sections: sections(header, endian, bytes).unwrap_or_default(),
            entries: Vec::new(),
            string_table: None,
            interpreter: None,
        };
        // A file of debugging information keeps the header of the dynamic section, and no content.
        if let Some(table) = image.content_of_first(elf::PT_DYNAMIC) {
            let size = size_of::<Header::Dyn>();
            let content = &bytes[table.clone()];
            let (found, _) =
                object::slice_from_bytes::<Header::Dyn>(content, content.len() / size).ok()?;
            let entries = found.iter().zip(table.step_by(size));
            image.entries = entries
                .map(|(found, position)| Entry {
                    position,
                    tag: found.d_tag(endian),
                    value: found.d_val(endian).into(),
                    text: None,
                })
                .take_while(|entry| entry.tag != elf::DT_NULL)
                .collect();
        }
        Some(image)
    }

    fn find_strings(&mut self) -> Option<()> {
        if let Some(within) = self.content_of_first(elf::PT_INTERP) {
            self.interpreter = string_in(self.bytes, within);
        }
        let value = |tag| Some(self.entries.iter().find(|entry| entry.tag == tag)?.value);
        let table = || {
            let start = self.offset_of(value(elf::DT_STRTAB)?)?;
            range_in(self.bytes, start, value(elf::DT_STRSZ)?)
        };
        let Some(table) = table() else {
            return Some(());
        };
        // Entries may share a string, but in no sound file do they name more than this in all.
        let mut allowance = 2 * self.bytes.len();
        for entry in &mut self.entries {
            if STRING_TAGS.contains(&entry.tag) {
                let start = table.start.checked_add(entry.value.try_into().ok()?)?;
                let text = string_in(self.bytes, start..table.end)?;
                allowance = allowance.checked_sub(text.len())?;
                entry.text = Some(text);
            }
        }
        self.string_table = Some(table);
        Some(())
    }

    /// All of the file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether the byte at `offset` is in a section that a running program does not see, such as
    /// debugging information.
    pub fn is_unloaded(&self, offset: usize) -> bool {
        let mut unloaded = self.sections.iter().filter(|section| !section.is_loaded);
        unloaded.any(|section| section.content.contains(&offset))
    }

    /// Whether the byte at `offset` is in the dynamic string table, and in no string that a dynamic
    /// entry names. A path there is what some tool left of a search path that it shortened.
    pub fn is_in_unnamed_string(&self, offset: usize) -> bool {
        let mut named = self.entries.iter().flat_map(|entry| &entry.text);
        self.string_table
            .as_ref()
            .is_some_and(|table| table.contains(&offset))
            && !named.any(|text| text.contains(&offset))
    }

    pub(crate) fn loads(&self) -> impl DoubleEndedIterator<Item = &Segment> {
        let segments = self.segments.iter();
        segments.filter(|segment| segment.kind == elf::PT_LOAD)
    }

    pub(crate) fn content_of(&self, segment: &Segment) -> Option<Range<usize>> {
        range_in(self.bytes, segment.offset, segment.file_size).filter(|range| !range.is_empty())
    }

    pub(crate) fn content_of_first(&self, kind: ProgramType) -> Option<Range<usize>> {
        self.content_of(self.segments.iter().find(|segment| segment.kind == kind)?)
    }

    /// Where in the file the loader takes an address's content from.
    pub(crate) fn offset_of(&self, address: u64) -> Option<u64> {
        self.loads().find_map(|load| {
            let within = address.checked_sub(load.address)?;
            (within < load.file_size).then(|| load.offset.checked_add(within))?
        })
    }
}

/// The loader needs no sections, so a file whose table of them is damaged is taken to have none.
fn sections<Header: FileHeader>(
    header: &Header,
    endian: Header::Endian,
    bytes: &[u8],
) -> Option<Vec<Section>> {
    let headers = header.section_headers(endian, bytes).ok()?;
    let start = usize::try_from(header.e_shoff(endian).into()).ok()?;
    let with_content = headers.iter().enumerate().filter_map(|(index, found)| {
        let (offset, size) = found.file_range(endian)?;
        Some(Section {
            header: start + index * size_of_val(found),
            kind: found.sh_type(endian),
            is_loaded: found.sh_flags(endian).0 & elf::SHF_ALLOC.0 != 0,
            content: range_in(bytes, offset, size).filter(|range| !range.is_empty())?,
        })
    });
    Some(with_content.collect())
}

fn range_in(bytes: &[u8], offset: u64, size: u64) -> Option<Range<usize>> {
    let range = offset.try_into().ok()?..offset.checked_add(size)?.try_into().ok()?;
    bytes.get(range.clone()).map(|_| range)
}

/// The NUL-terminated string at the start of `within`.
fn string_in(bytes: &[u8], within: Range<usize>) -> Option<Range<usize>> {
    let length = bytes
        .get(within.clone())?
        .iter()
        .position(|byte| *byte == 0)?;
    Some(within.start..within.start + length)
}

//! The symbols that an ELF file defines and uses.

use object::Endianness;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, Sym};

use crate::Image;

/// One entry of a symbol table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Without any version.
    pub name: &'a [u8],
    /// The version that it is defined with or asked for, such as `GLIBC_2.34`.
    pub version: Option<&'a [u8]>,
    /// Whether a use that names no version can find it.
    pub is_default: bool,
    /// Whether the file itself holds it. A program holds a copy of each datum of a library that it uses.
    pub is_defined: bool,
    /// Whether its version is one that the file asks of a library, as that of such a copy is.
    pub is_foreign: bool,
    pub binding: Binding,
    pub kind: SymbolKind,
    /// In bytes.
    pub size: u64,
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only its own file.
    Local,
    Global,
    /// Everybody, and many files may define it, as they do an inline function.
    Weak,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    /// Data of which each thread has its own.
    ThreadData,
    Other,
}

/// The two symbol tables of a file.
#[derive(Clone, Debug, Default)]
pub struct Symbols<'a> {
    /// What the dynamic loader sees.
    pub dynamic: Vec<Symbol<'a>>,
    /// What the linker saw. It is empty if the file was stripped.
    pub full: Vec<Symbol<'a>>,
}

impl<'a> Image<'a> {
    /// `None` if the tables are damaged, or if the file lacks the sections that lead to them.
    pub fn symbols(&self) -> Option<Symbols<'a>> {
        match self.machine.is_64_bit {
            true => read::<FileHeader64<Endianness>>(self.bytes),
            false => read::<FileHeader32<Endianness>>(self.bytes),
        }
    }
}

fn read<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Symbols<'_>> {
    let header = Header::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, bytes).ok();
    let sections = sections.filter(|sections| !sections.is_empty())?;
    let versions = sections.versions(endian, bytes).ok()?;
    let table = |kind| {
        let table = sections.symbols(endian, bytes, kind).ok()?;
        let versions = versions.as_ref().filter(|_| kind == elf::SHT_DYNSYM);
        // The first entry of every table is empty.
        let symbols = table.enumerate().skip(1).map(|(index, entry)| {
            let number = versions.map(|all| (all, all.version_index(endian, index)));
            let version = match number {
                Some((all, number)) => all.version(number.index()).ok()?,
                None => None,
            };
            let name = table.symbol_name(endian, entry).ok()?;
            Some(Symbol {
                name: name.split(|byte| *byte == b'@').next()?,
                version: version.map(|version| version.name()),
                is_default: number.is_none_or(|(_, number)| !number.is_hidden()),
                is_defined: !entry.is_undefined(endian),
                is_foreign: version.is_some_and(|version| version.file().is_some()),
                binding: match entry.st_bind() {
                    elf::STB_LOCAL => Binding::Local,
                    elf::STB_GLOBAL => Binding::Global,
                    _ => Binding::Weak,
                },
                kind: match entry.st_type() {
                    elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
                    elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
                    elf::STT_TLS => SymbolKind::ThreadData,
                    _ => SymbolKind::Other,
                },
                size: entry.st_size(endian).into(),
            })
        });
        symbols.collect::<Option<Vec<_>>>()
    };
    Some(Symbols {
        dynamic: table(elf::SHT_DYNSYM)?,
        full: table(elf::SHT_SYMTAB)?,
    })
}

//! Proves from ELF files that a package can run on another build of a library.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use spkg_elf::{Binding, Container, Elf, Symbol, SymbolKind, Symbols, with_objects};
use spkg_host::tree::{Walk, if_found};
use spkg_store::METADATA;

type Bytes = Box<[u8]>;

/// Functions that every program or library may have, and that so are no sign of a copy.
const UNIVERSAL: [&[u8]; 4] = [b"main", b"_start", b"_init", b"_fini"];

/// What the old build of a library offered, and what of that the new one does not.
#[derive(Default)]
pub(super) struct Difference {
    name: String,
    /// The names under which its shared libraries are loaded, and whether each still can be.
    libraries: HashMap<OsString, bool>,
    losses: HashMap<Bytes, Vec<Loss>>,
    /// The functions that only it should hold.
    functions: HashSet<Bytes>,
    /// One of its static libraries.
    archive: Option<PathBuf>,
}

/// A symbol that is no longer as it was.
struct Loss {
    version: Option<Bytes>,
    is_default: bool,
    /// The old size and the new, of a datum that is still there.
    sizes: Option<(u64, u64)>,
}

/// How a package depends on a library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    Links,
    /// Through other packages that it links to.
    LinksIndirectly,
    Runs,
}

/// An ELF file of a prefix, or a member of a static library.
struct Object<'a> {
    /// From the prefix.
    file: &'a Path,
    container: Container,
    linkage: Elf,
    symbols: Option<Symbols<'a>>,
}

fn for_each_object(prefix: &Path, mut visit: impl FnMut(&Object<'_>)) -> io::Result<()> {
    for entry in Walk::below(prefix) {
        let entry = entry?;
        let file = entry.relative_to(prefix);
        if entry.kind.is_file() && !file.starts_with(METADATA) {
            with_objects(&entry.path, |image, container| {
                visit(&Object {
                    file,
                    container,
                    linkage: Elf::of(image),
                    symbols: image.symbols(),
                });
            })?;
        }
    }
    Ok(())
}

fn is_exported(symbol: &&Symbol<'_>) -> bool {
    symbol.is_defined && !symbol.is_foreign && symbol.binding != Binding::Local
}

impl Difference {
    /// Compares two prefixes of the package `name`.
    pub(super) fn between(name: &str, old: &Path, new: &Path) -> io::Result<Self> {
        let mut difference = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        let mut outcome = Ok(());
        for_each_object(old, |object| {
            if outcome.is_ok() {
                outcome = difference.add(object, old, new);
            }
        })?;
        outcome.map(|()| difference)
    }

    fn add(&mut self, object: &Object<'_>, old: &Path, new: &Path) -> io::Result<()> {
        let (none, linkage) = (Symbols::default(), &object.linkage);
        let symbols = object.symbols.as_ref().unwrap_or(&none);
        if object.container == Container::Archive {
            self.archive.get_or_insert_with(|| object.file.to_owned());
            self.add_functions(&symbols.full);
            return Ok(());
        }
        // Others load it by its soname, which is usually a link to the file.
        let by_soname = linkage.soname.iter();
        let mut by_soname = by_soname.map(|soname| object.file.with_file_name(soname));
        let loaded = by_soname.find(|link| old.join(link).exists());
        let loaded = loaded.as_deref().unwrap_or(object.file);
        let successor = Some(new.join(loaded)).filter(|file| file.is_file());
        let mut is_kept = false;
        if let Some(successor) = successor {
            if_found(with_objects(&successor, |image, _| {
                let now = Elf::of(image);
                is_kept = now.soname == linkage.soname && now.machine == linkage.machine;
                let offered = image.symbols().filter(|_| is_kept).unwrap_or_default();
                self.add_losses(&symbols.dynamic, &offered.dynamic);
            }))?;
        }
        if !is_kept {
            self.add_losses(&symbols.dynamic, &[]);
        }
        if linkage.is_shared && (linkage.soname.is_some() || linkage.interpreter.is_none()) {
            let name = loaded.file_name().unwrap_or_default().to_owned();
            // Without its symbols, nothing can be proved of what uses it.
            *self.libraries.entry(name).or_insert(true) &= is_kept && object.symbols.is_some();
            self.add_functions(&symbols.dynamic);
        }
        Ok(())
    }

    fn add_functions(&mut self, symbols: &[Symbol<'_>]) {
        let own = symbols.iter().filter(is_exported).filter(|it| {
            it.kind == SymbolKind::Function
                && it.binding == Binding::Global
                && !UNIVERSAL.contains(&it.name)
        });
        self.functions.extend(own.map(|it| it.name.into()));
    }

    fn add_losses(&mut self, before: &[Symbol<'_>], now: &[Symbol<'_>]) {
        let mut offered = HashMap::new();
        for symbol in now.iter().filter(is_exported) {
            offered.insert((symbol.name, symbol.version), symbol);
            if symbol.is_default {
                offered.insert((symbol.name, None), symbol);
            }
        }
        for old in before.iter().filter(is_exported) {
            let new = offered.get(&(old.name, old.version));
            let is_data = matches!(old.kind, SymbolKind::Data | SymbolKind::ThreadData);
            let sizes = match new.filter(|new| new.kind == old.kind) {
                Some(new) if is_data && new.size != old.size => Some((old.size, new.size)),
                Some(_) => continue,
                None => None,
            };
            self.losses.entry(old.name.into()).or_default().push(Loss {
                version: old.version.map(Into::into),
                is_default: old.is_default,
                sizes,
            });
        }
    }

    /// What is wrong with one file of a dependent.
    fn objection(&self, object: &Object<'_>) -> Option<String> {
        let name = &self.name;
        let Some(symbols) = &object.symbols else {
            return Some("has no symbol table that can be read".to_owned());
        };
        let is_gone = |library: &&OsStr| self.libraries.get(*library) == Some(&false);
        if let Some(library) = needed(object).find(is_gone) {
            let library = library.display();
            return Some(format!("needs {library}, which the new {name} lacks"));
        }
        let uses = match object.container {
            Container::Archive => &symbols.full,
            Container::File => &symbols.dynamic,
        };
        if let Some(broken) = uses.iter().find_map(|symbol| self.broken_use(symbol)) {
            return Some(broken);
        }
        let mut all = symbols.full.iter().chain(&symbols.dynamic);
        let copy = all.find(|it| {
            it.is_defined && it.kind == SymbolKind::Function && self.functions.contains(it.name)
        });
        if let Some(copy) = copy {
            let function = String::from_utf8_lossy(copy.name);
            return Some(format!("holds its own copy of {name}'s `{function}`"));
        }
        let may_hide_a_copy = symbols.full.is_empty()
            && object.container == Container::File
            && !self.is_loaded_by(object);
        let archive = self.archive.as_ref().filter(|_| may_hide_a_copy)?;
        let archive = archive.display();
        Some(format!(
            "is stripped, so it may hold a copy of {name}'s {archive}"
        ))
    }

    fn broken_use(&self, symbol: &Symbol<'_>) -> Option<String> {
        let is_copied_datum = symbol.kind == SymbolKind::Data && symbol.binding != Binding::Local;
        if symbol.is_defined && !is_copied_datum {
            return None;
        }
        let loss = self.losses.get(symbol.name)?.iter().find(|loss| {
            loss.version.as_deref() == symbol.version || symbol.version.is_none() && loss.is_default
        })?;
        let mut text = String::from_utf8_lossy(symbol.name).into_owned();
        if let Some(version) = symbol.version {
            text = format!("{text}@{}", String::from_utf8_lossy(version));
        }
        match loss.sizes {
            Some((old, new)) => Some(format!(
                "uses `{text}`, which had {old} bytes and now has {new}"
            )),
            // Each file that uses a C++ template has its own instance, and needs no other.
            None if symbol.is_defined && symbol.binding == Binding::Weak && !symbol.is_foreign => {
                None
            }
            None => Some(format!("uses `{text}`, which the new {} lacks", self.name)),
        }
    }

    fn is_loaded_by(&self, object: &Object<'_>) -> bool {
        needed(object).any(|library| self.libraries.contains_key(library))
    }
}

/// The file names of the libraries that an object asks for.
fn needed<'a>(object: &'a Object<'_>) -> impl Iterator<Item = &'a OsStr> {
    let paths = object.linkage.needed.iter();
    paths.filter_map(|path| Path::new(path).file_name())
}

/// Why the package in `prefix` cannot be shown to work after these changes to its dependencies.
pub(super) fn objection(
    prefix: &Path,
    changes: &[(&Difference, Tie)],
) -> io::Result<Option<String>> {
    let (mut first, mut has_code) = (None, false);
    let mut is_loaded = vec![false; changes.len()];
    for_each_object(prefix, |object| {
        has_code = true;
        for ((difference, _), is_loaded) in changes.iter().zip(&mut is_loaded) {
            *is_loaded |= difference.is_loaded_by(object);
            if first.is_none() {
                let objection = difference.objection(object);
                first = objection.map(|text| format!("{} {text}", object.file.display()));
            }
        }
    })?;
    // What it took from such a library is in its own files, where no symbol need show it.
    let mut unseen = changes.iter().zip(is_loaded).filter(|_| has_code);
    let unseen = unseen.find(|((difference, tie), is_loaded)| match tie {
        Tie::Links => !is_loaded,
        Tie::LinksIndirectly => difference.libraries.is_empty(),
        Tie::Runs => false,
    });
    Ok(first.or(unseen.map(|((difference, _), _)| {
        let name = &difference.name;
        format!("it loads no shared library of {name}, so it may have compiled {name} in")
    })))
}

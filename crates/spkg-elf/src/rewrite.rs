//! Changes to a file's search paths, its interpreter and the libraries that it needs.

use std::ops::Range;

use object::elf::{self, DynamicTag};

use crate::grow::Replacement;
use crate::image::Entry;
use crate::{Edit, Image};

const SEARCH_TAGS: [DynamicTag; 2] = [elf::DT_RPATH, elf::DT_RUNPATH];

/// What a path is to the loader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An RPATH or a RUNPATH: folders, separated by colons.
    SearchPath,
    /// The dynamic loader itself.
    Interpreter,
}

/// A search path that changes.
struct Change<'a> {
    entry: &'a Entry,
    old: Range<usize>,
    new: Vec<u8>,
}

impl Image<'_> {
    /// Where the strings are that [`Self::set_paths`] looks after.
    pub fn path_ranges(&self) -> Vec<Range<usize>> {
        let search_paths = self.search_paths().map(|(_, text)| text);
        search_paths.chain(self.interpreter.clone()).collect()
    }

    /// The edits that replace each search path, and the interpreter, by what `replace` makes of it.
    ///
    /// Nothing of an old path stays in the file but its last name. Paths that fit are rewritten
    /// where they are, and others go to a new segment. `None` if the file can take none.
    pub fn set_paths(&self, replace: impl Fn(Role, &[u8]) -> Vec<u8>) -> Option<Vec<Edit>> {
        let changed = |role, old: &Range<usize>| {
            let old = &self.bytes[old.clone()];
            Some(replace(role, old)).filter(|new| new != old)
        };
        let changes: Vec<_> = self
            .search_paths()
            .filter_map(|(entry, old)| {
                let new = changed(Role::SearchPath, &old)?;
                Some(Change { entry, old, new })
            })
            .collect();
        let interpreter = self.interpreter.as_ref();
        let interpreter = interpreter.and_then(|old| changed(Role::Interpreter, old));
        self.overwrite(&changes, interpreter.as_deref())
            .or_else(|| self.append(&changes, interpreter.as_deref()))
    }

    /// The edits that take the RPATH and the RUNPATH out of the file.
    pub fn remove_search_paths(&self) -> Vec<Edit> {
        let mut edits = self.remove_entries(|entry| SEARCH_TAGS.contains(&entry.tag));
        let erase = |(_, text)| Edit::erasing(self.unshared(&text));
        edits.extend(self.search_paths().map(erase));
        edits
    }

    /// The edits after which the file no longer asks for `library`.
    pub fn remove_needed(&self, library: &[u8]) -> Vec<Edit> {
        self.remove_entries(|entry| {
            let name = entry.text.clone().map(|text| &self.bytes[text]);
            entry.tag == elf::DT_NEEDED && name == Some(library)
        })
    }

    /// Moves the other entries up, and pads the table to its old size.
    fn remove_entries(&self, is_unwanted: impl Fn(&Entry) -> bool) -> Vec<Edit> {
        if !self.entries.iter().any(&is_unwanted) {
            return Vec::new();
        }
        let size = 2 * self.machine.word_size();
        let kept = self.entries.iter().filter(|entry| !is_unwanted(entry));
        let mut table: Vec<u8> = kept
            .flat_map(|entry| &self.bytes[entry.position..][..size])
            .copied()
            .collect();
        table.resize(self.entries.len() * size, 0);
        vec![Edit::at(self.entries[0].position, table)]
    }

    fn search_paths(&self) -> impl Iterator<Item = (&Entry, Range<usize>)> {
        let entries = self.entries.iter();
        entries
            .filter(|entry| SEARCH_TAGS.contains(&entry.tag))
            .filter_map(|entry| Some((entry, entry.text.clone()?)))
    }

    /// The part of a search path that is its alone. A linker stores a name such as `lib` as the end
    /// of a longer string, so what follows the last separator may be a symbol's name too.
    fn unshared(&self, path: &Range<usize>) -> Range<usize> {
        let mut bytes = self.bytes[path.clone()].iter();
        let last = bytes.rposition(|byte| b"/:".contains(byte));
        path.start..path.start + last.map_or(0, |position| position + 1)
    }

    fn overwrite(&self, changes: &[Change], interpreter: Option<&[u8]>) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for Change { entry, old, new } in changes {
            let unshared = self.unshared(old);
            let shared = &self.bytes[unshared.end..old.end];
            let gap = if new.len() < unshared.len() {
                0
            } else if new.ends_with(shared) || shared.ends_with(new) {
                old.len().checked_sub(new.len())?
            } else {
                return None;
            };
            edits.extend([
                Edit::erasing(unshared),
                Edit::at(old.start + gap, new.clone()),
                self.machine.set_entry(entry, entry.value + gap as u64),
            ]);
        }
        if let Some((new, old)) = interpreter.zip(self.interpreter.clone()) {
            old.len().checked_sub(new.len())?;
            edits.extend([Edit::erasing(old.clone()), Edit::at(old.start, new.into())]);
        }
        Some(edits)
    }

    fn append(&self, changes: &[Change], interpreter: Option<&[u8]>) -> Option<Vec<Edit>> {
        let (mut replacements, mut edits) = (Vec::new(), Vec::new());
        if let Some(new) = interpreter {
            replacements.push(Replacement {
                old: self.content_of_first(elf::PT_INTERP)?,
                content: [new, &[0]].concat(),
            });
        }
        if !changes.is_empty() {
            let old = self.string_table.clone()?;
            let mut content = self.bytes[old.clone()].to_vec();
            for change in changes {
                let dead = self.unshared(&change.old);
                content[dead.start - old.start..dead.end - old.start].fill(0);
                edits.push(self.machine.set_entry(change.entry, content.len() as u64));
                content.extend(change.new.iter().chain(&[0]));
            }
            let size = self.entries.iter().find(|it| it.tag == elf::DT_STRSZ)?;
            edits.push(self.machine.set_entry(size, content.len() as u64));
            replacements.push(Replacement { old, content });
        }
        edits.extend(self.grow(replacements)?);
        Some(edits)
    }
}

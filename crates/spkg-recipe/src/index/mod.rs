//! The index of one repository: what its recipes declare, without running them again.
//!
//! Opening it checks each `package.py`, and all else that recipes read while they loaded, for
//! edits. Patch files are checked later, when their recipe is decoded.

mod described;
mod format;
mod inputs;
mod load;
mod merge;
mod refresh;
pub(crate) mod stamp;
mod stored;
mod variants;

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use nix::fcntl::AtFlags;
use nix::sys::stat::{fstat, fstatat};
use serde::de::DeserializeOwned;
use spkg_spec::{DepTypes, Name};

pub(crate) use format::{Facts, Tables};
use format::{IndexFile, Part, Row};
use stamp::Stamp;
pub(crate) use stored::{Condition, HashSource, Piece};

use crate::worker::LazyLauncher;
use crate::{Details, Error, Failure, Progress, Recipe, Repository, Settings};
use spkg_host::parallel::map_in_order;

/// How many recipes a thread checks for edits at a time.
const SCAN_BATCH: usize = 512;
/// Checking is all system calls, which more threads than this do not speed up.
const SCAN_THREADS: usize = 4;

/// What an index depends on, besides its repository's files.
pub(crate) struct Context<'a> {
    pub(crate) settings: &'a Settings,
    /// All repositories in use, since recipes can import from any.
    pub(crate) repositories: &'a [Repository],
    pub(crate) launcher: &'a LazyLauncher,
    pub(crate) progress: &'a (dyn Fn(Progress) + Sync),
}

impl Context<'_> {
    /// A digest of which repositories are in use.
    fn layout(&self) -> String {
        stamp::digest(format!("{:?}", self.repositories).as_bytes())
    }
}

pub(crate) struct Index {
    path: PathBuf,
    file: IndexFile,
}

impl Index {
    /// Opens the index of the repository at `position`, and brings it up to date.
    pub(crate) fn open(context: &Context, position: usize) -> Result<Self, Error> {
        let repository = &context.repositories[position];
        let path = location(repository, context.settings);
        let file = match IndexFile::open(&path) {
            Some(file) if looks_current(&file, repository, context)? => file,
            _ => refresh::refresh(&path, context, position)?,
        };
        Ok(Self { path, file })
    }

    /// Sorted.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> {
        let rows = self.file.head.rows.iter();
        rows.filter(|row| row.has_recipe()).map(|row| &row.name)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.file.head.tables
    }

    pub(crate) fn entry(&self, name: &str) -> Option<Entry<'_>> {
        let rows = &self.file.head.rows;
        let first = rows.partition_point(|row| row.name.as_str() < name);
        let mut namesakes = rows[first..].iter().take_while(|row| row.name == name);
        let row = namesakes.find(|row| row.has_recipe())?;
        Some(Entry { index: self, row })
    }
}

/// One recipe in an index.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    index: &'a Index,
    row: &'a Row,
}

impl Entry<'_> {
    pub(crate) fn recipe(self) -> Result<Recipe, Error> {
        let mut stored = self.stored()?;
        stored
            .check_patch_files()
            .map_err(|failure| self.broken(failure))?;
        Ok(stored.recipe)
    }

    pub(crate) fn details(self) -> Result<Details, Error> {
        let moved = self
            .stored()?
            .check_patch_files()
            .map_err(|failure| self.broken(failure))?;
        let mut details = self.decode(Part::Details)?;
        moved.iter().for_each(|file| file.correct(&mut details));
        Ok(details)
    }

    /// Only a recipe that is not broken has this.
    pub(crate) fn hash_source(self) -> Result<HashSource, Error> {
        self.decode(Part::Source)
    }

    /// Empty for a broken recipe.
    pub(crate) fn dependency_names(self) -> Result<Vec<(Name, DepTypes)>, Error> {
        self.decode(Part::Dependencies)
    }

    pub(crate) fn facts(self) -> Result<Facts, Error> {
        self.decode(Part::Facts)
    }

    /// The files of the modules that the recipe imports, and others that it read.
    pub(crate) fn input_files(self) -> Result<Vec<PathBuf>, Error> {
        let ids = self.facts()?.inputs;
        let inputs = self.index.file.head.inputs.iter();
        let own = inputs.filter(|input| ids.contains(&input.id()));
        Ok(own
            .filter_map(inputs::Input::file)
            .filter(|path| path.is_file())
            .collect())
    }

    fn stored(self) -> Result<stored::StoredRecipe, Error> {
        let outcome: Result<_, Failure> = self.decode(Part::Recipe)?;
        outcome.map_err(|failure| self.broken(failure))
    }

    fn broken(self, failure: Failure) -> Error {
        Error::Broken {
            name: self.row.name.clone(),
            failure: Box::new(failure),
        }
    }

    fn decode<T: DeserializeOwned>(self, part: Part) -> Result<T, Error> {
        let bytes = self.index.file.read(self.row.range_of(part))?;
        postcard::from_bytes(&bytes).map_err(|_| Error::DamagedIndex(self.index.path.clone()))
    }
}

/// Recipes choose versions by platform and machine, so each host has its own index.
fn location(repository: &Repository, settings: &Settings) -> PathBuf {
    let version = env!("CARGO_PKG_VERSION");
    let distinction = format!("{repository:?} {:?} {version}", settings.host);
    let key = stamp::key(&repository.root, &distinction);
    settings
        .cache
        .join("index")
        .join(format!("{}-{key}", repository.namespace))
}

/// The quick check, by metadata alone.
fn looks_current(
    file: &IndexFile,
    repository: &Repository,
    context: &Context,
) -> Result<bool, Error> {
    let head = &file.head;
    let folder = fs_err::File::open(&repository.packages)?;
    Ok(head.folder_stamp == Stamp::of(fstat(&folder))
        && head
            .inputs
            .iter()
            .all(|input| input.looks_unchanged(context))
        && suspect_rows(&head.rows, &folder, context.settings.threads).is_empty())
}

/// The positions of the rows whose `package.py` does not have the stamp it had.
fn suspect_rows(rows: &[Row], packages: &(impl AsFd + Sync), threads: usize) -> Vec<usize> {
    let scan = |path: &mut Vec<u8>, &start: &usize| {
        let is_suspect = |&position: &usize| {
            let row = &rows[position];
            path.clear();
            path.extend_from_slice(row.folder.as_bytes());
            path.extend_from_slice(b"/package.py");
            row.stamp != Stamp::of(fstatat(packages, &path[..], AtFlags::empty()))
        };
        (start..rows.len().min(start + SCAN_BATCH))
            .filter(is_suspect)
            .collect::<Vec<_>>()
    };
    let starts: Vec<usize> = (0..rows.len()).step_by(SCAN_BATCH).collect();
    map_in_order(&starts, threads.min(SCAN_THREADS), Vec::new, scan).concat()
}

fn recipe_file(packages: &Path, folder: &str) -> PathBuf {
    packages.join(folder).join("package.py")
}

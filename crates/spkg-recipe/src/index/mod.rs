//! The index of one repository: what its recipes declare, without running them again.
//!
//! All that recipes read while they loaded is checked for edits. Each `package.py` is checked
//! as far as the answer depends on it, and patch files when their recipe is decoded or a solve has
//! applied them.

mod checks;
mod described;
mod format;
mod inputs;
mod load;
mod merge;
mod needs;
mod parsing;
mod patch_checks;
mod place;
mod refresh;
mod rows;
mod scan;
mod setters;
pub(crate) mod stamp;
mod stored;
mod variants;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use nix::sys::stat::fstat;
use serde::de::DeserializeOwned;
use spkg_host::once;
use spkg_spec::{DepTypes, Name};

use checks::Checks;
use format::IndexFile;
pub(crate) use format::{Facts, Tables};
pub use needs::Possible;
use place::Place;
use refresh::{Health, refresh};
use rows::Part;
use stamp::Stamp;
use stored::{ChangedPatch, StoredRecipe};
pub(crate) use stored::{Code, Condition, HashSource, Piece};

use spkg_python::Failure;

use crate::python::LazyLauncher;
use crate::{Details, Error, Progress, Recipe, Repository, Settings, bundled};

/// What an index depends on, besides its repository's files.
#[derive(Clone, Copy)]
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
    /// Of its repository, among those in use.
    position: usize,
    file: Arc<IndexFile>,
    /// `None` if the file is known to be up to date.
    checks: Option<Checks>,
    /// The table of setters and the file that it numbers the rows of, once it has been searched.
    setters: OnceLock<(Arc<IndexFile>, Vec<u8>)>,
    /// The table of needs, once it has been asked for.
    needs: OnceLock<Vec<u8>>,
    /// The file that replaced this one, once a part of it proved damaged.
    repaired: OnceLock<Arc<IndexFile>>,
}

impl Index {
    /// Opens the index of the repository at `position`, and brings it up to date.
    pub(crate) fn open(context: &Context, position: usize) -> Result<Self, Error> {
        let mut plausible = Self::plausible(context, position);
        if let Some(index) = plausible.find(|it| it.is_current(context)) {
            return Ok(index);
        }
        let place = Place::of(context, position);
        let file = refresh(&place, context, position, Health::Presumed)?;
        Ok(Self::new(file, None, position))
    }

    /// Opens the index as it is. `None` if there is none, or a glance shows that it is out of date.
    pub(crate) fn presume(context: &Context, position: usize) -> Option<Self> {
        let mut plausible = Self::plausible(context, position);
        let newest = plausible.next()?;
        // Only a choice between two is worth waiting for the check of their inputs.
        match plausible.next() {
            Some(other) if !newest.are_inputs_unchanged(context) => Some(other),
            _ => Some(newest),
        }
    }

    /// The user's index and the site's, as far as they pass a glance.
    fn plausible<'a>(context: &'a Context, position: usize) -> impl Iterator<Item = Self> + 'a {
        let repository = &context.repositories[position];
        let files = Place::of(context, position).newest_first().into_iter();
        files.filter_map(move |path| {
            let file = Arc::new(IndexFile::open(&path)?);
            let packages = fs_err::File::open(&repository.packages).ok()?;
            let (head, settings) = (&file.head, context.settings);
            let sealed = settings.sealed_around(repository);
            let looks_current = head.folder_stamp == Stamp::of(fstat(&packages))
                && sealed.is_none_or(|it| head.checkout_stamp.matches(&it.git_index()));
            let checks = Checks::new(
                file.clone(),
                packages,
                settings.threads,
                sealed.map(|it| it.seal),
            );
            looks_current.then(|| Self::new(file, Some(checks), position))
        })
    }

    fn new(file: Arc<IndexFile>, checks: Option<Checks>, position: usize) -> Self {
        Self {
            position,
            file,
            checks,
            setters: OnceLock::new(),
            needs: OnceLock::new(),
            repaired: OnceLock::new(),
        }
    }

    /// Starts, on other threads, what [`Self::is_current_for_solve`] will wait for.
    pub(crate) fn begin_checks(&self) {
        self.checks.iter().for_each(Checks::begin);
    }

    /// Makes the checks that are due so far, so that the verdicts below have less to wait for.
    pub(crate) fn check_ahead(&self, context: &Context) {
        self.passes(context, Checks::are_recipes_read_so_far_unedited);
    }

    pub(crate) fn is_current(&self, context: &Context) -> bool {
        self.passes(context, Checks::vouch_for_all)
    }

    pub(crate) fn is_current_for_solve(&self, context: &Context) -> bool {
        self.passes(context, Checks::vouch_for_solve)
    }

    pub(crate) fn is_current_as_read(&self, context: &Context) -> bool {
        self.passes(context, Checks::vouch_for_read)
    }

    fn are_inputs_unchanged(&self, context: &Context) -> bool {
        self.passes(context, |_| true)
    }

    fn passes(&self, context: &Context, check: impl Fn(&Checks) -> bool) -> bool {
        (self.checks.as_ref()).is_none_or(|it| it.vouch_for_inputs(context) && check(it))
    }

    pub(crate) fn is_known_to_be_outdated(&self) -> bool {
        self.checks.as_ref().is_some_and(Checks::have_failed)
    }

    /// Notes that an answer depends on the patches with these checksums.
    pub(crate) fn note_applied(&self, checksums: &[Name]) {
        if let Some(checks) = &self.checks {
            checks.patches().note_applied(checksums);
        }
    }

    /// Sorted.
    pub(crate) fn names(&self) -> impl Iterator<Item = Name> {
        let rows = self.file.rows.iter();
        rows.filter(|row| row.has_recipe()).map(|row| row.name)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.file.head.tables
    }

    /// The recipes that may give a package's variant a value, or with none, any value.
    pub(crate) fn setters(
        &self,
        setting: (&str, &str, Option<&str>),
        context: &Context,
    ) -> Result<impl Iterator<Item = Name>, Error> {
        let (file, table) = self.setter_table(context)?;
        let rows = setters::rows_that_set(table, setting);
        Ok(rows.filter_map(|row| Some(file.rows.get(row)?.name)))
    }

    fn setter_table(&self, context: &Context) -> Result<&(Arc<IndexFile>, Vec<u8>), Error> {
        let read = |file: &Arc<IndexFile>| {
            Some((Arc::clone(file), file.checked(file.head.setters.clone())?))
        };
        once(&self.setters, || self.read(context, read))
    }

    /// Reads the tables that a solve searches. Whoever needs one that is damaged will report that.
    pub(crate) fn read_tables(&self, context: &Context) {
        let _ = (self.setter_table(context), self.needs(context));
    }

    /// The table that [`Possible`] is made from.
    pub(crate) fn needs(&self, context: &Context) -> Result<&[u8], Error> {
        let read = |file: &Arc<IndexFile>| file.checked(file.head.needs.clone());
        once(&self.needs, || self.read(context, read)).map(Vec::as_slice)
    }

    pub(crate) fn entry<'a>(&'a self, name: &str, context: Context<'a>) -> Option<Entry<'a>> {
        let (position, row) = self.file.rows.find(name)?;
        Some(Entry {
            context,
            index: self,
            row,
            position,
        })
    }

    /// Gives what `read` finds in the file. If it finds damage, the damaged recipes are loaded
    /// again, and it is given the file that results.
    fn read<T>(
        &self,
        context: &Context,
        read: impl Fn(&Arc<IndexFile>) -> Option<T>,
    ) -> Result<T, Error> {
        if let Some(found) = read(&self.file) {
            return Ok(found);
        }
        let place = Place::of(context, self.position);
        let repaired = match self.repaired.get() {
            Some(file) => file,
            None => {
                let file = refresh(&place, context, self.position, Health::Damaged)?;
                self.repaired.get_or_init(|| file)
            }
        };
        read(repaired).ok_or(Error::DamagedIndex(place.own))
    }
}

/// One recipe in an index.
pub(crate) struct Entry<'a> {
    context: Context<'a>,
    index: &'a Index,
    row: rows::Row,
    position: usize,
}

impl Entry<'_> {
    pub(crate) fn recipe(&self) -> Result<Recipe, Error> {
        let mut stored = self.stored()?;
        if let Some(checks) = &self.index.checks {
            checks.patches().put_off(self.position, &mut stored);
        }
        self.check_patch_files(&mut stored)?;
        Ok(stored.recipe)
    }

    pub(crate) fn details(&self) -> Result<Details, Error> {
        let moved = match &self.index.checks {
            Some(checks) if checks.patches().is_put_off(self.position) => Vec::new(),
            _ => self.check_patch_files(&mut self.stored()?)?,
        };
        let mut details = self.decode(Part::Details)?;
        moved.iter().for_each(|file| file.correct(&mut details));
        Ok(details)
    }

    pub(crate) fn about(&self) -> Result<crate::About, Error> {
        Ok(self.decode::<Details>(Part::Details)?.about)
    }

    /// Only a recipe that is not broken has this.
    pub(crate) fn hash_source(&self) -> Result<HashSource, Error> {
        self.decode(Part::Source)
    }

    /// Empty for a broken recipe.
    pub(crate) fn dependency_names(&self) -> Result<Vec<(Name, DepTypes)>, Error> {
        Ok(self.facts()?.dependencies)
    }

    pub(crate) fn facts(&self) -> Result<Facts, Error> {
        self.decode(Part::Facts)
    }

    /// The files of the modules that the recipe imports, and others that it read.
    pub(crate) fn input_files(&self) -> Result<Vec<PathBuf>, Error> {
        let ids = self.facts()?.inputs;
        let inputs = self.index.file.head.inputs.iter();
        let own = inputs.filter(|input| ids.contains(&input.id()));
        Ok(own
            .filter_map(inputs::Input::file)
            .filter(|path| path.is_file())
            .collect())
    }

    fn check_patch_files(&self, stored: &mut StoredRecipe) -> Result<Vec<ChangedPatch>, Error> {
        let repository = &self.context.repositories[self.index.position];
        stored
            .check_patch_files(|| bundled::mend(repository))
            .map_err(|failure| self.broken(failure))
    }

    fn stored(&self) -> Result<StoredRecipe, Error> {
        let outcome: Result<_, Failure> = self.decode(Part::Recipe)?;
        outcome.map_err(|failure| self.broken(failure))
    }

    fn broken(&self, failure: Failure) -> Error {
        Error::Broken {
            name: self.row.name.clone(),
            failure: Box::new(failure),
        }
    }

    fn decode<T: DeserializeOwned>(&self, part: Part) -> Result<T, Error> {
        if let Some(checks) = &self.index.checks {
            checks.note_read(self.position);
        }
        self.index.read(&self.context, |file| {
            match Arc::ptr_eq(file, &self.index.file) {
                true => file.decode(&self.row, part),
                false => file.decode(&file.rows.find(&self.row.name)?.1, part),
            }
        })
    }
}

fn recipe_file(packages: &Path, folder: &str) -> PathBuf {
    packages.join(folder).join("package.py")
}

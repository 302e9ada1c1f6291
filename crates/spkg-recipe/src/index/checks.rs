//! How much of an index has been compared with the files, and what that vouches for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::Context;
use super::format::IndexFile;
use super::patch_checks::PatchChecks;
use super::scan::{Scan, looks_unedited};
use crate::settings::Seal;

/// The checks of an index that has not just been brought up to date. Each runs when first needed.
pub(super) struct Checks {
    file: Arc<IndexFile>,
    packages: Arc<fs_err::File>,
    threads: usize,
    seal: Option<Seal>,
    of_inputs: OnceLock<bool>,
    of_all: OnceLock<Scan>,
    of_unsealed: OnceLock<Scan>,
    /// The positions of the rows that have been read, and whether each has been found unedited.
    read: Mutex<BTreeMap<usize, bool>>,
    patches: Mutex<PatchChecks>,
}

impl Checks {
    pub(super) fn new(
        file: Arc<IndexFile>,
        packages: fs_err::File,
        threads: usize,
        seal: Option<Seal>,
    ) -> Self {
        Self {
            file,
            packages: Arc::new(packages),
            threads,
            seal,
            of_inputs: OnceLock::new(),
            of_all: OnceLock::new(),
            of_unsealed: OnceLock::new(),
            read: Mutex::default(),
            patches: Mutex::default(),
        }
    }

    pub(super) fn note_read(&self, position: usize) {
        self.read().entry(position).or_default();
    }

    fn read(&self) -> MutexGuard<'_, BTreeMap<usize, bool>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn patches(&self) -> MutexGuard<'_, PatchChecks> {
        self.patches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the part of [`Self::vouch_for_solve`] that need not wait for the solve.
    pub(super) fn begin(&self) {
        self.of_unsealed();
        if self.of_all.get().is_none() {
            self.patches().begin();
        }
    }

    /// Whether all that recipes read while they loaded, apart from their own files, is unchanged.
    pub(super) fn vouch_for_inputs(&self, context: &Context) -> bool {
        let mut inputs = self.file.head.inputs.iter();
        *(self.of_inputs).get_or_init(|| inputs.all(|input| input.looks_unchanged(context)))
    }

    pub(super) fn vouch_for_all(&self) -> bool {
        self.of_all().suspects().is_empty() && self.patches().vouch_for_all()
    }

    /// Whether the recipes that were read are unedited, and so are the patches that were applied
    /// and all recipes that the seal leaves open.
    pub(super) fn vouch_for_solve(&self) -> bool {
        self.of_unsealed().suspects().is_empty()
            && self.are_read_recipes_unedited()
            && self.patches().vouch_for_applied()
    }

    pub(super) fn vouch_for_read(&self) -> bool {
        self.are_read_recipes_unedited() && self.patches().vouch_for_all()
    }

    fn are_read_recipes_unedited(&self) -> bool {
        // A scan of all recipes covers these. Its verdict stands for the rest of the command, so
        // that an edit during a long install does not stop the builds that are still to come.
        if self.of_all.get().is_some() {
            return self.vouch_for_all();
        }
        self.are_recipes_read_so_far_unedited()
    }

    /// It can run beside a solve: it holds no lock while it looks, and leaves the patches alone.
    pub(super) fn are_recipes_read_so_far_unedited(&self) -> bool {
        let read = self.read().clone();
        let mut open = read.into_iter().filter(|(_, is_unedited)| !is_unedited);
        self.of_all.get().is_some()
            || open.all(|(position, _)| {
                let is_unedited = looks_unedited(&self.file, position, &self.packages);
                self.read().insert(position, is_unedited);
                is_unedited
            })
    }

    /// Whether an input has changed, or a scan has all but ended and has found an edit.
    pub(super) fn have_failed(&self) -> bool {
        let mut scans = self.of_all.get().into_iter().chain(self.of_unsealed.get());
        self.of_inputs.get() == Some(&false)
            || scans.any(|scan| scan.is_nearly_done() && !scan.suspects().is_empty())
    }

    fn of_all(&self) -> &Scan {
        self.of_all
            .get_or_init(|| self.scan((0..self.file.rows.len()).collect()))
    }

    fn of_unsealed(&self) -> &Scan {
        match self.seal {
            None => self.of_all(),
            Some(Seal::Declared) => self.of_unsealed.get_or_init(|| self.scan(Vec::new())),
            Some(Seal::ReadOnlyFiles) => self
                .of_unsealed
                .get_or_init(|| self.scan(self.file.head.writable.clone())),
        }
    }

    fn scan(&self, rows: Vec<usize>) -> Scan {
        Scan::start(self.file.clone(), self.packages.clone(), self.threads, rows)
    }
}

//! How much of an index has been compared with the files, and what that vouches for.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::format::IndexFile;
use super::scan::{Scan, looks_unedited};
use crate::settings::Seal;

/// The checks of an index that has not just been brought up to date. Each runs when first needed.
pub(super) struct Checks {
    file: Arc<IndexFile>,
    packages: Arc<fs_err::File>,
    threads: usize,
    seal: Option<Seal>,
    of_all: OnceLock<Scan>,
    of_unsealed: OnceLock<Scan>,
    /// The positions of the rows that have been read, and not yet found unedited.
    read: Mutex<BTreeSet<usize>>,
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
            of_all: OnceLock::new(),
            of_unsealed: OnceLock::new(),
            read: Mutex::default(),
        }
    }

    pub(super) fn note_read(&self, position: usize) {
        self.read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(position);
    }

    /// Starts the part of [`Self::vouch_for_solve`] that need not wait for the solve.
    pub(super) fn begin(&self) {
        self.of_unsealed();
    }

    pub(super) fn vouch_for_all(&self) -> bool {
        self.of_all().suspects().is_empty()
    }

    /// Whether the recipes that were read are unedited, and so are all that the seal leaves open.
    pub(super) fn vouch_for_solve(&self) -> bool {
        self.of_unsealed().suspects().is_empty() && (self.seal.is_none() || self.vouch_for_read())
    }

    pub(super) fn vouch_for_read(&self) -> bool {
        // A scan of all recipes covers these. Its verdict stands for the rest of the command, so
        // that an edit during a long install does not stop the builds that are still to come.
        if self.of_all.get().is_some() {
            return self.vouch_for_all();
        }
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.retain(|&position| !looks_unedited(&self.file.head.rows[position], &self.packages));
        read.is_empty()
    }

    /// Whether a scan has all but ended, and has found an edit.
    pub(super) fn have_failed(&self) -> bool {
        let mut scans = self.of_all.get().into_iter().chain(self.of_unsealed.get());
        scans.any(|scan| scan.is_nearly_done() && !scan.suspects().is_empty())
    }

    fn of_all(&self) -> &Scan {
        let (file, packages) = (self.file.clone(), self.packages.clone());
        self.of_all
            .get_or_init(|| Scan::start(file, packages, self.threads, |_| true))
    }

    fn of_unsealed(&self) -> &Scan {
        let Some(seal) = self.seal else {
            return self.of_all();
        };
        let (file, packages) = (self.file.clone(), self.packages.clone());
        self.of_unsealed.get_or_init(|| {
            Scan::start(file, packages, self.threads, |row| {
                seal == Seal::ReadOnlyFiles && !row.stamp.is_read_only()
            })
        })
    }
}

//! Looks at the metadata of many `package.py` files, on other threads.
//!
//! Any recipe may begin to provide a virtual, and an edit in place shows on no folder. So this one
//! system call for each recipe that can be written is the least that can vouch for an index. It need
//! not be waited for, though, until something is about to depend on it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use nix::fcntl::AtFlags;
use nix::sys::stat::fstatat;

use super::format::IndexFile;
use super::stamp::Stamp;

/// How many recipes a thread takes at a time.
const BATCH: usize = 128;
/// It is all system calls, which more threads than this do not speed up.
const MOST_THREADS: usize = 4;

pub(super) struct Scan {
    work: Arc<Work>,
    helpers: Mutex<Vec<JoinHandle<Vec<usize>>>>,
    suspects: OnceLock<Vec<usize>>,
}

struct Work {
    index: Arc<IndexFile>,
    packages: Arc<fs_err::File>,
    /// The positions of the rows to look at.
    rows: Vec<usize>,
    next: AtomicUsize,
}

impl Scan {
    /// Starts on the rows at these positions, on all but one of `threads`. That one joins in when
    /// it asks for the outcome.
    pub(super) fn start(
        index: Arc<IndexFile>,
        packages: Arc<fs_err::File>,
        threads: usize,
        rows: Vec<usize>,
    ) -> Self {
        let batches = rows.len().div_ceil(BATCH);
        let work = Arc::new(Work {
            index,
            packages,
            rows,
            next: AtomicUsize::new(0),
        });
        let spawn = |_| {
            let work = Arc::clone(&work);
            thread::Builder::new().spawn(move || work.share()).ok()
        };
        let helpers = (1..threads.min(MOST_THREADS).min(batches)).filter_map(spawn);
        Self {
            helpers: Mutex::new(helpers.collect()),
            work,
            suspects: OnceLock::new(),
        }
    }

    /// The positions of the rows whose `package.py` does not have the stamp it had.
    pub(super) fn suspects(&self) -> &[usize] {
        self.suspects.get_or_init(|| {
            let mut suspects = self.work.share();
            let mut helpers = self.helpers.lock().unwrap_or_else(PoisonError::into_inner);
            for helper in helpers.drain(..) {
                let share = helper.join();
                suspects.extend(share.unwrap_or_else(|cause| std::panic::resume_unwind(cause)));
            }
            suspects
        })
    }

    /// Whether [`Self::suspects`] would hardly wait.
    pub(super) fn is_nearly_done(&self) -> bool {
        self.work.next.load(Ordering::Relaxed) >= self.work.rows.len()
    }
}

impl Work {
    fn share(&self) -> Vec<usize> {
        let mut suspects = Vec::new();
        loop {
            let start = self.next.fetch_add(BATCH, Ordering::Relaxed);
            let Some(rest) = self.rows.get(start..) else {
                return suspects;
            };
            let is_suspect = |&at: &usize| !looks_unedited(&self.index, at, &self.packages);
            suspects.extend(rest.iter().copied().take(BATCH).filter(is_suspect));
        }
    }
}

/// Whether a row's `package.py`, below the open folder `packages`, has the stamp that it had.
pub(super) fn looks_unedited(index: &IndexFile, position: usize, packages: &fs_err::File) -> bool {
    index.rows.stamp(position).is_some_and(|(folder, stamp)| {
        let path = [folder, b"/package.py"].concat();
        stamp == Stamp::of(fstatat(packages, &path[..], AtFlags::empty()))
    })
}

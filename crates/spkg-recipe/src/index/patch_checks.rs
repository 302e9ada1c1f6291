//! Puts off looking at patch files while a solve runs ahead of its checks.
//!
//! The recipes that a solve reads name hundreds of patches, and its answer applies a few. An edit
//! to any other cannot change that answer.

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::Name;

use super::stored::{PatchFile, StoredRecipe};

#[derive(Default)]
pub(super) struct PatchChecks {
    is_putting_off: bool,
    /// By the position of their recipe's row, each with the checksum that the index has for it.
    unchecked: FxHashMap<usize, Vec<(PatchFile, Name)>>,
    /// The checksums of the patches that some node has been given.
    applied: FxHashSet<Name>,
}

impl PatchChecks {
    pub(super) fn begin(&mut self) {
        self.is_putting_off = true;
    }

    /// Takes the recipe's patch files to check later, if a solve is running ahead.
    pub(super) fn put_off(&mut self, position: usize, stored: &mut StoredRecipe) {
        if self.is_putting_off {
            self.unchecked.insert(position, stored.take_patch_files());
        }
    }

    pub(super) fn is_put_off(&self, position: usize) -> bool {
        self.is_putting_off && self.unchecked.contains_key(&position)
    }

    pub(super) fn note_applied(&mut self, checksums: &[Name]) {
        self.applied.extend(checksums.iter().cloned());
    }

    /// Whether the patches that were applied are unedited. Nothing more is put off.
    pub(super) fn vouch_for_applied(&mut self) -> bool {
        self.vouch(false)
    }

    /// Whether all that were put off are unedited. Nothing more is put off.
    pub(super) fn vouch_for_all(&mut self) -> bool {
        self.vouch(true)
    }

    fn vouch(&mut self, for_all: bool) -> bool {
        self.is_putting_off = false;
        let counts = |sha256: &Name| for_all || self.applied.contains(sha256);
        self.unchecked.values_mut().all(|files| {
            files.retain(|(file, sha256)| !counts(sha256) || !file.still_has(sha256));
            !files.iter().any(|(_, sha256)| counts(sha256))
        })
    }
}

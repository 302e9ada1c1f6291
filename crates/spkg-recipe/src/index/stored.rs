//! What the index keeps of a recipe, beyond the public types.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use smol_str::SmolStr;
use spkg_python::Failure;
use spkg_spec::{Name, Spec};

use super::stamp::{Stamp, digest_of_path};
use crate::{Details, Location, PatchLocation, Recipe};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRecipe {
    pub(super) recipe: Recipe,
    pub(super) patch_files: Vec<PatchFile>,
}

/// The file of a patch. Its checksum needs no Python, so an edit is picked up on decoding.
#[derive(Serialize, Deserialize)]
pub(super) struct PatchFile {
    pub(super) order: u32,
    pub(super) at: Location,
    /// The first that exists is the patch.
    pub(super) candidates: Vec<PathBuf>,
    /// Of the first few candidates, up to the one that existed.
    pub(super) stamps: Vec<Stamp>,
}

/// A patch file that is not as the index has it.
pub(super) struct ChangedPatch {
    order: u32,
    path: PathBuf,
    sha256: SmolStr,
}

impl StoredRecipe {
    /// Leaves [`Self::check_patch_files`] nothing to do. Each file comes with its indexed checksum.
    pub(super) fn take_patch_files(&mut self) -> Vec<(PatchFile, Name)> {
        let recipe = &self.recipe;
        let for_others = recipe.dependencies.iter().flat_map(|each| &each.patches);
        let patches: Vec<_> = recipe.patches.iter().chain(for_others).collect();
        let with_checksum = |file: PatchFile| {
            let patch = patches.iter().find(|patch| patch.order == file.order)?;
            Some((file, patch.sha256.clone()))
        };
        self.patch_files
            .drain(..)
            .filter_map(with_checksum)
            .collect()
    }

    /// Corrects the checksums of patches whose files have changed, and lists those. `mend` is called
    /// before any such file is read.
    pub(super) fn check_patch_files(
        &mut self,
        mend: impl Fn(),
    ) -> Result<Vec<ChangedPatch>, Failure> {
        let suspects = self
            .patch_files
            .iter()
            .filter(|file| !file.looks_unchanged());
        let changed: Vec<_> = suspects
            .inspect(|_| mend())
            .map(|file| file.read(&self.recipe))
            .collect::<Result<_, _>>()?;
        if !changed.is_empty() {
            let for_others = self
                .recipe
                .dependencies
                .iter_mut()
                .flat_map(|each| &mut each.patches);
            for patch in self.recipe.patches.iter_mut().chain(for_others) {
                if let Some(file) = changed.iter().find(|file| file.order == patch.order) {
                    patch.sha256.clone_from(&file.sha256);
                }
            }
        }
        Ok(changed)
    }
}

impl PatchFile {
    pub(super) fn still_has(&self, sha256: &str) -> bool {
        let digest = || self.candidates.iter().find_map(|path| digest_of_path(path));
        self.looks_unchanged() || digest().is_some_and(|found| found == sha256)
    }

    fn looks_unchanged(&self) -> bool {
        let mut pairs = self.stamps.iter().zip(&self.candidates);
        !self.stamps.is_empty() && pairs.all(|(stamp, path)| stamp.matches(path))
    }

    fn read(&self, recipe: &Recipe) -> Result<ChangedPatch, Failure> {
        let read = |path: &PathBuf| {
            let sha256 = digest_of_path(path)?.into();
            Some(ChangedPatch {
                order: self.order,
                path: path.clone(),
                sha256,
            })
        };
        self.candidates.iter().find_map(read).ok_or_else(|| {
            let place = recipe.place(self.at);
            let wanted = self.candidates.first().cloned().unwrap_or_default();
            let message = format!("the patch {} does not exist", wanted.display());
            Failure::at(place.file, Some(place.line), message)
        })
    }
}

impl ChangedPatch {
    pub(super) fn correct(&self, details: &mut Details) {
        if let Some(patch) = details.patches.get_mut(self.order as usize) {
            patch.location = PatchLocation::File(self.path.clone());
            patch.sha256.clone_from(&self.sha256);
        }
    }
}

/// What the package hash is computed from.
#[derive(Serialize, Deserialize)]
pub(crate) struct HashSource {
    /// The checksum, commit or revision of each of [`Recipe::versions`]; empty where there is none.
    pub(crate) source_ids: Vec<String>,
    pub(crate) code: Code,
}

/// A recipe's canonical source.
#[derive(Serialize, Deserialize)]
pub(crate) enum Code {
    /// The source is the same for every node, so its digest is enough.
    Digest([u8; 20]),
    Pieces(Vec<Piece>),
}

impl Code {
    pub(super) fn new(pieces: Vec<Piece>) -> Self {
        if pieces.iter().any(|piece| piece.method.is_some()) {
            return Self::Pieces(pieces);
        }
        Self::Digest(Self::digest_of(&pieces))
    }

    /// The SHA-1 of the source that consists of `pieces`.
    pub(crate) fn digest_of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> [u8; 20] {
        let text: String = pieces.into_iter().map(|it| it.text.as_str()).collect();
        let digest = Sha1::new().chain_update(text.trim()).chain_update("\n");
        digest.finalize().into()
    }
}

/// A stretch of a recipe's canonical source.
#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    pub(crate) text: String,
    /// Set if the text is one definition of a method that has `@when` alternatives.
    pub(crate) method: Option<SmolStr>,
    /// One for each decorator of that definition.
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Condition {
    Known(bool),
    Spec(Box<Spec>),
    /// Another decorator, or a `when` whose argument is computed.
    Unknown,
}

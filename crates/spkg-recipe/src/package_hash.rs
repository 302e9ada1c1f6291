//! Spack's package hash: a digest of a node's recipe, sources and patches.

use std::sync::{Arc, PoisonError};

use data_encoding::BASE32;
use sha2::{Digest, Sha256};
use spkg_spec::{Name, Node};

use crate::index::{Code, Condition, HashSource, Piece};
use crate::{Error, Recipe, Recipes};

impl Recipes {
    /// The package hash of a node whose patches and dependencies are decided. Starts no Python.
    pub fn package_hash(&self, node: &Node) -> Result<Name, Error> {
        let name = self.name_for(node);
        let recipe = self.get(&name)?;
        let source = self.hash_source(&name, &recipe)?;
        let holds = |condition: &Condition| match condition {
            Condition::Known(holds) => Some(*holds),
            Condition::Spec(spec) => {
                Some(node.satisfies_with(spec, &|node, spec| self.provides(node, spec)))
            }
            Condition::Unknown => None,
        };
        let code = match &source.code {
            Code::Digest(digest) => *digest,
            Code::Pieces(pieces) => digest_of_code(pieces, holds),
        };

        let patches = self.patches(node)?;
        let mut parts: Vec<_> = patches
            .iter()
            .map(|patch| format!("{}:{}", patch.sha256, patch.level))
            .collect();
        parts.push(source_id(node, &recipe, &source).to_owned());
        parts.push(base32(&code));
        parts.sort();
        Ok(base32(&Sha256::digest(parts.concat())).into())
    }

    /// What the package hash takes from `recipe`, which `name` stands for.
    pub(crate) fn hash_source(
        &self,
        name: &str,
        recipe: &Recipe,
    ) -> Result<Arc<HashSource>, Error> {
        let (key, known) = (
            (recipe.namespace.clone(), recipe.name.clone()),
            &self.hash_sources,
        );
        if let Some(source) = known
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
        {
            return Ok(Arc::clone(source));
        }
        let source = Arc::new(self.entry(name)?.hash_source()?);
        let mut known = known.write().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::clone(known.entry(key).or_insert(source)))
    }
}

fn base32(bytes: &[u8]) -> String {
    BASE32.encode(bytes).to_ascii_lowercase()
}

/// The checksum, commit or revision that fixes the node's sources, if any does.
fn source_id<'a>(node: &'a Node, recipe: &'a Recipe, source: &'a HashSource) -> &'a str {
    let pinned = node
        .variants
        .value("commit")
        .and_then(|commit| commit.values().first());
    let id = if !recipe.has_code {
        None
    } else if let Some(commit) = pinned {
        Some(commit.as_str())
    } else if node.version.is_git() {
        let release = || {
            recipe
                .version(&node.version.ref_version()?)?
                .commit
                .as_deref()
        };
        node.version.git_commit().or_else(release)
    } else {
        let position = recipe
            .versions
            .iter()
            .position(|each| each.version == node.version);
        position
            .and_then(|position| source.source_ids.get(position))
            .map(String::as_str)
    };
    id.unwrap_or_default()
}

/// The digest of the recipe's code, with only those definitions of each method that the node might run.
fn digest_of_code(pieces: &[Piece], holds: impl Fn(&Condition) -> Option<bool>) -> [u8; 20] {
    let is_kept = |piece: &&Piece| {
        let alternatives = pieces.iter().filter(|other| other.method == piece.method);
        piece.method.is_none()
            || candidates(alternatives, &holds).any(|kept| std::ptr::eq(kept, *piece))
    };
    Code::digest_of(pieces.iter().filter(is_kept))
}

/// The definitions of one method that are not ruled out.
///
/// One whose conditions all hold stands alone, but only if it overrides an unconditional one.
fn candidates<'a>(
    definitions: impl Iterator<Item = &'a Piece>,
    holds: impl Fn(&Condition) -> Option<bool>,
) -> impl Iterator<Item = &'a Piece> {
    let mut kept: Vec<&Piece> = Vec::new();
    for definition in definitions {
        let outcomes: Vec<_> = definition.conditions.iter().map(&holds).collect();
        let has_default = kept
            .first()
            .is_some_and(|first| first.conditions.is_empty());
        if has_default && outcomes.iter().all(|outcome| *outcome == Some(true)) {
            return vec![definition].into_iter();
        }
        if !outcomes.contains(&Some(false)) {
            kept.push(definition);
        }
    }
    kept.into_iter()
}

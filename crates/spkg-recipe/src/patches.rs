//! Which patches a node gets, and where they are.

use spkg_spec::{Name, Node};

use crate::{Error, Patch, PatchDetails, Recipes};

/// The checksums of a node's patches, in the order of application.
///
/// `applicable` pairs each patch whose conditions hold with the name of the recipe that declares
/// it: first the node's own, then those of its dependents, each in the order of its list.
pub fn patch_order<'a>(applicable: impl IntoIterator<Item = (&'a str, &'a Patch)>) -> Vec<Name> {
    let mut patches: Vec<(&str, &Patch)> = Vec::new();
    for (owner, patch) in applicable {
        if patches
            .iter()
            .all(|(_, earlier)| earlier.sha256 != patch.sha256)
        {
            patches.push((owner, patch));
        }
    }
    patches.sort_by_key(|&(owner, patch)| (owner, patch.order));
    patches
        .into_iter()
        .map(|(_, patch)| patch.sha256.clone())
        .collect()
}

impl Recipes {
    /// How to get and apply each of a node's patches, in order.
    pub fn patches(&self, node: &Node) -> Result<Vec<PatchDetails>, Error> {
        if node.patches.is_empty() {
            return Ok(Vec::new());
        }
        self.note_applied(&node.patches);
        let name = self.name_for(node);
        let mut known = self.pick(&name, self.get(&name)?.patches.iter())?;
        let find = |known: &[PatchDetails], sha256: &Name| {
            // Like Spack, take the last directive if several name one file.
            known.iter().rfind(|patch| patch.sha256 == *sha256).cloned()
        };
        if node
            .patches
            .iter()
            .any(|sha256| find(&known, sha256).is_none())
        {
            known.splice(..0, self.patches_of_dependents(&node.name)?);
        }
        let unknown = |sha256: &Name| Error::UnknownPatch {
            name: node.name.clone(),
            sha256: sha256.to_string(),
        };
        node.patches
            .iter()
            .map(|sha256| find(&known, sha256).ok_or_else(|| unknown(sha256)))
            .collect()
    }

    /// Every patch that another recipe has for `package`.
    fn patches_of_dependents(&self, package: &str) -> Result<Vec<PatchDetails>, Error> {
        let mut patches = Vec::new();
        for dependent in self.listed(|tables| &tables.patchers, package) {
            // One that is broken cannot have been in the graph.
            let Ok(recipe) = self.get(&dependent) else {
                continue;
            };
            let edges = recipe
                .dependencies
                .iter()
                .filter(|edge| edge.spec.name_or_empty() == package);
            patches.extend(self.pick(&dependent, edges.flat_map(|edge| &edge.patches))?);
        }
        Ok(patches)
    }

    pub(crate) fn pick<'a>(
        &self,
        owner: &str,
        patches: impl Iterator<Item = &'a Patch>,
    ) -> Result<Vec<PatchDetails>, Error> {
        let all = self.details(owner)?.patches;
        Ok(patches
            .filter_map(|patch| all.get(patch.order as usize).cloned())
            .collect())
    }
}

//! What a view needs when no environment describes it, and packages are added to it by name.

use std::path::PathBuf;

use spkg_spec::ConcreteSpec;

use super::inventory::Inventory;
use super::marker::Marker;
use super::site::Site;
use super::{LinkType, Result, View, ViewError, ViewRecipes, members, merge};
use crate::Store;

impl View {
    /// How the files got into the view when it was last updated.
    pub fn recorded_link_type(&self) -> Option<LinkType> {
        let marker = Marker::read(&self.root)?;
        let mut types = [LinkType::Symlink, LinkType::Hardlink, LinkType::Copy].into_iter();
        types.find(|kind| marker.linking.starts_with(&format!("{kind:?}")))
    }

    /// Lets the view go into a folder that holds other files, none of which it will ever touch.
    pub fn share_folder(&self) -> Result<()> {
        match Site::of(&self.root) {
            Err(ViewError::Foreign(_)) if self.root.is_dir() => {
                Ok(Inventory::default().write(&self.root)?)
            }
            site => site.map(drop),
        }
    }

    /// The files that a view of `roots` would leave out, because another package has their name.
    pub fn clashes(
        &self,
        roots: &[ConcreteSpec],
        store: &Store,
        recipes: &dyn ViewRecipes,
    ) -> Result<Vec<PathBuf>> {
        let members = members::of(self, roots, &*store.installs()?, recipes)?;
        Ok(merge::merge(self, &members, recipes, &|_| false)?.hidden)
    }
}

//! Finding a project's releases on its pages.

use std::collections::BTreeMap;

use spkg_core::{Result, Workspace};
use spkg_fetch::Downloader;
use spkg_recipe::ReleaseSearch;
use spkg_spec::Version;

/// The address of each version.
pub type Found = BTreeMap<Version, String>;

/// Narrows down what a search found, perhaps by asking a person. The second argument tells which
/// versions the recipe has already.
pub type Choose<'a> = &'a dyn Fn(Found, &dyn Fn(&Version) -> bool) -> Result<Found>;

/// The releases of a package that its recipe lacks, newest first. With `only_newer`, those that
/// are newer than every release in the recipe.
pub fn unlisted(workspace: &Workspace, package: &str, only_newer: bool) -> Result<Vec<Version>> {
    let recipes = workspace.recipes()?;
    let recipe = recipes.get(package)?;
    let declared = recipe.versions.iter().map(|it| &it.version);
    let newest = declared.filter(|version| !version.is_develop()).max();
    let found = find(&recipes.release_search(package)?, workspace)?;
    let is_wanted =
        |it: &Version| recipe.version(it).is_none() && (!only_newer || Some(it) > newest);
    Ok(found.into_keys().rev().filter(is_wanted).collect())
}

/// The release at `url`, and the others of its project.
pub fn like(url: &str, workspace: &Workspace) -> Result<Found> {
    let search = ReleaseSearch {
        examples: vec![url.to_owned()],
        ..ReleaseSearch::default()
    };
    find(&search, workspace)
}

/// The releases on the project's pages, and the examples themselves.
pub(crate) fn find(search: &ReleaseSearch, workspace: &Workspace) -> Result<Found> {
    let mut pages = Vec::from_iter(search.list_url.clone());
    if pages.is_empty() {
        pages.extend(
            search
                .examples
                .iter()
                .flat_map(|url| spkg_fetch::release_pages(url)),
        );
    }
    let mut links =
        Downloader::new(workspace.network()?).links(&pages, search.list_depth, workspace);
    links.extend(search.examples.iter().cloned());
    let found = workspace
        .recipes()?
        .releases_among(&search.examples, &Vec::from_iter(links))?;
    Ok(found.into_iter().collect())
}

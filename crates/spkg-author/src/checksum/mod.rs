//! Takes the checksums of a package's releases, to verify them or to add them to its recipe.

mod insert;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_core::workspace::DOWNLOADS_AT_ONCE;
use spkg_core::{Context, Error, Result, Workspace, bail, ensure};
use spkg_fetch::{Algorithm, Source, UrlSource};
use spkg_recipe::{Recipe, ReleaseSearch};
use spkg_spec::{Spec, Version};

use crate::download::{self, Download, Stage};
use crate::editing;
use crate::releases::{self, Choose, Found};

/// Which versions to download. If none is asked for, the project's pages are searched, or else
/// all are verified.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A package, perhaps with the range to search for, as in `zlib@1.2`.
    pub package: String,
    pub versions: Vec<Version>,
    /// The newest release that is found.
    pub latest: bool,
    /// The version that the recipe prefers.
    pub preferred: bool,
    pub purpose: Purpose,
    /// Keep the downloads.
    pub keep_stage: bool,
    /// How many to download at once.
    pub jobs: Option<NonZeroUsize>,
}

/// What the checksums are wanted for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Show,
    /// To compare them with the recipe's.
    Verify,
    /// For [`Checksums::add_to_recipe`]. A recipe that cannot be changed is refused at once.
    Add,
}

/// What [`take`] learnt.
#[derive(Debug)]
pub struct Checksums {
    /// Newest first.
    pub versions: Vec<Summed>,
    /// The downloads that failed and should not have.
    pub failures: Vec<Error>,
    recipe: Arc<Recipe>,
    file: Option<PathBuf>,
}

/// A version that was downloaded.
#[derive(Debug)]
pub struct Summed {
    pub version: Version,
    pub sha256: String,
    /// Whether the download has the recipe's checksum, if the recipe gives one.
    pub agrees: Option<bool>,
    /// The line that declares it in a recipe.
    pub directive: String,
}

impl Checksums {
    /// If that was the purpose, adds the versions that the recipe lacks. Gives its file, and how
    /// many they were.
    pub fn add_to_recipe(&self) -> Result<Option<(&Path, usize)>> {
        let Some(file) = &self.file else {
            return Ok(None);
        };
        let new = self
            .versions
            .iter()
            .filter(|it| self.recipe.version(&it.version).is_none());
        let new: Vec<_> = new.map(|it| (&it.version, it.directive.clone())).collect();
        insert::add_versions(file, self.recipe.line, &new)?;
        Ok(Some((file, new.len())))
    }
}

/// Downloads releases, and takes their checksums.
pub fn take(workspace: &Workspace, options: &Options, choose: Choose<'_>) -> Result<Checksums> {
    let request: Spec = options.package.parse()?;
    let name = options.package.split('@').next().unwrap_or_default().trim();
    let recipe = workspace.recipes()?.get(name)?;
    let search = workspace.recipes()?.release_search(name)?;
    if let Some(instructions) = &search.manual_download {
        return Err(
            Error::refused(format!("`{name}` has to be downloaded by hand")).hint(instructions),
        );
    }
    let file = (options.purpose == Purpose::Add)
        .then(|| editing::editable(recipe.files[0].clone(), workspace));
    let file = file.transpose()?;

    let (versions, found) = options.select(&request, &recipe, &search, choose, workspace)?;
    let derived = derived_sources(name, versions, options.is_explicit(), workspace)?;
    if derived.is_empty() {
        return Err(Error::refused(format!("found no archive of `{request}`"))
            .hint("name a version, or give the recipe a `list_url`"));
    }
    // What `install` would download comes first, since another archive of the version may differ.
    let mut wanted = derived.clone();
    for (version, source) in &mut wanted {
        let link = found
            .get(version)
            .filter(|link| !options.verifies() && !derives(source, link));
        source.alternatives.extend(link.cloned());
    }
    let stage = Stage::new(name, options.keep_stage, workspace)?;
    let jobs = options.jobs.map_or(DOWNLOADS_AT_ONCE, NonZeroUsize::get);
    let (mut versions, mut failures) = (Vec::new(), Vec::new());
    for ((version, source), download) in derived.into_iter().zip(stage.download_all(&wanted, jobs))
    {
        match download {
            Ok(download) => versions.push(summed(version, &source, download)?),
            Err(error) => failures.push(error),
        }
    }
    if !options.verifies() {
        for Summed { version, .. } in versions.iter().filter(|it| it.agrees == Some(false)) {
            workspace.reporter().warn(format_args!(
                "version {version} does not have the checksum that the recipe gives"
            ));
        }
        // A project's page may well list releases that are gone.
        if !options.is_explicit() && !versions.is_empty() {
            failures
                .drain(..)
                .for_each(|error| workspace.reporter().warn(error));
        }
    }
    Ok(Checksums {
        versions,
        failures,
        recipe,
        file,
    })
}

fn summed(version: Version, source: &UrlSource, download: Download) -> Result<Summed> {
    let needs_url = !derives(source, &download.url);
    Ok(Summed {
        agrees: agrees(source, &download)?,
        directive: download::directive(&version, &download, needs_url, source.expand),
        sha256: download.sha256,
        version,
    })
}

impl Options {
    fn verifies(&self) -> bool {
        self.purpose == Purpose::Verify
    }

    fn is_explicit(&self) -> bool {
        !self.versions.is_empty() || self.latest || self.preferred
    }

    /// The versions to download, newest first, and the links that a search found.
    fn select(
        &self,
        request: &Spec,
        recipe: &Recipe,
        search: &ReleaseSearch,
        choose: Choose<'_>,
        workspace: &Workspace,
    ) -> Result<(Vec<Version>, Found)> {
        let (mut versions, mut found) = (self.versions.clone(), Found::new());
        let declared = recipe.versions.iter();
        let declared = declared.filter(|it| request.versions.contains(&it.version));
        if self.latest || !(self.is_explicit() || self.verifies()) {
            found = releases::find(search, workspace)?;
            found.retain(|version, _| request.versions.contains(version));
        }
        if self.latest {
            let newest = found.keys().max_by_key(|it| (!it.is_prerelease(), *it));
            versions.push(newest.context("found no release")?.clone());
        }
        if self.preferred {
            let best = declared.clone().max_by_key(|it| {
                let is_release = !it.version.is_develop() && !it.version.is_prerelease();
                (it.preferred, !it.deprecated, is_release, &it.version)
            });
            versions.push(
                best.context("the recipe declares no version")?
                    .version
                    .clone(),
            );
        }
        if !self.is_explicit() && self.verifies() {
            versions.extend(
                declared
                    .filter(|it| it.checksummed)
                    .map(|it| it.version.clone()),
            );
        } else if !self.is_explicit() {
            if found.is_empty() {
                versions.extend(request.versions.as_version().cloned());
            } else {
                found = choose(found, &|version| recipe.version(version).is_some())?;
            }
            versions.extend(found.keys().cloned());
        }
        versions.sort_by(|a, b| b.cmp(a));
        versions.dedup();
        Ok((versions, found))
    }
}

/// The archive from which the recipe would build each version. Checkouts have none.
fn derived_sources(
    name: &str,
    versions: Vec<Version>,
    insist: bool,
    workspace: &Workspace,
) -> Result<Vec<(Version, UrlSource)>> {
    let sources = workspace.recipes()?.main_sources(name, &versions)?;
    let mut archives = Vec::new();
    for (version, source) in versions.into_iter().zip(sources) {
        match source {
            Ok(Some(Source::Url(archive))) => archives.push((version, archive)),
            Ok(_) => ensure!(
                !insist,
                "{name}@{version} is not an archive, so it has no checksum"
            ),
            Err(failure) if insist => bail!("{name}@{version} has no address: {failure}"),
            Err(failure) => workspace
                .reporter()
                .warn(format_args!("{name}@{version} has no address: {failure}")),
        }
    }
    Ok(archives)
}

fn derives(source: &UrlSource, url: &str) -> bool {
    source.url == url || source.alternatives.iter().any(|other| other == url)
}

/// Whether the download has the recipe's checksum, if there is one.
fn agrees(source: &UrlSource, download: &Download) -> Result<Option<bool>> {
    let Some(expected) = &source.checksum else {
        return Ok(None);
    };
    let actual = Algorithm::of_checksum(expected)?.sum(fs_err::File::open(&download.file)?)?;
    Ok(Some(actual.eq_ignore_ascii_case(expected)))
}

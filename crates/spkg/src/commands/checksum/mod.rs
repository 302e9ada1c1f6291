//! `spkg checksum`

mod insert;

use std::num::NonZeroUsize;

use spkg_core::words::counted;
use spkg_core::{Context, Error, Result, Workspace, bail, ensure};
use spkg_fetch::{Algorithm, Source, UrlSource};
use spkg_recipe::{Recipe, ReleaseSearch};
use spkg_spec::{Spec, Version};

use crate::releases::{self, Download, Found, Stage};
use crate::{editing, editor, failure};

/// Download versions of a package, and print or verify their checksums
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A package, perhaps with the range to search for, as in `zlib@1.2`
    package: String,
    /// Exact versions; without any, the project's pages are searched
    #[arg(value_parser = Version::parse)]
    versions: Vec<Version>,
    /// Do not ask which versions to take
    #[arg(short, long)]
    batch: bool,
    /// Take the newest release that is found
    #[arg(short, long)]
    latest: bool,
    /// Take the version that the recipe prefers
    #[arg(short, long)]
    preferred: bool,
    /// Add the new versions to the recipe
    #[arg(short, long, conflicts_with = "verify")]
    add_to_package: bool,
    /// Compare with the recipe's checksums; by default with all of them
    #[arg(long)]
    verify: bool,
    /// Keep the downloads
    #[arg(long)]
    keep_stage: bool,
    /// Download at most this many at once
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// A version, what the recipe makes of it, and what was downloaded.
type Summed<'a> = (&'a Version, &'a UrlSource, Download);

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let request: Spec = args.package.parse()?;
    let name = args.package.split('@').next().unwrap_or_default().trim();
    let recipe = workspace.recipes()?.get(name)?;
    let search = workspace.recipes()?.release_search(name)?;
    if let Some(instructions) = &search.manual_download {
        return Err(
            Error::refused(format!("`{name}` has to be downloaded by hand")).hint(instructions),
        );
    }
    let file = args
        .add_to_package
        .then(|| editing::editable(recipe.files[0].clone(), workspace));
    let file = file.transpose()?;

    let (versions, found) = args.select(&request, &recipe, &search, workspace)?;
    let derived = derived_sources(name, versions, args.is_explicit(), workspace)?;
    if derived.is_empty() {
        return Err(Error::refused(format!("found no archive of `{request}`"))
            .hint("name a version, or give the recipe a `list_url`"));
    }
    // What `install` would download comes first, since another archive of the version may differ.
    let mut wanted = derived.clone();
    for (version, source) in &mut wanted {
        let link = found
            .get(version)
            .filter(|link| !args.verify && !derives(source, link));
        source.alternatives.extend(link.cloned());
    }
    status!("Downloading {} of {name}", counted(wanted.len(), "version"));
    let stage = Stage::new(name, args.keep_stage, workspace)?;
    let jobs = args
        .jobs
        .map_or(releases::DOWNLOADS_AT_ONCE, NonZeroUsize::get);
    let mut summed = Vec::new();
    for ((version, source), download) in derived.iter().zip(stage.download_all(&wanted, jobs)) {
        match download {
            Ok(download) => summed.push((version, source, download)),
            Err(error) if args.is_explicit() || args.verify => failure::print(&error),
            Err(error) => warning!("{error}"),
        }
    }

    if args.verify {
        verify(&summed)?;
    } else {
        let directives = print_directives(&summed)?;
        if let Some(file) = &file {
            let is_new = |(version, _): &(&Version, String)| recipe.version(version).is_none();
            let new: Vec<_> = directives.into_iter().filter(is_new).collect();
            insert::add_versions(file, recipe.line, &new)?;
            status!(
                "Added {} to {}",
                counted(new.len(), "new version"),
                file.display()
            );
            if !new.is_empty() && releases::is_interactive(args.batch) {
                editor::open(file)?;
            }
        }
    }
    // A project's page may well list releases that are gone.
    let failed = wanted.len() - summed.len();
    let is_tolerable = !args.is_explicit() && !args.verify && !summed.is_empty();
    ensure!(
        failed == 0 || is_tolerable,
        "{} could not be downloaded",
        counted(failed, "version")
    );
    Ok(())
}

impl Args {
    fn is_explicit(&self) -> bool {
        !self.versions.is_empty() || self.latest || self.preferred
    }

    /// The versions to download, newest first, and the links that a search found.
    fn select(
        &self,
        request: &Spec,
        recipe: &Recipe,
        search: &ReleaseSearch,
        workspace: &Workspace,
    ) -> Result<(Vec<Version>, Found)> {
        let (mut versions, mut found) = (self.versions.clone(), Found::new());
        let declared = recipe.versions.iter();
        let declared = declared.filter(|it| request.versions.contains(&it.version));
        if self.latest || !(self.is_explicit() || self.verify) {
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
        if !self.is_explicit() && self.verify {
            versions.extend(
                declared
                    .filter(|it| it.checksummed)
                    .map(|it| it.version.clone()),
            );
        } else if !self.is_explicit() {
            if found.is_empty() {
                versions.extend(request.versions.as_version().cloned());
            } else if releases::is_interactive(self.batch) {
                found = releases::choose(found, |version| recipe.version(version).is_some())?;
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
            Err(failure) => warning!("{name}@{version} has no address: {failure}"),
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

fn print_directives<'a>(summed: &[Summed<'a>]) -> Result<Vec<(&'a Version, String)>> {
    let mut directives = Vec::new();
    for &(version, source, ref download) in summed {
        if agrees(source, download)? == Some(false) {
            warning!("version {version} does not have the checksum that the recipe gives");
        }
        let needs_url = !derives(source, &download.url);
        let directive = releases::directive(version, download, needs_url, source.expand);
        outln!("    {directive}");
        directives.push((version, directive));
    }
    Ok(directives)
}

fn verify(summed: &[Summed<'_>]) -> Result<()> {
    let width = summed
        .iter()
        .map(|it| it.0.as_str().len())
        .max()
        .unwrap_or(0);
    let (mut right, mut wrong) = (0, 0);
    for (version, source, download) in summed {
        let agreement = agrees(source, download)?;
        right += usize::from(agreement == Some(true));
        wrong += usize::from(agreement == Some(false));
        let verdict = match agreement {
            Some(true) => "[=] Correct".to_owned(),
            Some(false) => format!("[x] {}", download.sha256),
            None => "[-] No previous checksum".to_owned(),
        };
        outln!("{:width$}  {verdict}", version.as_str());
    }
    status!("Verified {right} of {}", summed.len());
    ensure!(
        wrong == 0,
        "the recipe's checksum is wrong for {}",
        counted(wrong, "version")
    );
    Ok(())
}

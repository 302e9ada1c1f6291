//! Finding, choosing and checksumming a project's releases, for `create` and `checksum`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use spkg_build::Scratch;
use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, bail};
use spkg_fetch::address::{download_name, polite_name, redact};
use spkg_fetch::{Algorithm, Downloader, Request, UrlSource};
use spkg_host::parallel::map_in_order;
use spkg_recipe::ReleaseSearch;
use spkg_spec::{Spec, Version};

pub(crate) const DOWNLOADS_AT_ONCE: usize = 4;

/// The address of each version.
pub(crate) type Found = BTreeMap<Version, String>;

/// A release that was downloaded.
pub(crate) struct Download {
    pub(crate) url: String,
    pub(crate) file: PathBuf,
    pub(crate) sha256: String,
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

/// Whether there is somebody to ask.
pub(crate) fn is_interactive(batch: bool) -> bool {
    !batch && io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Lets a person narrow the releases down.
pub(crate) fn choose(mut found: Found, is_known: impl Fn(&Version) -> bool) -> Result<Found> {
    while found.len() > 1 {
        status!("Found {}", counted(found.len(), "version"));
        for (version, url) in found.iter().rev() {
            let mark = if is_known(version) {
                " (in the recipe)"
            } else {
                ""
            };
            errln!("  {:<12} {}{mark}", version.as_str(), redact(url));
        }
        status!(
            "Enter takes these. Or type how many of the newest, a range such as `@2:`, `n` for new ones, or `q`"
        );
        let mut answer = String::new();
        let length = io::stdin().read_line(&mut answer)?;
        match answer.trim() {
            answer if length == 0 || answer == "q" => bail!("nothing was changed"),
            "" => break,
            "n" => found.retain(|version, _| !is_known(version)),
            answer if let Ok(count) = answer.parse() => {
                return Ok(found.into_iter().rev().take(count).collect());
            }
            answer => match answer.parse::<Spec>() {
                Ok(range) => found.retain(|version, _| range.versions.contains(version)),
                Err(error) => warning!("{error}"),
            },
        }
    }
    Ok(found)
}

/// A private folder for downloads, which is removed unless the user wants it kept.
pub(crate) struct Stage<'a> {
    workspace: &'a Workspace,
    folder: Scratch,
    downloader: Downloader,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(package: &str, keep: bool, workspace: &'a Workspace) -> Result<Self> {
        let mut folder = workspace.stages()?.scratch(&polite_name(package))?;
        if keep {
            folder.keep();
            status!("Keeping the downloads in {}", folder.path().display());
        }
        Ok(Self {
            workspace,
            folder,
            downloader: Downloader::new(workspace.network()?),
        })
    }

    /// Downloads each version from the first of its addresses that serves it.
    pub(crate) fn download_all(
        &self,
        wanted: &[(Version, UrlSource)],
        jobs: usize,
    ) -> Vec<Result<Download>> {
        map_in_order(
            wanted,
            jobs,
            || (),
            |(), (version, source)| {
                let mut failures = String::new();
                for url in [&source.url].into_iter().chain(&source.alternatives) {
                    match self.download(version, url, source) {
                        Ok(download) => return Ok(download),
                        Err(error) => failures += &format!("\n  {}: {error}", redact(url)),
                    }
                }
                Err(Error::refused(format!(
                    "cannot download version {version}{failures}"
                )))
            },
        )
    }

    fn download(&self, version: &Version, url: &str, source: &UrlSource) -> Result<Download> {
        let folder = self.folder.path().join(polite_name(&format!("v{version}")));
        fs_err::create_dir_all(&folder)?;
        let path = folder.join(download_name(url));
        let request = Request {
            cookie: source.cookie.clone(),
            ..Request::default()
        };
        debug!("downloading {}", redact(url));
        let mut file = fs_err::File::create(&path)?;
        self.downloader
            .download(url, file.file_mut(), &request, self.workspace)?;
        // Its checksum would go into the recipe, and vouch for an error page.
        if source.expand && spkg_fetch::is_web_page(&path)? {
            bail!("it is a web page, not an archive");
        }
        Ok(Download {
            url: url.to_owned(),
            sha256: Algorithm::Sha256.sum(fs_err::File::open(&path)?)?,
            file: path,
        })
    }
}

/// `text` as a Python string, of which JSON's are a subset.
pub(crate) fn python_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A `version` directive. It has the address only if the recipe could not derive that.
pub(crate) fn directive(
    version: &Version,
    download: &Download,
    needs_url: bool,
    expand: bool,
) -> String {
    let mut arguments = vec![
        python_string(version.as_str()),
        format!("sha256=\"{}\"", download.sha256),
    ];
    arguments.extend(needs_url.then(|| format!("url={}", python_string(&download.url))));
    arguments.extend((!expand).then(|| "expand=False".to_owned()));
    format!("version({})", arguments.join(", "))
}

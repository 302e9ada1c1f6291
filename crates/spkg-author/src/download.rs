//! Downloading releases to take their checksums, and the directives that record those.

use std::path::PathBuf;

use spkg_build::Scratch;
use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, bail};
use spkg_fetch::address::{download_name, polite_name, redact};
use spkg_fetch::{Algorithm, Downloader, Request, UrlSource};
use spkg_host::parallel::map_in_order;
use spkg_spec::Version;

/// A release that was downloaded.
pub(crate) struct Download {
    pub(crate) url: String,
    pub(crate) file: PathBuf,
    pub(crate) sha256: String,
}

/// A private folder for downloads, which is removed unless the user wants it kept.
pub(crate) struct Stage<'a> {
    workspace: &'a Workspace,
    package: &'a str,
    folder: Scratch,
    downloader: Downloader,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(package: &'a str, keep: bool, workspace: &'a Workspace) -> Result<Self> {
        let mut folder = workspace.stages()?.scratch(&polite_name(package))?;
        if keep {
            folder.keep();
            workspace.reporter().status(format_args!(
                "Keeping the downloads in {}",
                folder.path().display()
            ));
        }
        Ok(Self {
            workspace,
            package,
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
        let count = counted(wanted.len(), "version");
        self.workspace
            .reporter()
            .status(format_args!("Downloading {count} of {}", self.package));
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
        self.workspace
            .reporter()
            .detail(format_args!("downloading {}", redact(url)));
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

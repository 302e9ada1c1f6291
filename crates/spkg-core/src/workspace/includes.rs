//! Local copies of included configuration that lives elsewhere.

use std::path::{Path, PathBuf};

use crate::{Context, Reporter, Result, ensure};
use spkg_config::{GitSource, Remote, Revision, limits};
use spkg_fetch::{Algorithm, Downloader, Git, Network};
use spkg_host::secrets::Address;

/// The copy in `cache`, which is fetched if it is not there or may have changed.
pub(super) fn local_copy(
    remote: &Remote,
    cache: &Path,
    network: &Network,
    reporter: &dyn Reporter,
) -> Result<PathBuf> {
    let folder = cache.join("includes");
    match remote {
        Remote::File { url, sha256 } => file(url, &sha256.to_lowercase(), &folder, network),
        Remote::Git(source) => clone(source, &folder, network, reporter),
    }
}

fn file(url: &Address, sha256: &str, folder: &Path, network: &Network) -> Result<PathBuf> {
    ensure!(
        Algorithm::of_checksum(sha256)? == Algorithm::Sha256,
        "`{sha256}` is not a sha256 checksum"
    );
    let name = if url.reveal().ends_with(spkg_env::LOCKFILE) {
        spkg_env::LOCKFILE
    } else {
        "included.yaml"
    };
    let path = folder.join(sha256).join(name);
    if !path.is_file() {
        let download = Downloader::new(network.clone()).read(url.reveal(), limits::FILE_SIZE, &());
        let content = download.context(url)?;
        let actual = Algorithm::Sha256.sum(&content[..])?;
        ensure!(
            actual == sha256,
            "wrong sha256 checksum\nexpected {sha256}\n     got {actual}"
        );
        spkg_host::write_atomic(&path, content)?;
    }
    Ok(path)
}

fn clone(
    source: &GitSource,
    folder: &Path,
    network: &Network,
    reporter: &dyn Reporter,
) -> Result<PathBuf> {
    let revision = match source.revision.clone() {
        Some(Revision::Commit(commit)) => spkg_fetch::Revision::Commit(commit),
        Some(Revision::Tag(tag)) => spkg_fetch::Revision::Tag(tag),
        Some(Revision::Branch(branch)) => spkg_fetch::Revision::Branch(branch),
        None => spkg_fetch::Revision::Default,
    };
    let key = Algorithm::Sha256.sum(format!("{} {revision:?}", source.url.reveal()).as_bytes())?;
    let path = folder.join(&key[..32]);
    let is_there = path.exists();
    if is_there
        && matches!(
            source.revision,
            Some(Revision::Commit(_) | Revision::Tag(_))
        )
    {
        return Ok(path);
    }
    match Git::new(network).sync(source.url.reveal(), &revision, &path) {
        // Compute nodes are often offline.
        Err(error) if is_there => {
            let url = &source.url;
            reporter.warn(format_args!(
                "cannot update the included {url}, so the copy from before is used"
            ));
            reporter.detail(format_args!("{error}"));
        }
        outcome => drop(outcome?),
    }
    Ok(path)
}

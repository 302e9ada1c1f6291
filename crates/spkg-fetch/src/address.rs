//! URLs as text: file names, extensions, local paths, and hiding credentials.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
pub use spkg_host::secrets::redact;
pub(crate) use spkg_host::secrets::redact_query;

/// Longer extensions come before their own endings.
const ARCHIVE_EXTENSIONS: [&str; 20] = [
    "tar.gz", "tar.bz2", "tar.xz", "tar.Z", "TAR.gz", "TAR.bz2", "TAR.xz", "TAR.Z", "tar", "TAR",
    "gz", "bz2", "xz", "Z", "zip", "tgz", "tbz2", "tbz", "txz", "whl",
];

const UNSAFE_IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#');

/// The path that a `file://` URL or a plain path names; `None` for any other URL.
pub fn local_path(url: &str) -> Option<PathBuf> {
    let Some(path) = url.strip_prefix("file://") else {
        return (!url.contains("://")).then(|| PathBuf::from(url));
    };
    let path = path
        .strip_prefix("localhost")
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(path);
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

/// Whether a URL names a repository of an OCI registry.
pub fn is_registry(url: &str) -> bool {
    url.starts_with("oci://") || url.starts_with("oci+http://")
}

/// The `file://` URL of an absolute path.
pub fn file_url(path: &Path) -> String {
    format!(
        "file://{}",
        percent_encode(path.as_os_str().as_bytes(), UNSAFE_IN_PATH)
    )
}

/// The address of the file at the `relative` path below `base`, which is a URL or a plain path.
pub fn join(base: &str, relative: &str) -> String {
    if !base.contains("://") {
        return format!("{}/{relative}", base.trim_end_matches('/'));
    }
    let (folder, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let relative = percent_encode(relative.as_bytes(), UNSAFE_IN_PATH);
    format!(
        "{}/{relative}{query}",
        folder.strip_suffix('/').unwrap_or(folder)
    )
}

/// The archive extension that a URL shows, without the leading dot.
pub fn archive_extension(url: &str) -> Option<&'static str> {
    if url.contains("github.com/") {
        for (marker, extension) in [("/zipball/", "zip"), ("/tarball/", "tar.gz")] {
            if url.contains(marker) {
                return Some(extension);
            }
        }
    }
    let ends_with = |text: &str| {
        let text = without_download_suffix(text);
        let matches = |extension: &&str| {
            text.strip_suffix(*extension)
                .is_some_and(|stem| stem.ends_with('.'))
        };
        ARCHIVE_EXTENSIONS.into_iter().find(matches)
    };
    ends_with(url).or_else(|| ends_with(without_query(url)))
}

/// SourceForge puts `/download` after the file's name.
fn without_download_suffix(url: &str) -> &str {
    let is_sourceforge = url.contains("sourceforge.net/") || url.contains("sf.net/");
    url.strip_suffix("/download")
        .filter(|_| is_sourceforge)
        .unwrap_or(url)
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

/// The name under which a download is saved. Recipes rely on it being the one that Spack picks.
///
/// A token in the query is left out, since the name shows in logs and may end up in a prefix.
pub fn download_name(url: &str) -> String {
    let (url, _) = spkg_host::secrets::Address::new(url).split_login();
    let url = url.as_str();
    let (path, query) = url.split_at(without_query(url).len());
    let query = redact_query(query).replace(spkg_host::secrets::HIDDEN, "");
    let name = format!("{}{query}", path.rsplit('/').next().unwrap_or_default());
    let name = name.replace(|c: char| c.is_control() || c == '/', "_");
    match name.strip_prefix('.') {
        Some(rest) => format!("_{rest}"),
        None if name.is_empty() || name.len() > 255 => "download".to_owned(),
        None => name,
    }
}

/// `text` with all but letters, digits and `_+.-` replaced by underscores.
pub fn polite_name(text: &str) -> String {
    text.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"_+.-".contains(c),
        "_",
    )
}

/// The path of a URL, without scheme, host or outer slashes. `user@host:path` is kept whole.
pub(crate) fn path_of(url: &str) -> &str {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None => url,
    };
    without_query(path).trim_matches('/')
}

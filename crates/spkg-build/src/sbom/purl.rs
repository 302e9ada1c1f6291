//! Package URLs, by which scanners look a package up in lists of vulnerabilities.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::origin::Download;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~')
    .remove(b':');

/// A package from PyPI or CRAN has its name there. Any other is `generic`, with its source.
pub(super) fn purl(name: &str, version: &str, source: &Download) -> String {
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    if let Some((kind, name)) = source.url.as_deref().and_then(registered) {
        return format!("pkg:{kind}/{}@{}", escaped(&name), escaped(version));
    }
    let mut qualifiers = Vec::new();
    match (&source.tool, source.location()) {
        (Some(_), Some(location)) => qualifiers.push(format!("vcs_url={}", escaped(&location))),
        (Some(_), None) => {}
        (None, location) => {
            let sum = source.sum().map(|(kind, sum)| (kind.to_lowercase(), sum));
            qualifiers.extend(sum.map(|(kind, sum)| format!("checksum={kind}:{sum}")));
            qualifiers.extend(location.map(|url| format!("download_url={}", escaped(&url))));
        }
    }
    let mark = if qualifiers.is_empty() { "" } else { "?" };
    let (name, version, qualifiers) = (escaped(name), escaped(version), qualifiers.join("&"));
    format!("pkg:generic/{name}@{version}{mark}{qualifiers}")
}

/// The registry that a download is from, and the package's name there.
fn registered(url: &str) -> Option<(&'static str, String)> {
    let (host, path) = url.split_once("://")?.1.split_once('/')?;
    let file = path.rsplit('/').next()?;
    if ["files.pythonhosted.org", "pypi.io", "pypi.org"].contains(&host) {
        let (name, _) = match file.ends_with(".whl") {
            true => file.split_once('-')?,
            false => file.rsplit_once('-')?,
        };
        return Some(("pypi", name.to_lowercase().replace('_', "-")));
    }
    let (name, _) = file.split_once('_')?;
    let is_cran = host.ends_with(".r-project.org") && path.starts_with("src/contrib/");
    is_cran.then(|| ("cran", name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_of_registries_have_their_names_there() {
        for (url, expected) in [
            (
                "https://files.pythonhosted.org/packages/source/f/Flit_Core/Flit_Core-1.0.tar.gz",
                "pkg:pypi/flit-core@1.0",
            ),
            (
                "https://files.pythonhosted.org/packages/py3/p/pip/pip-1.0-py3-none-any.whl",
                "pkg:pypi/pip@1.0",
            ),
            (
                "https://cloud.r-project.org/src/contrib/Rcpp_1.0.tar.gz",
                "pkg:cran/Rcpp@1.0",
            ),
            (
                "https://a.example/b_1.tgz",
                "pkg:generic/b@1.0?download_url=https:%2F%2Fa.example%2Fb_1.tgz",
            ),
        ] {
            let source = Download {
                url: Some(url.to_owned()),
                ..Download::default()
            };
            assert_eq!(purl("b", "1.0", &source), expected);
        }
    }
}

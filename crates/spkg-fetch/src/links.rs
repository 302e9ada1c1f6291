//! Finding the links on the pages that list a project's releases.

use std::collections::{BTreeSet, VecDeque};

use reqwest::Url;

use crate::address::{file_url, local_path, redact};
use crate::{DownloadError, Downloader, Event, Observer, Request};

const LARGEST_PAGE: u64 = 32 << 20;
const MOST_PAGES: usize = 500;

/// The pages on which the other releases of the archive at `url` are likely to be listed.
pub fn release_pages(url: &str) -> Vec<String> {
    let address = url.split(['?', '#']).next().unwrap_or(url);
    let (folder, file) = address.rsplit_once('/').unwrap_or((address, ""));
    let parts: Vec<&str> = address.split('/').collect();
    let project = || parts[..5].join("/");
    match parts[..] {
        [_, _, "github.com", _, _, _, ..] => {
            vec![project() + "/releases", project() + "/tags"]
        }
        [_, _, "bitbucket.org", _, _, _, ..] => vec![project() + "/downloads/?tab=tags"],
        [
            _,
            _,
            "files.pythonhosted.org" | "pypi.io" | "pypi.org",
            "packages",
            _,
            initial,
            name,
            _,
        ] if initial.len() == 1 => {
            vec![format!("https://pypi.org/simple/{name}/")]
        }
        [_, _, host, "src", "contrib", _] if host.ends_with("r-project.org") => {
            let name = file.split('_').next().unwrap_or(file);
            vec![format!("{folder}/"), format!("{folder}/Archive/{name}/")]
        }
        // GitLab, under any host's name.
        _ if let Some((project, _)) = address.split_once("/-/") => {
            vec![format!("{project}/-/tags")]
        }
        _ => vec![format!("{folder}/")],
    }
}

impl Downloader {
    /// The absolute links on `pages`, and on the pages up to `depth` levels below them. A folder
    /// counts as a page that links to its files. One of `pages` that cannot be read gives a notice.
    pub fn links(
        &self,
        pages: &[String],
        depth: usize,
        observer: &dyn Observer,
    ) -> BTreeSet<String> {
        let mut waiting: VecDeque<_> = pages.iter().map(|page| (page.clone(), depth)).collect();
        let (mut visited, mut found) = (BTreeSet::new(), BTreeSet::new());
        while let Some((address, depth)) = waiting.pop_front() {
            if visited.len() == MOST_PAGES {
                let text = format!("stopped looking for versions after {MOST_PAGES} pages");
                observer.event(Event::Notice(text));
                break;
            }
            if !visited.insert(address.clone()) {
                continue;
            }
            match self.page(&address, observer) {
                Ok(page) => {
                    let below = page
                        .links
                        .iter()
                        .filter(|it| depth > 0 && page.is_above(it));
                    waiting.extend(below.map(|link| (link.clone(), depth - 1)));
                    waiting.extend(page.fragments.into_iter().map(|link| (link, 0)));
                    found.extend(page.links);
                }
                Err(error) if pages.contains(&address) => {
                    let text = format!("cannot look for versions at {}: {error}", redact(&address));
                    observer.event(Event::Notice(text));
                }
                Err(_) => {}
            }
        }
        found
    }

    fn page(&self, address: &str, observer: &dyn Observer) -> Result<Page, DownloadError> {
        if let Some(folder) = local_path(address) {
            let entries = folder.read_dir();
            let entries = entries.map_err(|error| DownloadError::Failed(error.to_string()))?;
            return Ok(Page {
                address: file_url(&folder),
                links: entries.flatten().map(|it| file_url(&it.path())).collect(),
                fragments: Vec::new(),
            });
        }
        let request = Request {
            limit: Some(LARGEST_PAGE),
            ..Request::default()
        };
        let (content, reached) = self.read_with(address, &request, observer)?;
        let address = reached.unwrap_or_else(|| address.to_owned());
        let base = Url::parse(&address).map_err(|it| DownloadError::Failed(it.to_string()))?;
        let html = String::from_utf8_lossy(&content);
        let resolved = |tag, attribute| {
            let links = attributes(&html, tag, attribute).filter_map(|it| base.join(&it).ok());
            // A server has no business pointing at this machine's files.
            links.filter(|link| matches!(link.scheme(), "http" | "https" | "ftp"))
        };
        let plain = |mut link: Url| {
            link.set_fragment(None);
            String::from(link)
        };
        let fragments =
            resolved("include-fragment", "src").filter(|it| it.origin() == base.origin());
        Ok(Page {
            links: resolved("a", "href").map(plain).collect(),
            fragments: fragments.map(plain).collect(),
            address,
        })
    }
}

struct Page {
    address: String,
    links: Vec<String>,
    /// Parts of the page that a browser would load later, as GitHub's lists of files are.
    fragments: Vec<String>,
}

impl Page {
    /// Whether `link` is a page below this one, and neither a download nor a sorted view.
    fn is_above(&self, link: &str) -> bool {
        let folder = &self.address[..self.address.rfind('/').unwrap_or_default()];
        let is_page = match local_path(link) {
            Some(path) => path.is_dir(),
            None => ["/", ".html", ".htm"].iter().any(|end| link.ends_with(end)),
        };
        is_page
            && link
                .strip_prefix(folder)
                .is_some_and(|rest| rest.starts_with('/'))
    }
}

/// The value of one attribute in each element of one kind.
fn attributes<'a>(html: &'a str, tag: &'a str, name: &'a str) -> impl Iterator<Item = String> {
    html.split('<').filter_map(move |element| {
        let (kind, rest) = element.split('>').next()?.split_once(char::is_whitespace)?;
        let lower = kind
            .eq_ignore_ascii_case(tag)
            .then(|| rest.to_ascii_lowercase())?;
        let value = lower.match_indices(name).find_map(|(start, _)| {
            let is_whole = start == 0 || rest[..start].ends_with(char::is_whitespace);
            let value = rest[start + name.len()..].trim_start().strip_prefix('=');
            value.filter(|_| is_whole).map(str::trim_start)
        })?;
        let value = match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split(quote).next(),
            _ => value.split_whitespace().next(),
        };
        Some(value?.replace("&amp;", "&"))
    })
}

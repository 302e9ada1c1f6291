//! The commit at which a mirror's archive of a branch or tag stands.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};

use crate::git::commit_id;
use crate::layout::Items;
use crate::unpack::decompress;
use crate::{Fetcher, Observer, Request, Sources, address};

/// No file of references that is worth reading is longer.
const LONGEST_REFERENCE_FILE: u64 = 16 << 20;

impl Fetcher {
    /// The commit of the checkout that the first mirror to have one holds for the main source.
    ///
    /// The mirror is trusted only to name the commit. Its content is verified when it is fetched.
    pub fn mirrored_commit(&self, sources: &Sources, observer: &dyn Observer) -> Option<String> {
        let item = Items::of(sources).ok()?.main?;
        self.settings().mirrors.iter().find_map(|mirror| {
            let url = address::join(mirror, &item.by_name);
            let archive = match address::local_path(&url) {
                Some(path) => fs_err::File::open(path).ok()?.into_file(),
                None => {
                    let mut file = tempfile::tempfile().ok()?;
                    let request = Request::default();
                    self.downloader()
                        .download(&url, &mut file, &request, observer)
                        .ok()?;
                    file
                }
            };
            head_of(archive).ok()?
        })
    }
}

/// What `HEAD` of the repository in the archive's top folder stands for.
fn head_of(archive: File) -> io::Result<Option<String>> {
    let mut archive = tar::Archive::new(decompress(BufReader::new(archive))?);
    let mut files = HashMap::new();
    for entry in archive.entries()? {
        let entry = entry?;
        let path = entry.path()?.to_string_lossy().into_owned();
        let inside = path.trim_start_matches("./").split_once('/');
        let name = inside.and_then(|(_, inside)| inside.strip_prefix(".git/"));
        let is_reference = |name: &&str| {
            matches!(*name, "HEAD" | "packed-refs") || name.starts_with("refs/heads/")
        };
        let Some(name) = name.filter(is_reference) else {
            continue;
        };
        let text = io::read_to_string(entry.take(LONGEST_REFERENCE_FILE))?;
        // A checkout of a commit or a tag names it here, and the rest need not be read.
        if name == "HEAD" && is_commit(text.trim()) {
            return Ok(Some(text.trim().to_owned()));
        }
        files.insert(name.to_owned(), text);
    }
    Ok(tip_of_branch(&files).map(str::to_owned))
}

fn tip_of_branch(files: &HashMap<String, String>) -> Option<&str> {
    let branch = files.get("HEAD")?.strip_prefix("ref:")?.trim();
    let packed = || {
        let mut lines = files.get("packed-refs")?.lines();
        lines.find_map(|line| line.strip_suffix(branch)?.strip_suffix(' '))
    };
    let loose = files.get(branch).map(|text| text.trim());
    loose.or_else(packed).filter(|id| is_commit(id))
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && commit_id(text).is_ok()
}

//! What a site holds, without what may differ between two that did the same: times, sums of files
//! that hold the site's own path, and data that is made again when it is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use spkg_test::Site;

use super::cluster::BUILT;

/// A description of each file and link, by its path.
pub(super) struct State(BTreeMap<PathBuf, String>);

impl State {
    pub(super) fn of(site: &Site) -> Self {
        let mut files = BTreeMap::new();
        walk(site, Path::new("disk"), &mut |path, metadata| {
            let is_ignored = is_incidental(path);
            if !metadata.is_dir() && !is_ignored {
                let (mode, owner) = (metadata.mode(), metadata.uid());
                let content = content(site, path, metadata);
                files.insert(path.to_owned(), format!("{mode:o} of {owner}: {content}"));
            }
            !is_ignored
        });
        Self(files)
    }

    pub(super) fn differences(&self, stormy: &Self) -> String {
        let paths: BTreeSet<_> = self.0.keys().chain(stormy.0.keys()).collect();
        let mut text = String::new();
        for path in paths {
            let (calm, stormy) = (self.0.get(path), stormy.0.get(path));
            if calm != stormy {
                let path = path.display();
                text += &format!("{path}\n  undisturbed: {calm:?}\n  disturbed: {stormy:?}\n");
            }
        }
        text
    }
}

/// Visits all that is below a folder of the site, in order. `visit` says whether to go inside.
pub(super) fn walk(site: &Site, folder: &Path, visit: &mut dyn FnMut(&Path, &Metadata) -> bool) {
    let entries = fs_err::read_dir(site.path(folder)).unwrap();
    let mut entries: Vec<_> = entries.map(Result::unwrap).collect();
    entries.sort_by_key(fs_err::DirEntry::file_name);
    for entry in entries {
        let (path, metadata) = (folder.join(entry.file_name()), entry.metadata().unwrap());
        if visit(&path, &metadata) && metadata.is_dir() {
            walk(site, &path, visit);
        }
    }
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// Whether spkg may remove the folder with all that is in it: a prefix, a stage or its own cache.
pub(super) fn is_spkgs_alone(folder: &Path) -> bool {
    let ends_in_a_hash = name(folder).rsplit('-').next().unwrap().len() == 32;
    ends_in_a_hash
        || name(folder).starts_with(".spkg-")
        || [".cache", ".spack-db"].contains(&name(folder))
}

fn is_incidental(path: &Path) -> bool {
    let name = name(path);
    let is_in = |folder: &str| path.parent().unwrap().ends_with(folder);
    // An unfinished file may be that of a command on another machine, so it is kept for a day.
    let is_unfinished = name.starts_with(".spkg-") && name.ends_with(".tmp");
    // A kill just after a build leaves its stage, as `--keep-stage` does, for `clean`.
    let is_of_a_build = name.starts_with(&format!("spack-stage-{BUILT}-"));
    is_unfinished
        || is_of_a_build
        || name == ".lock"
        || [".cache", ".spkg-cache", "blobs"].contains(&name)
        || is_in(".spack-db") && !["index.json", "spkg-roots"].contains(&name)
        || is_in("spkg-roots")
        || is_in("generations") && name != "current"
}

fn content(site: &Site, path: &Path, metadata: &Metadata) -> String {
    let name = name(path);
    if name == "index.json" {
        records(site, path, &["installed", "explicit", "ref_count", "path"])
    } else if name.ends_with(".manifest.json") {
        blobs(site, path)
    } else if metadata.is_symlink() && name != "current" {
        site.filter(site.path(path).read_link().unwrap().to_str().unwrap())
    } else if path.iter().any(|it| it == ".spack")
        || name.contains(".spkg-")
        || name == ".spack-view"
        || name.ends_with("lock") && name != "spack.lock"
    {
        String::new()
    } else {
        let text = site.read(path);
        let lines = text
            .lines()
            .filter(|line| !line.contains("Module file created"));
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn json(site: &Site, path: &Path) -> Value {
    serde_json::from_str(&site.read(path)).unwrap()
}

/// These fields of each record in a database or in the index of a cache.
fn records(site: &Site, path: &Path, fields: &[&str]) -> String {
    let index = json(site, path);
    let records = index["database"]["installs"].as_object().unwrap().iter();
    let describe = |(hash, record): (&String, &Value)| {
        let values: Vec<_> = fields.iter().map(|it| record[it].to_string()).collect();
        format!("{hash} {}; ", values.join(" "))
    };
    let sorted: BTreeSet<_> = records.map(describe).collect();
    sorted.into_iter().collect()
}

/// Whether each blob that a manifest of the cache names is whole, and what an index lists.
fn blobs(site: &Site, manifest: &Path) -> String {
    let describe = |blob: &Value| {
        let sum = blob["checksum"].as_str().unwrap();
        let path = PathBuf::from(format!("disk/cache/blobs/sha256/{}/{sum}", &sum[..2]));
        let length = site.path(&path).metadata().ok().map(|it| it.len());
        match name(manifest) {
            _ if length != blob["contentLength"].as_u64() => "damaged; ".to_owned(),
            "index.manifest.json" => records(site, &path, &["in_buildcache"]),
            _ => "whole; ".to_owned(),
        }
    };
    let manifest = json(site, manifest);
    manifest["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

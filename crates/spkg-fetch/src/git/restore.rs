//! Rebuilding a checkout from a mirror's archive of one, trusting only the commit id.
//!
//! The archive's files, hooks and configuration are never used. Its objects go into a new
//! repository, where git names each by its content, so a forged one is simply not found.

use std::path::{Path, PathBuf};

use super::{Git, Repository, commit_id};
use crate::{Error, GitSource, Observer, Submodules, process};

impl Git {
    /// Checks `source` out as `destination` from `unpacked`, an untrusted copy of a checkout.
    pub(crate) fn restore(
        &self,
        source: &GitSource,
        unpacked: &Path,
        destination: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let id = commit_id(source.commit.as_deref().unwrap_or_default())?;
        let missing = || Error::CommitNotInArchive(id.to_owned());
        let archived = git_folder(unpacked).ok_or(Error::NoHistory)?;
        let repository = self.init(destination, &source.url, observer)?;
        repository.import(&archived, source.get_full_repo)?;
        repository.import_large_files(&archived)?;
        let commit = repository.commit_with_id(id).ok_or_else(missing)?;
        repository.check_out(&commit, source)?;
        // Some versions of git report a file that they lack and still succeed.
        if !repository.run(&["ls-files", "--deleted"])?.is_empty() {
            return Err(missing());
        }
        for (path, commit) in repository.submodules(&source.submodules)? {
            let submodule = GitSource {
                url: source.url.clone(),
                commit: Some(commit),
                submodules: match source.submodules {
                    Submodules::All => Submodules::All,
                    _ => Submodules::default(),
                },
                ..GitSource::default()
            };
            self.restore(
                &submodule,
                &unpacked.join(&path),
                &destination.join(&path),
                observer,
            )?;
        }
        Ok(())
    }
}

/// The `.git` of a submodule is a file that names the real folder.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let dot_git = checkout.join(".git");
    if !dot_git.is_file() {
        return dot_git.is_dir().then_some(dot_git);
    }
    Some(
        checkout.join(
            fs_err::read_to_string(dot_git)
                .ok()?
                .strip_prefix("gitdir:")?
                .trim(),
        ),
    )
}

impl Repository<'_> {
    fn import(&self, other: &Path, with_tags: bool) -> Result<(), Error> {
        let objects = std::path::absolute(other.join("objects"))?;
        let in_other = |arguments: &[&str], input: Option<std::fs::File>| {
            let mut git = self.command();
            git.env("GIT_OBJECT_DIRECTORY", &objects).args(arguments);
            if let Some(input) = input {
                git.stdin(input);
            }
            process::run_to_file(&mut git, &format!("git {}", arguments[0]), self.observer)
        };
        let ids = in_other(
            &[
                "cat-file",
                "--batch-all-objects",
                "--batch-check=%(objectname)",
            ],
            None,
        )?;
        let pack = in_other(
            &["pack-objects", "--quiet", "--stdout", "--window=0"],
            Some(ids),
        )?;
        process::run(
            self.command().args(["index-pack", "--stdin"]).stdin(pack),
            "git index-pack",
            self.observer,
        )?;
        if other.join("shallow").is_file() {
            fs_err::copy(other.join("shallow"), self.folder.join(".git/shallow"))?;
        }
        if with_tags {
            for (name, id) in tags_of(other) {
                // A tag whose object is absent is of no use, and no reason to refuse the commit.
                let _ = self.run(&["update-ref", &name, commit_id(&id)?]);
            }
        }
        Ok(())
    }

    /// The path and commit of each wanted submodule.
    fn submodules(&self, wanted: &Submodules) -> Result<Vec<(String, String)>, Error> {
        let paths = match wanted {
            Submodules::All => Vec::new(),
            Submodules::Only(paths) if !paths.is_empty() => {
                paths.iter().map(String::as_str).collect()
            }
            _ => return Ok(Vec::new()),
        };
        let listing = self.run(&[vec!["ls-files", "--stage", "-z", "--"], paths].concat())?;
        let links = listing.split('\0').filter_map(|entry| {
            let (facts, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
            Some((path.to_owned(), facts.split(' ').next()?.to_owned()))
        });
        // A sparse checkout leaves some out.
        let present = links.filter(|(path, _)| self.folder.join(path).is_dir());
        let mut present: Vec<_> = present.collect();
        if !present.is_empty() {
            let unwanted = self.submodules_never_updated();
            present.retain(|(path, _)| !unwanted.contains(path));
        }
        Ok(present)
    }

    /// The paths of the submodules with `update = none`, which git leaves empty.
    fn submodules_never_updated(&self) -> Vec<String> {
        let listing = self.run(&["config", "--file", ".gitmodules", "--list", "-z"]);
        let listing = listing.unwrap_or_default();
        let settings: Vec<_> = listing.split('\0').collect();
        let paths = settings.iter().filter_map(|it| it.split_once(".path\n"));
        paths
            .filter(|(name, _)| settings.contains(&&*format!("{name}.update\nnone")))
            .map(|(_, path)| path.to_owned())
            .collect()
    }
}

/// The full name and object id of each tag, packed or loose.
fn tags_of(git_folder: &Path) -> Vec<(String, String)> {
    let read = |path: &Path| {
        path.is_file()
            .then(|| fs_err::read_to_string(path).ok())
            .flatten()
    };
    let packed = read(&git_folder.join("packed-refs")).unwrap_or_default();
    let packed = packed.lines().filter_map(|line| line.split_once(' '));
    let packed = packed.map(|(id, name)| (name.to_owned(), id.to_owned()));
    let loose = spkg_host::tree::Walk::below(&git_folder.join("refs/tags"))
        .flatten()
        .filter_map(|entry| {
            let name = entry.relative_to(git_folder).to_str()?.to_owned();
            Some((name, read(&entry.path)?.trim().to_owned()))
        });
    packed
        .chain(loose)
        .filter(|(name, _)| name.starts_with("refs/tags/"))
        .collect()
}

//! Repositories as they were at some commits, with only the packages that are needed.
//!
//! Copying and indexing thousands of recipes would take far longer than finding the commit. So a
//! snapshot has a repository's base classes, the wanted packages, and those that their files name.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;
use sha2::{Digest, Sha256};
use spkg_env::Commits;
use spkg_fetch::GitHistory;
use spkg_host::tree::Walk;
use spkg_recipe::{Recipes, Repository};

use super::clones::{Clones, packages_in};
use crate::Result;

/// The ways in which a file reaches into the folder of another package.
static MENTION: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    Regex::new(r#"(?:packages\.|spack\.pkg\.\w+\.|from \.\.|\.\./|get_pkg_class\(\s*["'])([\w-]+)"#)
});

/// Names of packages, in a spelling that a name and its folder share.
#[derive(Clone, Debug, Default)]
pub(super) struct Wanted(BTreeSet<String>);

impl<'a> FromIterator<&'a str> for Wanted {
    fn from_iter<T: IntoIterator<Item = &'a str>>(names: T) -> Self {
        Self(names.into_iter().map(spelling).collect())
    }
}

fn spelling(name: &str) -> String {
    name.trim_start_matches('_').replace('-', "_")
}

/// The repositories in use, with each one that `commits` names as it was then. The copies and their
/// indexes are kept in `cache`.
pub(super) fn open(
    clones: &Clones,
    commits: &Commits,
    wanted: &Wanted,
    cache: &Path,
) -> Result<Recipes> {
    let (mut wanted, mut roots) = (wanted.clone(), Vec::new());
    for (repository, git) in &clones.repositories {
        let root = match git.as_ref().zip(commits.get(&repository.namespace)) {
            Some((git, commit)) => copy_of(repository, git, commit, &wanted, cache)?,
            None => repository.root.clone(),
        };
        // An overlay derives its recipes from those of the repositories after it.
        if roots.len() + 1 < clones.repositories.len() {
            let packages = Repository::open(&root)?.packages;
            let names = fs_err::read_dir(&packages)?.flatten();
            let names = names.filter_map(|entry| entry.file_name().into_string().ok());
            wanted.add_mentions(&root.join("build_systems"));
            wanted.follow(&packages, names.collect(), |_| Ok(()))?;
        }
        roots.push(root);
    }
    let mut settings = clones.workspace.recipe_settings(roots)?;
    settings.cache = cache.to_owned();
    Ok(Recipes::open(settings, &|_| ())?)
}

/// The root of a copy. It appears whole, and never changes.
fn copy_of(
    repository: &Repository,
    git: &GitHistory,
    commit: &str,
    wanted: &Wanted,
    cache: &Path,
) -> Result<PathBuf> {
    let key = Sha256::digest(format!("{commit} {:?} {wanted:?}", git.folder));
    let copies = cache.join("past-recipes");
    // Python imports a repository by the last names of its path.
    let root = copies
        .join(data_encoding::HEXLOWER.encode(&key[..12]))
        .join("spack_repo")
        .join(repository.namespace.replace('.', "/"));
    if root.is_dir() {
        return Ok(root);
    }
    spkg_host::create_shared_folder(root.parent().unwrap_or(&root))?;
    spkg_host::sweep(&copies);
    let scratch = spkg_host::scratch_in(&copies)?;
    let (top, packages) = (scratch.path().join("top"), packages_in(repository, git));
    let base = git
        .list(commit, &git.folder)?
        .into_iter()
        .map(|name| git.folder.join(name));
    git.export(
        commit,
        &Vec::from_iter(base.filter(|path| *path != packages)),
        &top,
    )?;
    fs_err::create_dir_all(top.join(&packages))?;
    let mut wanted = wanted.clone();
    wanted.add_mentions(&top);
    wanted.follow(
        &top.join(&packages),
        git.list(commit, &packages)?,
        |folders| {
            let paths: Vec<_> = folders.iter().map(|name| packages.join(name)).collect();
            Ok(git.export(commit, &paths, &top)?)
        },
    )?;
    match fs_err::rename(top.join(&git.folder), &root) {
        // Another process was quicker.
        Err(_) if root.is_dir() => Ok(root),
        moved => Ok(moved.map(|()| root)?),
    }
}

impl Wanted {
    /// Has `obtain` put the wanted ones of `folders` in `packages`, and then those that they name.
    fn follow(
        &mut self,
        packages: &Path,
        folders: Vec<String>,
        obtain: impl Fn(&[String]) -> Result<()>,
    ) -> Result<()> {
        let mut left: HashMap<_, _> = folders.into_iter().map(|it| (spelling(&it), it)).collect();
        loop {
            let next: Vec<_> = self.0.iter().filter_map(|name| left.remove(name)).collect();
            if next.is_empty() {
                return Ok(());
            }
            obtain(&next)?;
            next.iter()
                .for_each(|folder| self.add_mentions(&packages.join(folder)));
        }
    }

    /// Adds the packages that the Python files and the links below `folder` name. One too many costs
    /// only a little time.
    fn add_mentions(&mut self, folder: &Path) {
        for entry in Walk::below(folder).flatten() {
            let text = match entry.path.read_link() {
                Ok(target) => target.to_string_lossy().into_owned(),
                Err(_) if entry.path.extension().is_some_and(|it| it == "py") => {
                    String::from_utf8_lossy(&std::fs::read(&entry.path).unwrap_or_default())
                        .into_owned()
                }
                Err(_) => continue,
            };
            let lines = text.lines().filter(|line| {
                ["packages.", "pkg", ".."]
                    .iter()
                    .any(|it| line.contains(it))
            });
            let found = lines.flat_map(|line| MENTION.iter().flat_map(|it| it.captures_iter(line)));
            self.0.extend(found.map(|mention| spelling(&mention[1])));
        }
    }
}

//! Checking out the source of a package.

use std::path::Path;

use super::{EVERYTHING, Git, Repository, commit_id, no_such_revision, ref_name};
use crate::address::local_path;
use crate::{Error, GitSource, Observer, Submodules, process};

impl Git {
    /// Checks `source` out from its own URL as `destination`.
    pub(crate) fn checkout(
        &self,
        source: &GitSource,
        destination: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let repository = self.init(destination, &source.url, observer)?;
        let commit = self.fetch_source(&repository, source)?;
        repository.check_out(&commit, source)?;
        let paths = match &source.submodules {
            Submodules::All => &[][..],
            Submodules::Only(paths) if !paths.is_empty() => paths,
            _ => return Ok(()),
        };
        let mut update = repository.command();
        if local_path(&source.url).is_some_and(|path| path.exists()) {
            // Git's ban on local submodules guards against repositories from elsewhere.
            update.args(["-c", "protocol.file.allow=always"]);
        }
        update.args(["submodule", "--quiet", "update", "--init"]);
        // A recipe lists submodules to avoid the others, and their own are among those.
        if paths.is_empty() {
            update.arg("--recursive");
        }
        update.arg("--").args(paths);
        process::run(&mut update, "git submodule", observer).map(drop)
    }

    /// Fetches what the checkout needs, and returns its commit.
    fn fetch_source(&self, repository: &Repository, source: &GitSource) -> Result<String, Error> {
        let needs_few_files = source.get_full_repo || !source.sparse_paths.is_empty();
        let options: &[&str] = if needs_few_files {
            &["--filter=blob:none"]
        } else {
            &[]
        };
        // Recipes give a branch as `tag=` and the reverse, so git is left to tell which it is.
        let wanted = match (
            &source.commit,
            source.tag.as_ref().or(source.branch.as_ref()),
        ) {
            (Some(commit), _) => commit_id(commit)?,
            (None, Some(name)) => ref_name(name)?,
            (None, None) => "HEAD",
        };
        if source.get_full_repo {
            repository.fetch(options, &EVERYTHING)?;
        }
        let commit = if source.commit.is_some() {
            if !source.get_full_repo {
                repository.fetch_one(options, wanted)?;
            }
            repository.commit_with_id(wanted).or_else(|| {
                // No branch leads to it; that of a pull request, say.
                repository.fetch(options, &[wanted]).ok()?;
                repository.commit_with_id(wanted)
            })
        } else {
            let refspec = if source.tag.is_some() {
                format!("+{wanted}:refs/tags/{wanted}")
            } else {
                format!("+{wanted}")
            };
            if source.get_full_repo {
                repository.fetch(options, &[&refspec])
            } else {
                repository.fetch_one(options, &refspec)
            }?;
            repository.commit_of("FETCH_HEAD")
        };
        commit.ok_or_else(|| no_such_revision(&source.url, wanted))
    }
}

impl Repository<'_> {
    /// Fills the work tree, without submodules.
    pub(super) fn check_out(&self, commit: &str, source: &GitSource) -> Result<(), Error> {
        if !source.sparse_paths.is_empty() {
            let paths = source
                .sparse_paths
                .iter()
                .map(|path| process::operand("sparse path", path));
            self.run(&["sparse-checkout", "init", "--cone"])?;
            self.run(
                &[
                    vec!["sparse-checkout", "set"],
                    paths.collect::<Result<_, _>>()?,
                ]
                .concat(),
            )?;
        }
        self.run(&["checkout", "--quiet", "--detach", commit, "--"])?;
        for path in &source.submodules_delete {
            self.run(&["rm", "--quiet", "--", path])?;
        }
        self.fill_pointers()
    }
}

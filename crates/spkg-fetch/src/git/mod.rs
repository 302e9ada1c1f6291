//! Git, through the system's `git` program.

mod checkout;
mod history;
mod large_files;
mod login;
mod lookup;
mod restore;
mod sync;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use history::GitHistory;
use login::Remote;
pub use lookup::Ancestry;
pub use sync::Revision;

use crate::address::redact;
use crate::process::{self, operand};
use crate::{Error, Network, Observer};

/// Set when spkg runs in a git hook; they would point our commands at the user's repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
];

/// Every branch and tag of `origin`.
const EVERYTHING: [&str; 2] = [
    "+refs/heads/*:refs/remotes/origin/*",
    "+refs/tags/*:refs/tags/*",
];

/// Runs git with the user's network settings.
#[derive(Debug, Clone)]
pub struct Git {
    network: Network,
}

impl Git {
    pub fn new(network: &Network) -> Self {
        Self {
            network: network.clone(),
        }
    }

    /// A folder whose commands can log in to the server of `url`.
    fn at<'a>(&'a self, folder: &Path, url: &str, observer: &'a dyn Observer) -> Repository<'a> {
        Repository {
            git: self,
            remote: Remote::new(url),
            folder: folder.to_owned(),
            observer,
        }
    }

    /// Creates an empty repository in `folder` whose `origin` is `url`.
    fn init<'a>(
        &'a self,
        folder: &Path,
        url: &str,
        observer: &'a dyn Observer,
    ) -> Result<Repository<'a>, Error> {
        let url = operand("git URL", url)?;
        // A relative path counts from where spkg runs, not from the new repository.
        let local = Path::new(url).canonicalize().ok();
        let url = local.as_deref().and_then(Path::to_str).unwrap_or(url);
        fs_err::create_dir_all(folder)?;
        let repository = self.at(folder, url, observer);
        repository.run(&["init", "--quiet"])?;
        repository.run(&["remote", "add", "--", "origin", &repository.remote.url])?;
        Ok(repository)
    }
}

/// A folder in which to run git.
struct Repository<'a> {
    git: &'a Git,
    remote: Remote,
    folder: PathBuf,
    observer: &'a dyn Observer,
}

impl Repository<'_> {
    fn command(&self) -> Command {
        let network = &self.git.network;
        let mut git = process::command("git");
        git.arg("-C")
            .arg(&self.folder)
            .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
        git.env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_NO_REPLACE_OBJECTS", "1");
        self.remote.log_in(&mut git);
        for name in REPOSITORY_VARIABLES {
            git.env_remove(name);
        }
        if let Some(limit) = network.stall_limit() {
            // A server is silent while it packs a large repository.
            let seconds = limit.as_secs().max(1).saturating_mul(4);
            git.env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
                .env("GIT_HTTP_LOW_SPEED_TIME", seconds.to_string());
        }
        if !network.verify_tls {
            git.env("GIT_SSL_NO_VERIFY", "true");
        }
        if let Some(path) = &network.certificates {
            git.env(
                if path.is_dir() {
                    "GIT_SSL_CAPATH"
                } else {
                    "GIT_SSL_CAINFO"
                },
                path,
            );
        }
        git
    }

    fn run(&self, arguments: &[&str]) -> Result<String, Error> {
        let label = format!("git {}", arguments.first().unwrap_or(&""));
        process::run(self.command().args(arguments), &label, self.observer)
    }

    fn fetch(&self, options: &[&str], refspecs: &[&str]) -> Result<(), Error> {
        self.run(
            &[
                &["fetch", "--quiet", "--no-tags"],
                options,
                &["--", "origin"],
                refspecs,
            ]
            .concat(),
        )
        .map(drop)
    }

    /// Fetches only `refspec` without history if the server can, else all that it has.
    ///
    /// Servers may refuse a commit that is not the tip of a branch, and plain HTTP ones a depth.
    fn fetch_one(&self, options: &[&str], refspec: &str) -> Result<(), Error> {
        match self.fetch(&[options, &["--depth=1"]].concat(), &[refspec]) {
            Err(Error::Program { .. }) if is_hexadecimal(refspec) => {
                self.fetch(options, &EVERYTHING)
            }
            Err(Error::Program { .. }) => self.fetch(options, &[refspec]),
            outcome => outcome,
        }
    }

    /// The commit that `revision` names here.
    fn commit_of(&self, revision: &str) -> Option<String> {
        self.run(&[
            "rev-parse",
            "--quiet",
            "--verify",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    /// The commit with this whole or abbreviated id. A tag that looks like the id does not count.
    fn commit_with_id(&self, id: &str) -> Option<String> {
        let object = self.run(&["rev-parse", "--quiet", "--verify", id]).ok()?;
        object
            .starts_with(&id.to_ascii_lowercase())
            .then(|| self.commit_of(&object))?
    }
}

fn is_hexadecimal(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `text`, if it is the whole or abbreviated id of a commit.
pub(crate) fn commit_id(text: &str) -> Result<&str, Error> {
    if !is_hexadecimal(text) {
        return Err(Error::BadArgument {
            kind: "git commit",
            text: text.to_owned(),
        });
    }
    Ok(text)
}

/// `text`, if git can only read it as the name of one branch or tag.
fn ref_name(text: &str) -> Result<&str, Error> {
    let is_special = |c: char| " ~^:?*[\\".contains(c);
    if text.contains(is_special) || text.contains("..") || text.contains("@{") {
        return Err(Error::BadArgument {
            kind: "git branch or tag",
            text: text.to_owned(),
        });
    }
    operand("git branch or tag", text)
}

fn no_such_revision(url: &str, reference: &str) -> Error {
    Error::NoSuchRevision {
        url: redact(url),
        reference: reference.to_owned(),
    }
}

//! Reading the past of a folder in a git clone. The checkout and the index are never touched.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{EVERYTHING, Git, commit_id};
use crate::{Error, process};

/// A clone, and the commit that it has checked out. All paths are from its top.
#[derive(Debug)]
pub struct GitHistory {
    git: Git,
    /// The folder that holds `.git`.
    pub top: PathBuf,
    /// The folder that was asked about.
    pub folder: PathBuf,
    pub head: String,
}

impl Git {
    /// The clone that tracks `file`, as seen from the folder of that file.
    pub fn history_of(&self, file: &Path) -> Option<GitHistory> {
        let real = file.parent()?.canonicalize().ok()?;
        let top = real.ancestors().find(|it| it.join(".git").exists())?;
        // Whoever owns the folder is trusted already. Somebody else's `.git` above it is not.
        let owner = |path: &Path| path.metadata().ok().map(|found| found.uid());
        if owner(&top.join(".git")) != owner(&real) {
            return None;
        }
        let mut history = GitHistory {
            git: self.clone(),
            top: top.to_owned(),
            folder: real.strip_prefix(top).ok()?.to_owned(),
            head: String::new(),
        };
        let tracked = object("HEAD", &history.folder.join(file.file_name()?));
        history.head = history
            .lines(&["rev-parse", "HEAD", &tracked])
            .ok()?
            .into_iter()
            .next()?;
        Some(history)
    }
}

impl GitHistory {
    /// Whether the clone was made without its older commits.
    pub fn is_shallow(&self) -> bool {
        let answer = self.lines(&["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|answer| answer == ["true"])
    }

    /// Fetches every branch and tag of `url`, with all their commits. No commit is asked for by
    /// its id, since a server would then also hand out those of a stranger's fork.
    pub fn fetch_all(&self, url: &str) -> Result<(), Error> {
        let options = Vec::from_iter(self.is_shallow().then_some("--unshallow"));
        self.git
            .at(&self.top, url, &())
            .fetch(&options, &EVERYTHING)
    }

    /// Whether `id` is that of a commit in the clone.
    pub fn has_commit(&self, id: &str) -> bool {
        commit_id(id).is_ok_and(|id| {
            self.lines(&["cat-file", "-e", &format!("{id}^{{commit}}")])
                .is_ok()
        })
    }

    /// The name and the commit of each tag, the newest first.
    pub fn tags(&self) -> Result<Vec<(String, String)>, Error> {
        let format = "--format=%(refname:strip=2) %(objectname) %(*objectname)";
        let order = ["--sort=-version:refname", "--sort=-creatordate"];
        let lines = self.lines(&["for-each-ref", format, order[0], order[1], "refs/tags"])?;
        let tag = |line: &String| {
            let mut words = line.split_whitespace();
            Some((words.next()?.to_owned(), words.next_back()?.to_owned()))
        };
        Ok(lines.iter().filter_map(tag).collect())
    }

    /// The commit that is checked out and its first parents, the newest first.
    pub fn main_line(&self) -> Result<Vec<String>, Error> {
        self.lines(&["rev-list", "--first-parent", "HEAD", "--"])
    }

    /// The commits of all branches just before a change to `path`, and then those that made one.
    /// In each part the newest is first.
    pub fn around_changes_to(&self, path: &Path) -> Result<Vec<String>, Error> {
        let path = path.to_string_lossy();
        let all = ["HEAD", "--branches", "--remotes", "--tags"];
        let lines = self.lines(&[&["log", "--format=%H %P"][..], &all, &["--", &path]].concat())?;
        let column = |at| {
            lines
                .iter()
                .filter_map(move |line| line.split_whitespace().nth(at))
        };
        Ok(column(1).chain(column(0)).map(str::to_owned).collect())
    }

    /// For each commit and path, an id of what is there that depends only on its content.
    pub fn ids(&self, wanted: &[(&str, &Path)]) -> Result<Vec<Option<String>>, Error> {
        let lines = BufReader::new(self.batch("--batch-check=%(objectname)", wanted)?).lines();
        lines
            .map(|line| Ok(Some(line?).filter(|it| !it.contains(' '))))
            .collect()
    }

    /// For each commit and path, the content of that file.
    pub fn read(&self, wanted: &[(&str, &Path)]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let mut output = BufReader::new(self.batch("--batch=%(objectsize)", wanted)?);
        let mut next = || {
            let mut header = String::new();
            output.read_line(&mut header)?;
            let Ok(size) = header.trim_end().parse::<usize>() else {
                return Ok(None);
            };
            // A line end follows the content.
            let mut content = vec![0; size + 1];
            output.read_exact(&mut content)?;
            content.pop();
            Ok(Some(content))
        };
        wanted.iter().map(|_| next()).collect()
    }

    /// The paths that the last commit has changed, from the top of the clone.
    pub fn last_changes(&self) -> Result<Vec<PathBuf>, Error> {
        let listing =
            self.lines(&["diff", "-z", "--name-only", "--no-renames", "HEAD^", "HEAD"])?;
        Ok(listing
            .concat()
            .split_terminator('\0')
            .map(PathBuf::from)
            .collect())
    }

    /// The names in a folder of a commit.
    pub fn list(&self, commit: &str, folder: &Path) -> Result<Vec<String>, Error> {
        let listing = self.lines(&[
            "ls-tree",
            "-z",
            "--name-only",
            &object(commit_id(commit)?, folder),
        ])?;
        Ok(listing
            .concat()
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// Writes these files and folders of a commit below `destination`, as a checkout would.
    pub fn export(&self, commit: &str, paths: &[PathBuf], destination: &Path) -> Result<(), Error> {
        let mut git = self.command();
        git.args([
            "-c",
            "tar.umask=user",
            "archive",
            "--format=tar",
            commit_id(commit)?,
            "--",
        ]);
        let archive = process::run_to_file(git.args(paths), "git archive", &())?;
        Ok(tar::Archive::new(BufReader::new(archive)).unpack(destination)?)
    }

    fn batch(&self, mode: &str, wanted: &[(&str, &Path)]) -> Result<File, Error> {
        let lines = wanted
            .iter()
            .map(|(commit, path)| object(commit, path) + "\n");
        let mut input = tempfile::tempfile()?;
        input.write_all(String::from_iter(lines).as_bytes())?;
        input.rewind()?;
        let mut git = self.command();
        process::run_to_file(
            git.args(["cat-file", mode]).stdin(input),
            "git cat-file",
            &(),
        )
    }

    fn lines(&self, arguments: &[&str]) -> Result<Vec<String>, Error> {
        let label = format!("git {}", arguments.first().unwrap_or(&""));
        let output = process::run(self.command().args(arguments), &label, &())?;
        Ok(output.lines().map(str::to_owned).collect())
    }

    /// A site's clone usually belongs to another user, which git refuses unless it is told.
    fn command(&self) -> Command {
        let mut git = self.git.at(&self.top, "", &()).command();
        git.args(["--literal-pathspecs", "-c", "log.showSignature=false", "-c"])
            .arg(format!("safe.directory={}", self.top.display()));
        git
    }
}

fn object(commit: &str, path: &Path) -> String {
    let path: PathBuf = path.components().collect();
    format!("{commit}:{}", path.display())
}

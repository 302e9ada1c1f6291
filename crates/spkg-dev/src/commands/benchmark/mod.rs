mod index;
mod store;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::isolated::output;
use crate::measure::{Sample, count_file_calls, measure, median, time};
use crate::repository;
use crate::site::Site;

/// Measure whole commands of spkg, beside Spack's. Needs GNU time, git and strace.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,
    /// A checkout of spack-packages; the benchmark works on a copy
    recipes: PathBuf,
    /// A `spack` executable, to run each of its commands once
    spack: Option<PathBuf>,
    /// Of how many runs of spkg to take the median; the long commands run once
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Measure only the rows whose title holds one of these texts
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Leave the copy, the store and the configuration in this new folder, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

const SOLVES: [(&str, Expected); 5] = [
    ("spec zlib", Expected::Success),
    ("spec hdf5", Expected::Success),
    ("spec rocprim", Expected::Success),
    ("spec py-torch", Expected::Success),
    ("spec rocprim@6.0.2 ^hip@6.4.3", Expected::Refusal),
];
/// The cheapest command for which either tool needs its whole index.
const INDEX: &str = "providers mpi";
const CACHED: usize = 50_000;
const REUSABLE: usize = 10_000;
/// The e4s stack includes the second and, through it, names the first.
const COPIED: [&str; 3] = ["repos/spack_repo/builtin", ".ci/gitlab", "stacks/e4s"];

/// A command's exit status.
#[derive(Clone, Copy)]
enum Expected {
    Success = 0,
    Refusal = 1,
}

struct Bench<'a> {
    args: &'a Args,
    /// Holds the copy of the checkout, both tools' caches, and all else that is written.
    folder: PathBuf,
    site: Site,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    if let Some(kept) = &args.keep {
        fs_err::create_dir(kept)?;
    }
    let bench = Bench::new(&args, args.keep.as_deref().unwrap_or(temporary.path()))?;
    println!(
        "| Command | spkg, ms | CPU ms | MB | Python started | Spack, s | CPU s | MB | Ratio |"
    );
    println!("| --- | --: | --: | --: | --- | --: | --: | --: | --: |");
    bench.first_index()?;
    for (words, expected) in SOLVES {
        bench.solve(words, expected)?;
    }
    bench.after_an_edit()?;
    bench.with_a_large_store()?;
    bench.with_a_large_cache()?;
    bench.e4s()
}

impl<'a> Bench<'a> {
    fn new(args: &'a Args, folder: &Path) -> Result<Self> {
        let folder = fs_err::canonicalize(folder)?;
        for part in COPIED {
            copy(&args.recipes.join(part), &folder.join(part))?;
        }
        let site = Site::new(&args.spkg, &repository::builtin(&folder)?)?;
        copy(&site.scope(), &folder.join("site"))?;
        // Stands in front of Python, and leaves a file if it is run.
        let python = folder.join("python3");
        fs_err::write(
            &python,
            "#!/bin/sh\n: > \"$0.started\"\nexec python3 \"$@\"\n",
        )?;
        fs_err::set_permissions(&python, PermissionsExt::from_mode(0o755))?;
        Ok(Self { args, folder, site })
    }

    fn first_index(&self) -> Result<()> {
        let title = format!("first index (`{INDEX}`)");
        if self.skips(&title) {
            return Ok(());
        }
        let spkg = self.time(&self.spkg(INDEX), Expected::Success, 1, || Ok(()))?;
        self.print(&title, &spkg, self.time_spack(INDEX, Expected::Success)?)
    }

    fn solve(&self, words: &str, expected: Expected) -> Result<()> {
        let title = format!("`{words}` in a managed clone");
        if !self.skips(&title) {
            let command = self.spkg_with_clone(words)?;
            let spkg = self.time_warm(&command, expected, self.args.runs)?;
            let calls = count_file_calls(&command, expected as i32)?;
            let title = format!("{title}, {calls} file-system calls");
            self.print(&title, &spkg, self.time_spack(words, expected)?)?;
        }
        let title = format!("`{words}` in a folder");
        if !self.skips(&title) {
            let spkg = self.time_warm(&self.spkg(words), expected, self.args.runs)?;
            self.print(&title, &spkg, None)?;
        }
        Ok(())
    }

    /// spkg with the recipes in a clone of its own, which its first command makes.
    fn spkg_with_clone(&self, words: &str) -> Result<Command> {
        let scope = self.folder.join("cloned");
        if !scope.exists() {
            // Git would otherwise pack the new objects in the background, while spkg is timed.
            let commit = "-c maintenance.auto=false -c gc.auto=0 -c user.name=spkg -c user.email= \
                          commit --quiet --message recipes";
            for words in ["init --quiet", "add repos", commit] {
                let mut git = Command::new("git");
                output(git.current_dir(&self.folder).args(words.split(' ')))?;
            }
            let url = spkg_fetch::address::file_url(&self.folder);
            let repos = format!("repos::\n  builtin:\n    git: {url}\n");
            spkg_host::write_cache(scope.join("repos.yaml"), repos)?;
        }
        let mut command = self.spkg("-C");
        command.env("XDG_DATA_HOME", self.folder.join("data"));
        command.arg(scope).args(words.split_whitespace());
        Ok(command)
    }

    fn after_an_edit(&self) -> Result<()> {
        let title = "`spec hdf5` after editing its recipe";
        if self.skips(title) {
            return Ok(());
        }
        let recipe = repository::builtin(&self.folder)?.join("packages/hdf5/package.py");
        let edit = || {
            let mut file = fs_err::OpenOptions::new().append(true).open(&recipe)?;
            Ok(writeln!(file, "EDITED = {}", file.metadata()?.len())?)
        };
        let mut command = self.spkg("spec hdf5");
        output(&mut command)?;
        let spkg = self.time(&command, Expected::Success, self.args.runs, edit)?;
        self.print(title, &spkg, None)
    }

    fn with_a_large_store(&self) -> Result<()> {
        let title = format!("`spec hdf5` with {REUSABLE} reusable specs");
        if self.skips(&title) {
            return Ok(());
        }
        let root = self.folder.join("large-store");
        store::write(&root, REUSABLE, || self.spkg(""))?;
        let mut command = self.spkg("-c");
        command.arg(format!("config:install_tree:root:{}", root.display()));
        let tree = output(command.args(["spec", "hdf5"]))?;
        ensure!(tree.starts_with("[+]"), "hdf5 was not reused:\n{tree}");
        let spkg = self.time_warm(&command, Expected::Success, self.args.runs)?;
        self.print(&title, &spkg, None)
    }

    fn with_a_large_cache(&self) -> Result<()> {
        let title = format!("`spec hdf5` with {CACHED} specs in a binary cache");
        if self.skips(&title) {
            return Ok(());
        }
        let root = self.folder.join("large-cache");
        index::write(&root, CACHED, || self.spkg(""))?;
        let mut command = self.spkg("-c");
        command.arg(format!("mirrors:large:{}", root.display()));
        command.args(["spec", "hdf5"]);
        let first = self.time(&command, Expected::Success, 1, || Ok(()))?;
        self.print(
            &format!("{title}, when its index has changed"),
            &first,
            None,
        )?;
        let tree = output(&mut command)?;
        ensure!(tree.starts_with("[b]"), "hdf5 was not reused:\n{tree}");
        let spkg = self.time(&command, Expected::Success, self.args.runs, || Ok(()))?;
        self.print(&title, &spkg, None)
    }

    fn e4s(&self) -> Result<()> {
        if self.skips("e4s") {
            return Ok(());
        }
        let stack = self.folder.join("stacks/e4s");
        let mut command = self.spkg("-e");
        command
            .arg(&stack)
            .args(["concretize", "--force", "--quiet"]);
        let spkg = self.time_warm(&command, Expected::Success, 1)?;
        let lock: serde_json::Value =
            serde_json::from_str(&fs_err::read_to_string(stack.join("spack.lock"))?)?;
        let roots = lock["roots"].as_array().map_or(0, Vec::len);
        self.print(&format!("`concretize` of e4s, {roots} roots"), &spkg, None)
    }

    fn skips(&self, title: &str) -> bool {
        let only = &self.args.only;
        !only.is_empty() && !only.iter().any(|text| title.contains(text))
    }

    fn spkg(&self, words: &str) -> Command {
        let mut command = self.site.spkg();
        command
            .env("XDG_CACHE_HOME", self.folder.join("cache"))
            .env("SPKG_PYTHON", self.folder.join("python3"))
            .args(words.split_whitespace());
        command
    }

    /// The first run fills the index and the answers of recipes' code. No solve is ever cached.
    fn time_warm(&self, command: &Command, expected: Expected, runs: u16) -> Result<Sample> {
        time(command, expected as i32)?;
        // Otherwise the runs would share the machine with the writing of those.
        nix::unistd::sync();
        let peak_mb = self.time(command, expected, 1, || Ok(()))?.peak_mb;
        let samples = (0..runs).map(|_| time(command, expected as i32));
        let samples = samples.collect::<Result<Vec<_>>>()?;
        Ok(Sample {
            peak_mb,
            ..median(&samples)
        })
    }

    fn time(
        &self,
        command: &Command,
        expected: Expected,
        runs: u16,
        before_each: impl Fn() -> Result<()>,
    ) -> Result<Sample> {
        if self.python_mark().exists() {
            fs_err::remove_file(self.python_mark())?;
        }
        let run = |_| before_each().and_then(|()| measure(command, expected as i32));
        Ok(median(&(0..runs).map(run).collect::<Result<Vec<_>>>()?))
    }

    fn time_spack(&self, words: &str, expected: Expected) -> Result<Option<Sample>> {
        let Some(spack) = &self.args.spack else {
            return Ok(None);
        };
        let cache = self.folder.join("spack-cache");
        let command = |words: &str| {
            let mut command = Command::new(spack);
            command
                .env("SPACK_DISABLE_LOCAL_CONFIG", "1")
                .env("GIT_ALLOW_PROTOCOL", "file")
                .env_remove("SPACK_ENV")
                .env_remove("PYTHONDONTWRITEBYTECODE");
            command.arg("-C").arg(self.site.scope());
            command.args(["-c", &format!("config:misc_cache:{}", cache.display())]);
            command.args(words.split_whitespace());
            command
        };
        // Spack gets warm caches too: its first solve also fills them.
        let warmed = self.folder.join("spack-warmed");
        if words != INDEX && !warmed.exists() {
            output(&mut command("spec zlib"))?;
            fs_err::write(warmed, "")?;
        }
        measure(&command(words), expected as i32).map(Some)
    }

    fn python_mark(&self) -> PathBuf {
        self.folder.join("python3.started")
    }

    fn print(&self, title: &str, spkg: &Sample, spack: Option<Sample>) -> Result<()> {
        let python = if fs_err::exists(self.python_mark())? {
            "yes"
        } else {
            "no"
        };
        let seconds = spkg.wall.as_secs_f64();
        let theirs = spack.map_or(" | | | ".to_owned(), |Sample { wall, cpu, peak_mb }| {
            let (wall, cpu) = (wall.as_secs_f64(), cpu.as_secs_f64());
            format!("{wall:.1} | {cpu:.1} | {peak_mb} | {:.1}", wall / seconds)
        });
        println!(
            "| {title} | {:.1} | {:.1} | {} | {python} | {theirs} |",
            seconds * 1000.0,
            spkg.cpu.as_secs_f64() * 1000.0,
            spkg.peak_mb
        );
        Ok(())
    }
}

/// Copies a folder without Python's compiled files, which would give Spack's first index a start.
fn copy(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(to)?;
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if !source.is_dir() {
            fs_err::copy(source, target)?;
        } else if entry.file_name() != "__pycache__" {
            copy(&source, &target)?;
        }
    }
    Ok(())
}

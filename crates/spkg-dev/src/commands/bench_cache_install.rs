//! Times an install from a signed binary cache, and passes caches between spkg and Spack.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::isolated::output;
use crate::repository;

/// Time `install --cache-only` of an environment, beside Spack's
///
/// spkg builds the environment and pushes it, and that store is deleted. Each tool then installs
/// the lockfile into an empty store. Last, Spack pushes what it installed, and spkg installs that.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,
    /// A checkout of spack-packages
    recipes: PathBuf,
    /// The environment's `spack.yaml`
    manifest: PathBuf,
    /// A mirror that has its sources
    sources: PathBuf,
    /// A `spack` executable
    spack: Option<PathBuf>,
    /// Of how many installs by each tool to take the median
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Work in this folder, and build nothing if an earlier run left its cache there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

struct Bench {
    folder: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let bench = Bench {
        folder: std::path::absolute(args.keep.as_deref().unwrap_or(temporary.path()))?,
    };
    let spkg = fs_err::canonicalize(&args.spkg)?;
    if !bench.folder.join("by-spkg/v3/manifests/index").exists() {
        bench.build_and_push(&spkg, &args)?;
    }
    println!("| Installed by | Pushed by | Packages | Seconds | Ratio |");
    println!("| --- | --- | --: | --: | --: |");
    let row = |name: &str, tool: &Path, pusher: &str, base: Option<Duration>| {
        let time = bench.time_install(tool, name, pusher, args.runs)?;
        let packages = bench.check(&spkg, name)?;
        let ratio = time.div_duration_f64(base.unwrap_or(time));
        println!(
            "| {name} | {pusher} | {packages} | {:.3} | {ratio:.1} |",
            time.as_secs_f64()
        );
        anyhow::Ok(time)
    };
    let ours = row("spkg", &spkg, "spkg", None)?;
    let Some(spack) = &args.spack else {
        return Ok(());
    };
    let spack = std::path::absolute(spack)?;
    output(
        bench
            .command(&spack, "spack", None)
            .args(["gpg", "trust", "-y", "secret.key"]),
    )?;
    row("spack", &spack, "spkg", Some(ours))?;
    let push = "-e ./env buildcache push --force --without-build-dependencies ./by-spack";
    output(bench.command(&spack, "spack", None).args(push.split(' ')))?;
    row("spkg", &spkg, "spack", Some(ours)).map(drop)
}

impl Bench {
    fn build_and_push(&self, spkg: &Path, args: &Args) -> Result<()> {
        let manifest = fs_err::read_to_string(&args.manifest)?;
        spkg_host::write_atomic(
            self.folder.join("env/spack.yaml"),
            manifest + "  view: false\n",
        )?;
        let sources = json!({ "url": fs_err::canonicalize(&args.sources)?, "binary": false });
        for (section, content) in [
            (
                "repos",
                json!({ "builtin": repository::builtin(&args.recipes)? }),
            ),
            ("mirrors", json!({ "sources": sources })),
        ] {
            let file = self.folder.join(format!("scope/{section}.yaml"));
            spkg_host::write_atomic(file, format!("{section}:: {content}\n"))?;
        }
        eprintln!("Building {}", args.manifest.display());
        for words in [
            "-e ./env install",
            "gpg create --export-secret secret.key Benchmark benchmark@example.invalid",
            "-e ./env buildcache push --update-index ./by-spkg",
        ] {
            // Its root is the longest, so that every compiled-in path has room.
            output(
                self.command(spkg, "first-build", None)
                    .args(words.split(' ')),
            )?;
        }
        Ok(fs_err::remove_dir_all(self.store("first-build"))?)
    }

    /// The median of `runs`, after one that fills the tool's own caches.
    fn time_install(&self, tool: &Path, store: &str, pusher: &str, runs: u16) -> Result<Duration> {
        let mut times = Vec::new();
        for _ in 0..=runs {
            if self.store(store).exists() {
                fs_err::remove_dir_all(self.store(store))?;
            }
            let mut command = self.command(tool, store, Some(pusher));
            command.args(["-e", "./env", "install", "--cache-only"]);
            let start = Instant::now();
            output(&mut command).with_context(|| format!("{command:?}"))?;
            times.push(start.elapsed());
        }
        times[1..].sort();
        Ok(times[1 + usize::from(runs) / 2])
    }

    /// How many packages a store has. Each must find all its libraries.
    fn check(&self, spkg: &Path, store: &str) -> Result<usize> {
        let run = |words: &[&str]| output(self.command(spkg, store, None).args(words));
        let listing = run(&["find", "--format", "/{hash} {prefix}"])?;
        let rows = listing.lines().filter_map(|line| line.split_once(' '));
        let own: Vec<_> = rows
            .filter(|(_, prefix)| Path::new(prefix).starts_with(self.store(store)))
            .collect();
        ensure!(!own.is_empty(), "nothing was installed");
        for (hash, _) in &own {
            run(&["verify", "libraries", hash])?;
        }
        Ok(own.len())
    }

    fn store(&self, name: &str) -> PathBuf {
        self.folder.join("stores").join(name)
    }

    fn command(&self, tool: &Path, store: &str, pusher: Option<&str>) -> Command {
        let mut command = Command::new(tool);
        command
            .current_dir(&self.folder)
            .env("SPACK_DISABLE_LOCAL_CONFIG", "1")
            .env("SPACK_GNUPGHOME", self.folder.join("gnupg"))
            .env("XDG_CONFIG_HOME", self.folder.join("config"))
            .env("XDG_DATA_HOME", self.folder.join("data"))
            .env_remove("SPACK_ENV")
            .env_remove("PYTHONDONTWRITEBYTECODE");
        let root = format!("config:install_tree:root:{}", self.store(store).display());
        command.args(["-C", "./scope", "-c", &root]);
        if let Some(pusher) = pusher {
            let cache = self.folder.join(format!("by-{pusher}"));
            command.args(["-c", &format!("mirrors:cache:{}", cache.display())]);
        }
        command
    }
}

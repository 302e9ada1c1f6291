//! Times installs, by spkg and by Spack.

use std::path::{Path, PathBuf, absolute};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;
use spkg_fetch::Algorithm;
use spkg_host::write_atomic;

use crate::isolated::output;
use crate::measure::childrens_cpu;
use crate::site::Site;

/// The number of generated packages, each of which needs the one before.
const PACKAGES: usize = 20;
/// How often an install with nothing to do is run.
const REPEATS: usize = 11;

/// A build that times calls of the wrapper, with `true` for a compiler, against calls of `true`.
const WRAPPER_RECIPE: &str = r#"
import os, statistics, subprocess, time
from spack_repo.builtin.build_systems.generic import Package
from spack.package import *

class WrapperCalls(Package):
    has_code = False
    version("1.0")
    depends_on("c", type="build")
    depends_on("p[LAST]")

    def install(self, spec, prefix):
        os.environ["SPACK_CC"] = "/bin/true"
        def seconds(program):
            start = time.perf_counter()
            words = "-O2 -g -DNDEBUG -I. -I../include -c a.c -o a.o".split()
            subprocess.run([program, *words], check=True, close_fds=False)
            return time.perf_counter() - start
        added = [seconds(os.environ["CC"]) - seconds("/bin/true") for _ in range(500)]
        touch(prefix.done)
        with open("[RESULT]", "w") as result:
            result.write(str(statistics.median(added)))
"#;

/// Time installs: of real packages, of empty ones, with nothing to do, and the compiler wrapper
///
/// Solving is not timed. An empty package has a small archive and a C compiler, and installs one
/// file, so its time is all the tool's own.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,

    /// A checkout of spack-packages
    recipes: PathBuf,

    /// Also time this `spack` executable
    #[arg(long)]
    spack: Option<PathBuf>,

    /// A repository for Spack alone, such as one whose `compiler-wrapper` needs no download
    #[arg(long, requires = "spack")]
    spack_overlay: Option<PathBuf>,

    /// Build the environment of this `spack.yaml` with `-j2`, in place of the empty packages
    #[arg(long, requires = "mirror")]
    manifest: Option<PathBuf>,

    /// The folder of a mirror with its sources
    #[arg(long)]
    mirror: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let builtin = absolute(args.recipes.join("repos/spack_repo/builtin"))?;
    let site = Site::new(&args.spkg, &builtin)?;
    println!(
        "{:<8}{:<28}{:>12}{:>12}",
        "tool", "what", "wall ms", "CPU ms"
    );
    let spkg = ("spkg", &args.spkg, None);
    let spack = (args.spack.as_ref()).map(|spack| ("spack", spack, args.spack_overlay.as_ref()));
    for (name, program, overlay) in [spkg].into_iter().chain(spack) {
        let folder = tempfile::tempdir()?;
        let tool = Tool {
            name,
            program: absolute(program)?,
            site: site.scope(),
            folder: folder.path(),
        };
        let mut repositories: Vec<_> = overlay
            .map(absolute)
            .into_iter()
            .collect::<Result<_, _>>()?;
        repositories.push(builtin.clone());
        match &args.manifest {
            Some(manifest) => {
                tool.configure(&repositories, args.mirror.as_deref())?;
                tool.time_environment(manifest)?;
            }
            None => {
                repositories.insert(0, tool.generate_recipes()?);
                tool.configure(&repositories, None)?;
                tool.time_empty_packages()?;
            }
        }
    }
    Ok(())
}

/// spkg or Spack, with a store of its own.
struct Tool<'a> {
    name: &'a str,
    program: PathBuf,
    /// The scope that has the compiler.
    site: PathBuf,
    folder: &'a Path,
}

impl Tool<'_> {
    fn configure(&self, repositories: &[PathBuf], mirror: Option<&Path>) -> Result<()> {
        let named = |(number, path): (usize, &PathBuf)| (format!("r{number}"), json!(path));
        let repos: serde_json::Map<_, _> = repositories.iter().enumerate().map(named).collect();
        let mirrors = match mirror {
            Some(mirror) => json!({ "local": absolute(mirror)? }),
            None => json!({}),
        };
        let config = json!({
            "install_tree": { "root": self.folder.join("store") },
            "build_stage": [self.folder.join("stage")],
            "source_cache": self.folder.join("sources"),
        });
        // Two colons replace what lower scopes say, and JSON is YAML.
        for (section, colons, content) in [
            ("repos", "::", repos.into()),
            ("mirrors", "::", mirrors),
            ("config", ":", config),
        ] {
            let file = self.folder.join(format!("scope/{section}.yaml"));
            write_atomic(&file, format!("{section}{colons} {content}\n"))?;
        }
        Ok(())
    }

    /// Returns the repository.
    fn generate_recipes(&self) -> Result<PathBuf> {
        write_atomic(self.folder.join("p-1.0/file"), "text\n")?;
        let mut tar = Command::new("tar");
        output(
            tar.args(["czf", "p-1.0.tar.gz", "p-1.0"])
                .current_dir(self.folder),
        )?;
        let archive = self.folder.join("p-1.0.tar.gz");
        let sum = Algorithm::Sha256.sum(fs_err::File::open(&archive)?)?;

        let repository = self.folder.join("spack_repo/bench");
        let about = "repo: {namespace: bench, api: v2.2}\n";
        write_atomic(repository.join("repo.yaml"), about)?;
        let add = |name: &str, text: String| {
            write_atomic(repository.join(format!("packages/{name}/package.py")), text)
        };
        for number in 0..=PACKAGES {
            let needs = (number.checked_sub(1)).map(|before| format!("depends_on('p{before}')"));
            let recipe = format!(
                "from spack_repo.builtin.build_systems.generic import Package\n\
                 from spack.package import *\n\nclass P{number}(Package):\n    url = 'file://{}'\n    \
                 version('1.0', sha256='{sum}')\n    depends_on('c', type='build')\n    {}\n    \
                 def install(self, spec, prefix):\n        mkdirp(prefix.lib)\n        \
                 install('file', prefix.lib)\n",
                archive.display(),
                needs.unwrap_or_default()
            );
            add(&format!("p{number}"), recipe)?;
        }
        let recipe = WRAPPER_RECIPE
            .replace("[LAST]", &PACKAGES.to_string())
            .replace("[RESULT]", &self.folder.join("wrapper").to_string_lossy());
        add("wrapper_calls", recipe)?;
        Ok(repository)
    }

    fn time_empty_packages(&self) -> Result<()> {
        self.lock("spack:\n  specs: [wrapper-calls]\n  view: false\n")?;
        // The first brings the wrapper and the compiler's runtime, and fills the caches.
        self.time("install -j2 p0")?;
        let all = self.time(&format!("install -j2 p{PACKAGES}"))?;
        self.print("own time per package", all.map(|ms| ms / PACKAGES as f64));
        self.time("install -j2")?;
        let added: f64 = fs_err::read_to_string(self.folder.join("wrapper"))?.parse()?;
        println!(
            "{:<8}{:<28}{:>12.2}",
            self.name,
            "added per compiler call",
            added * 1e3
        );
        self.time_nothing_to_do()
    }

    fn time_environment(&self, manifest: &Path) -> Result<()> {
        self.lock(&fs_err::read_to_string(manifest)?)?;
        self.print("the environment at -j2", self.time("install -j2")?);
        self.time_nothing_to_do()
    }

    /// The median wall time, and the mean CPU time.
    fn time_nothing_to_do(&self) -> Result<()> {
        let runs = (0..REPEATS).map(|_| self.time("install"));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let processor = runs.iter().map(|run| run[1]).sum::<f64>() / REPEATS as f64;
        self.print("nothing to do", [runs[REPEATS / 2][0], processor]);
        Ok(())
    }

    fn lock(&self, manifest: &str) -> Result<()> {
        write_atomic(self.folder.join("env/spack.yaml"), manifest)?;
        self.time("concretize").map(drop)
    }

    /// The wall and CPU milliseconds of a command in the environment.
    fn time(&self, words: &str) -> Result<[f64; 2]> {
        let mut command = Command::new(&self.program);
        command.arg("-C").arg(&self.site);
        command.arg("-C").arg(self.folder.join("scope"));
        command.arg("-e").arg(self.folder.join("env"));
        command
            .args(words.split(' '))
            .env("SPACK_DISABLE_LOCAL_CONFIG", "1")
            .env("XDG_CONFIG_HOME", self.folder.join("config"))
            .env("XDG_DATA_HOME", self.folder.join("data"));
        let (before, start) = (childrens_cpu(), Instant::now());
        output(&mut command).with_context(|| format!("{} {words}", self.name))?;
        let wall = start.elapsed().as_secs_f64() * 1e3;
        Ok([wall, (childrens_cpu() - before).as_secs_f64() * 1e3])
    }

    fn print(&self, what: &str, [wall, processor]: [f64; 2]) {
        println!("{:<8}{what:<28}{wall:>12.1}{processor:>12.1}", self.name);
    }
}

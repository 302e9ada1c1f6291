//! Times installs, by spkg and by Spack.

use std::num::NonZeroUsize;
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
/// The `-j` of every install.
const JOBS: u32 = 2;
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
/// file, so its time is all the tool's own. The tools take turns, each time with an empty store and
/// source cache. The idle share is that of two cores, and holds only if nothing else runs.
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

    /// Give the medians of this many runs of each tool
    #[arg(long, default_value = "3")]
    runs: NonZeroUsize,
}

/// What was timed, and its cost.
type Row = (&'static str, Cost);

#[derive(Clone, Copy)]
struct Cost {
    wall_ms: f64,
    cpu_ms: Option<f64>,
    /// The share of the time of [`JOBS`] cores in which they did nothing.
    idle_percent: Option<f64>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let builtin = absolute(args.recipes.join("repos/spack_repo/builtin"))?;
    let site = Site::new(&args.spkg, &builtin)?;
    let spkg = ("spkg", &args.spkg, None);
    let spack = (args.spack.as_ref()).map(|spack| ("spack", spack, args.spack_overlay.as_ref()));
    let mut tools = Vec::new();
    for (name, program, overlay) in [spkg].into_iter().chain(spack) {
        let overlay = overlay.map(absolute).transpose()?;
        let mut tool = Tool {
            name,
            program: absolute(program)?,
            site: site.scope(),
            repositories: overlay.into_iter().chain([builtin.clone()]).collect(),
            mirror: args.mirror.as_ref().map(absolute).transpose()?,
            folder: tempfile::tempdir()?,
        };
        let manifest = match &args.manifest {
            Some(file) => fs_err::read_to_string(file)?,
            None => {
                tool.repositories.insert(0, tool.generate_recipes()?);
                "spack:\n  specs: [wrapper-calls]\n  view: false\n".to_owned()
            }
        };
        write_atomic(tool.folder.path().join("env/spack.yaml"), manifest)?;
        tool.configure(tool.folder.path())?;
        tool.time(tool.folder.path(), "concretize")?;
        tools.push((tool, Vec::new()));
    }
    for number in 1..=args.runs.get() {
        for (tool, runs) in &mut tools {
            let rows = tool.run_once(args.manifest.is_some())?;
            print(tool.name, &format!("run {number}"), rows[0].1);
            runs.push(rows);
        }
    }
    print_medians(&tools);
    Ok(())
}

fn print_medians(tools: &[(Tool, Vec<Vec<Row>>)]) {
    for (row, (what, _)) in tools[0].1[0].iter().enumerate() {
        println!();
        let mut walls = Vec::new();
        for (tool, runs) in tools {
            let cost = median(&Vec::from_iter(runs.iter().map(|rows| rows[row].1)));
            print(tool.name, what, cost);
            walls.push(cost.wall_ms);
        }
        if let [spkg, spack] = walls[..] {
            println!("{:<8}{what:<28}{:>12.3} of Spack's", "ratio", spkg / spack);
        }
    }
}

fn print(tool: &str, what: &str, cost: Cost) {
    let cpu = cost.cpu_ms.map(|ms| format!("{ms:>12.1} ms of CPU"));
    let idle = cost.idle_percent.map(|it| format!("{it:>7.1}% idle"));
    let (cpu, idle) = (cpu.unwrap_or_default(), idle.unwrap_or_default());
    println!("{tool:<8}{what:<28}{:>12.2} ms{cpu}{idle}", cost.wall_ms);
}

fn median(costs: &[Cost]) -> Cost {
    let of = |part: fn(&Cost) -> Option<f64>| {
        let mut values: Vec<_> = costs.iter().filter_map(part).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    };
    Cost {
        wall_ms: of(|it| Some(it.wall_ms)).unwrap_or_default(),
        cpu_ms: of(|it| it.cpu_ms),
        idle_percent: of(|it| it.idle_percent),
    }
}

/// How long all cores together have worked since the machine started. Unlike the time of child
/// processes, this includes that of any which nobody waited for.
fn busy_ms() -> Result<f64> {
    /// Linux counts in hundredths of a second.
    const TICK_MS: f64 = 10.0;
    let text = fs_err::read_to_string("/proc/stat")?;
    let ticks = text.split_whitespace().skip(1).take(7).map(str::parse);
    let ticks = ticks.collect::<Result<Vec<f64>, _>>()?;
    let [user, nice, system, _idle, _waiting, irq, soft_irq] = ticks[..] else {
        anyhow::bail!("/proc/stat has too few figures");
    };
    Ok((user + nice + system + irq + soft_irq) * TICK_MS)
}

/// spkg or Spack.
struct Tool {
    name: &'static str,
    program: PathBuf,
    /// The scope that has the compiler.
    site: PathBuf,
    repositories: Vec<PathBuf>,
    mirror: Option<PathBuf>,
    /// For what all runs share: the generated recipes and the solved environment.
    folder: tempfile::TempDir,
}

impl Tool {
    /// Makes a scope in `folder`, which also gets the store, the stages and the source cache.
    fn configure(&self, folder: &Path) -> Result<()> {
        let named = |(number, path): (usize, &PathBuf)| (format!("r{number}"), json!(path));
        let repos = self.repositories.iter().enumerate().map(named);
        let repos: serde_json::Map<_, _> = repos.collect();
        let mirrors = match &self.mirror {
            Some(mirror) => json!({ "local": mirror }),
            None => json!({}),
        };
        let config = json!({
            "install_tree": { "root": folder.join("store") },
            "build_stage": [folder.join("stage")],
            "source_cache": folder.join("sources"),
        });
        // Two colons replace what lower scopes say, and JSON is YAML.
        for (section, colons, content) in [
            ("repos", "::", repos.into()),
            ("mirrors", "::", mirrors),
            ("config", ":", config),
        ] {
            let file = folder.join(format!("scope/{section}.yaml"));
            write_atomic(&file, format!("{section}{colons} {content}\n"))?;
        }
        Ok(())
    }

    /// Returns the repository.
    fn generate_recipes(&self) -> Result<PathBuf> {
        let folder = self.folder.path();
        write_atomic(folder.join("p-1.0/file"), "text\n")?;
        let mut tar = Command::new("tar");
        output(
            tar.args(["czf", "p-1.0.tar.gz", "p-1.0"])
                .current_dir(folder),
        )?;
        let archive = folder.join("p-1.0.tar.gz");
        let sum = Algorithm::Sha256.sum(fs_err::File::open(&archive)?)?;

        let repository = folder.join("spack_repo/bench");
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
            .replace("[RESULT]", &folder.join("wrapper").to_string_lossy());
        add("wrapper_calls", recipe)?;
        Ok(repository)
    }

    /// Installs the environment into a new store. The first row is the one that matters most.
    fn run_once(&self, is_real: bool) -> Result<Vec<Row>> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        self.configure(folder)?;
        for file in ["env/spack.yaml", "env/spack.lock"] {
            let content = fs_err::read(self.folder.path().join(file))?;
            write_atomic(folder.join(file), content)?;
        }
        let install = |specs: &str| self.time(folder, &format!("install -j{JOBS} {specs}"));
        let mut rows = match is_real {
            true => vec![("the environment at -j2", install("")?)],
            false => self.time_empty_packages(install)?,
        };
        let repeats = (0..REPEATS).map(|_| self.time(folder, "install"));
        let cost = Cost {
            idle_percent: None,
            ..median(&repeats.collect::<Result<Vec<_>>>()?)
        };
        rows.push(("nothing to do", cost));
        Ok(rows)
    }

    fn time_empty_packages(&self, install: impl Fn(&str) -> Result<Cost>) -> Result<Vec<Row>> {
        // The first brings the wrapper and the compiler's runtime, and fills the caches.
        install("p0")?;
        let all = install(&format!("p{PACKAGES}"))?;
        let each = Cost {
            wall_ms: all.wall_ms / PACKAGES as f64,
            cpu_ms: all.cpu_ms.map(|ms| ms / PACKAGES as f64),
            idle_percent: None,
        };
        install("")?;
        let seconds: f64 = fs_err::read_to_string(self.folder.path().join("wrapper"))?.parse()?;
        let added = Cost {
            wall_ms: seconds * 1e3,
            cpu_ms: None,
            idle_percent: None,
        };
        Ok(vec![
            ("own time per package", each),
            ("added per compiler call", added),
        ])
    }

    /// Runs a command with the scope and the environment that are in `folder`.
    fn time(&self, folder: &Path, words: &str) -> Result<Cost> {
        let mut command = Command::new(&self.program);
        command.arg("-C").arg(&self.site);
        command.arg("-C").arg(folder.join("scope"));
        command.arg("-e").arg(folder.join("env"));
        command
            .args(words.split_whitespace())
            .env("SPACK_DISABLE_LOCAL_CONFIG", "1")
            .env("XDG_CONFIG_HOME", folder.join("config"))
            .env("XDG_DATA_HOME", folder.join("data"));
        let (busy, cpu, start) = (busy_ms()?, childrens_cpu(), Instant::now());
        output(&mut command).with_context(|| format!("{} {words}", self.name))?;
        let wall_ms = start.elapsed().as_secs_f64() * 1e3;
        let used = (busy_ms()? - busy) / (wall_ms * f64::from(JOBS));
        Ok(Cost {
            wall_ms,
            cpu_ms: Some((childrens_cpu() - cpu).as_secs_f64() * 1e3),
            idle_percent: Some((1.0 - used).max(0.0) * 100.0),
        })
    }
}

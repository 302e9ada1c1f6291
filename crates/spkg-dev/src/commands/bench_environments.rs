//! Times `env activate` and `find` in large environments.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Time `env activate` and `find` in generated environments
///
/// Each has a view, and is made with `concretize` and `install --fake`. Half its packages are
/// roots, and each package depends on two others.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,

    /// The numbers of specs
    #[arg(long, value_delimiter = ',', default_value = "200,10000")]
    sizes: Vec<usize>,

    /// How many times to run each command
    #[arg(long, default_value_t = 11)]
    runs: usize,

    /// Keep the environments in this folder, and use those that are there
    #[arg(long)]
    keep: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let base = std::path::absolute(args.keep.as_deref().unwrap_or(scratch.path()))?;
    println!(
        "{:>6}  {:<20}{:>12}{:>12}",
        "specs", "command", "median ms", "best ms"
    );
    for &size in &args.sizes {
        let site = Site {
            spkg: std::path::absolute(&args.spkg)?,
            home: base.join(size.to_string()),
        };
        if !site.home.join("ready").exists() {
            site.prepare(size)?;
        }
        for (name, words) in [
            ("env activate", "env activate --sh ./env"),
            ("find", "-e ./env find"),
        ] {
            // The first run fills the caches.
            site.time(words)?;
            let mut times = (0..args.runs.max(1))
                .map(|_| site.time(words))
                .collect::<Result<Vec<_>>>()?;
            times.sort();
            let [median, best] =
                [times[times.len() / 2], times[0]].map(|time| time.as_secs_f64() * 1e3);
            println!("{size:>6}  {name:<20}{median:>12.1}{best:>12.1}");
        }
    }
    Ok(())
}

struct Site {
    spkg: PathBuf,
    home: PathBuf,
}

impl Site {
    fn prepare(&self, size: usize) -> Result<()> {
        let repository = self.home.join("spack_repo/bench");
        write(
            &repository.join("repo.yaml"),
            "repo: {namespace: bench, api: v2.2}\n",
        )?;
        for number in 1..=size {
            let below = [number / 2, number / 3]
                .into_iter()
                .filter(|&other| other > 0);
            let dependencies: String = below
                .map(|other| format!("    depends_on('p{other}')\n"))
                .collect();
            let recipe = format!(
                "from spack.package import *\n\nclass P{number}(Package):\n    has_code = False\n    \
                 version('1.0')\n    variant('shared', default=True)\n{dependencies}"
            );
            write(
                &repository.join(format!("packages/p{number}/package.py")),
                &recipe,
            )?;
        }
        let roots: String = (size / 2 + 1..=size)
            .map(|number| format!("  - p{number}\n"))
            .collect();
        let manifest = format!(
            "spack:\n  repos::\n    bench: ../spack_repo/bench\n  mirrors:: {{}}\n  \
             concretizer: {{unify: false, reuse: false}}\n  specs:\n{roots}"
        );
        write(&self.home.join("env/spack.yaml"), &manifest)?;
        self.time("-e ./env concretize")?;
        self.time("-e ./env install --fake")?;
        write(&self.home.join("ready"), "")
    }

    fn time(&self, words: &str) -> Result<Duration> {
        let mut command = Command::new(&self.spkg);
        command
            .args(words.split(' '))
            .current_dir(&self.home)
            .stdout(Stdio::null());
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("SPACK_DISABLE_LOCAL_CONFIG", "1");
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let start = Instant::now();
        let output = command.output()?;
        ensure!(
            output.status.success(),
            "spkg {words}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(start.elapsed())
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs_err::write(path, text)?)
}

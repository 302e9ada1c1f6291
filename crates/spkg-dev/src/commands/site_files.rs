//! Loads every Spack configuration file under some folders.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use spkg_config::{MANIFEST, Scope, Section};

/// Files of other tools whose first key may be the name of a section.
const OTHER_TOOLS: [&str; 2] = ["reframe.yaml", ".pre-commit-config.yaml"];

/// Check that the Spack configuration files in checkouts of sites' repositories load
///
/// A manifest that includes what exists only at its site is tried again without its includes, and
/// counted apart. Its lists of specs are then not expanded, since those may define them.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,

    /// Folders to search
    #[arg(required = true)]
    folders: Vec<PathBuf>,

    /// The share of files that must load
    #[arg(long, default_value_t = 0.97)]
    at_least: f64,

    /// Print the warnings too
    #[arg(short, long)]
    verbose: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut files = Vec::new();
    for folder in &args.folders {
        search(&std::path::absolute(folder)?, &mut files)?;
    }
    files.sort();
    let scratch = tempfile::tempdir()?;
    let loader = Loader {
        args: &args,
        scratch: scratch.path(),
    };
    let (mut whole, mut apart) = (0, 0);
    for (file, is_manifest) in &files {
        match loader.load(file, *is_manifest, true)? {
            None => whole += 1,
            Some(message) if *is_manifest && message.contains("the included `") => {
                match loader.load(file, true, false)? {
                    None => apart += 1,
                    Some(message) => println!("{}\n{message}", file.display()),
                }
            }
            Some(message) => println!("{message}"),
        }
    }
    let share = f64::from(whole + apart) / files.len().max(1) as f64;
    println!(
        "{} of {} files load ({:.1}%), {apart} of them only without includes that are not there",
        whole + apart,
        files.len(),
        100.0 * share
    );
    ensure!(share >= args.at_least, "too few files load");
    Ok(())
}

/// Finds the YAML files whose first key is one of Spack's, and says which are manifests.
fn search(folder: &Path, found: &mut Vec<(PathBuf, bool)>) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            search(&path, found)?;
        } else if entry.file_type()?.is_file() && path.extension().is_some_and(|end| end == "yaml")
        {
            let text = fs_err::read_to_string(&path)?;
            let mut lines = text
                .lines()
                .map(|line| line.trim().trim_start_matches(['\'', '"']));
            let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', '-']));
            let key = first
                .and_then(|line| line.split_once(':'))
                .map_or("", |(key, _)| key);
            let is_other = OTHER_TOOLS.iter().any(|name| path.ends_with(name))
                || (key == "bootstrap" && !path.ends_with("bootstrap.yaml"));
            if key == "spack" || (Section::names().any(|name| name == key) && !is_other) {
                found.push((path, key == "spack"));
            }
        }
    }
    Ok(())
}

struct Loader<'a> {
    args: &'a Args,
    scratch: &'a Path,
}

impl Loader<'_> {
    /// What spkg says if the file does not load.
    fn load(&self, file: &Path, is_manifest: bool, with_includes: bool) -> Result<Option<String>> {
        let mut command = Command::new(&self.args.spkg);
        command
            .env_clear()
            .env("HOME", self.scratch)
            .env("SPACK_DISABLE_LOCAL_CONFIG", "1");
        if !is_manifest {
            command.arg("-c").arg(file);
        } else if with_includes && file.ends_with(MANIFEST) {
            command.arg("-D").arg(file.parent().unwrap_or(file));
        } else {
            let mut text = fs_err::read_to_string(file)?;
            if !with_includes {
                let mut manifest = Scope::manifest_document(file)?;
                manifest.remove(&["include"])?;
                text = manifest.text().to_owned();
            }
            fs_err::write(self.scratch.join(MANIFEST), text)?;
            command.arg("-D").arg(self.scratch);
        }
        command.args(["config", "check"]);
        if !with_includes {
            command.args(["--scope", "env"]);
        }
        let output = command.output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let stderr = stderr.replace(
            &*self.scratch.join(MANIFEST).to_string_lossy(),
            &file.to_string_lossy(),
        );
        if self.args.verbose {
            stderr
                .lines()
                .filter(|line| line.starts_with("warning:"))
                .for_each(|line| println!("{line}"));
        }
        let errors = &stderr[stderr.find("error:").unwrap_or(0)..];
        Ok((!output.status.success()).then(|| errors.to_owned()))
    }
}

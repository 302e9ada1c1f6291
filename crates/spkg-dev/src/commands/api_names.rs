use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use spkg_python::services::SpecServices;

use crate::repository;

const JOB: &str = include_str!("../../python/api_names.py");
/// Uses that no build on Linux can need, as `folder: spelling`, under the reason for each.
const EXCUSED: &str = include_str!("../../data/excused-names.txt");

/// Search the syntax trees of all recipes for names, attributes and arguments that our API lacks
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A checkout of spack-packages
    recipes: PathBuf,
    /// Search only these packages
    packages: Vec<String>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let folder = tempfile::tempdir()?;
    let mut worker = repository::worker_with(&recipes, folder.path(), ("api_names", JOB))?;
    let mut services = SpecServices::for_question(&recipes, None);

    let mut packages = args.packages;
    if packages.is_empty() {
        packages.extend(recipes.names().iter().map(ToString::to_string));
    }
    let mut gaps = BTreeMap::new();
    for package in &packages {
        let found: Vec<(PathBuf, u32, String)> = worker.run(
            "api_names:sweep",
            &json!({ "package": package }),
            &mut services,
        )?;
        for (file, line, what) in found {
            gaps.entry(format!("{}: {what}", short_name(&file)))
                .or_insert(line);
        }
    }
    let total = gaps.len();
    gaps.retain(|gap, _| !EXCUSED.lines().any(|known| known == gap));
    for (gap, line) in &gaps {
        println!("  {gap} (line {line})");
    }
    let (searched, missing) = (packages.len(), gaps.len());
    let excused = total - missing;
    println!("{searched} recipes: {missing} uses are missing, and {excused} are excused");
    ensure!(missing == 0, "the package API has gaps");
    Ok(())
}

/// A recipe's folder, or the name of another file.
pub(super) fn short_name(file: &Path) -> String {
    let named = file
        .parent()
        .filter(|_| file.ends_with("package.py"))
        .unwrap_or(file);
    named
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

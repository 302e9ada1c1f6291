use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use spkg_python::Failure;
use spkg_python::build::{BuildJob, BuildSettings, Prefixes, Stage, run_environments};
use spkg_recipe::Recipes;
use spkg_spec::ConcreteSpec;

use crate::{recorded, repository};

/// Failures that are not the API's, as `folder:line kind`, under the reason for each.
const EXCUSED: &str = include_str!("../../data/excused-failures.txt");
/// What recipes raise when a file that a real prefix would hold is missing.
const FOR_WANT_OF_FILES: [&str; 6] = [
    "CommandNotFoundError",
    "FileNotFoundError",
    "NoHeadersError",
    "NoLibrariesError",
    "NothingFoundError",
    "ProcessError",
];

/// Evaluate the argument and environment methods of every node in the recorded solves
///
/// Each prefix is a stand-in that holds one empty library, header and program. Python's also
/// link to the system's interpreter, which the recipes of its extensions run.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages at the recorded release
    recipes: PathBuf,
    /// Evaluate only the solves whose id starts with this
    #[arg(long, default_value = "")]
    only: String,
    /// Make the prefixes in this folder, and leave there what each node gave, as HASH.json
    #[arg(long)]
    keep: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let recipes = repository::open(&args.recipes)?;
    let nodes = recorded::nodes(&args.conformance, &args.only)?;
    let scratch = tempfile::tempdir()?;
    let failures = evaluate(
        &recipes,
        &nodes,
        args.keep.as_deref().unwrap_or(scratch.path()),
    )?;

    let mut places = BTreeMap::new();
    for failure in failures
        .iter()
        .filter(|it| !FOR_WANT_OF_FILES.contains(&it.kind.as_str()))
    {
        places.entry(place(failure)).or_insert(&failure.message);
    }
    let total = places.len();
    places.retain(|place, _| !EXCUSED.lines().any(|known| known == place));
    for (place, message) in &places {
        println!("  {place}: {}", message.lines().next().unwrap_or_default());
    }
    let (evaluated, faults) = (nodes.len(), places.len());
    let excused = total - faults;
    println!("{evaluated} nodes: {faults} places fail, and {excused} are excused");
    ensure!(faults == 0, "the package API has faults");
    Ok(())
}

fn evaluate(recipes: &Recipes, nodes: &[ConcreteSpec], root: &Path) -> Result<Vec<Failure>> {
    let built = || nodes.iter().filter(|node| !node.is_external());
    let prefix = |node: &ConcreteSpec| Ok((node.dag_hash().into(), fake_prefix(root, node)?));
    let prefixes: Prefixes = built().map(prefix).collect::<Result<_>>()?;
    let stage = Stage {
        path: root.join("stage"),
        source_path: root.join("stage/spack-src"),
        ..Stage::default()
    };
    fs_err::create_dir_all(&stage.source_path)?;
    let settings = BuildSettings {
        stage_root: stage.path.clone(),
        store_roots: vec![root.join("store")],
        ..BuildSettings::default()
    };

    let mut failures = Vec::new();
    let mut worker = recipes.launcher()?.spawn_quiet()?;
    for spec in built() {
        let job = BuildJob::new(recipes, spec, &prefixes, &stage, &settings);
        let found = job.describe(&mut worker)?;
        let record = json!({
            "arguments": found.arguments,
            "standard_arguments": found.standard_arguments,
            "environment": found.environment,
            "unknown": found.unknown,
        });
        fs_err::write(
            root.join(format!("{}.json", spec.dag_hash())),
            record.to_string(),
        )?;
        failures.extend(found.unknown);
    }
    let answers = run_environments(recipes, &mut worker, nodes, &prefixes, &settings)?;
    failures.extend(
        answers
            .into_iter()
            .filter_map(|answer| Some(*answer.err()?)),
    );
    Ok(failures)
}

fn fake_prefix(root: &Path, node: &ConcreteSpec) -> Result<PathBuf> {
    let name = &node.name;
    let prefix = root.join("store").join(name.as_str());
    let library = name.strip_prefix("lib").unwrap_or(name);
    for (folder, file) in [
        ("bin", name.to_string()),
        ("include", format!("{name}.h")),
        ("lib", format!("lib{library}.so")),
    ] {
        fs_err::create_dir_all(prefix.join(folder))?;
        let path = prefix.join(folder).join(file);
        fs_err::write(&path, "")?;
        fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
    }
    let python = prefix.join("bin/python3");
    if matches!(name.as_str(), "python" | "python-venv") && !python.exists() {
        fs_err::os::unix::fs::symlink("/usr/bin/python3", python)?;
    }
    if name.as_str() == "python-venv" {
        fs_err::write(prefix.join("pyvenv.cfg"), "home = /usr/bin\n")?;
    }
    Ok(prefix)
}

fn place(failure: &Failure) -> String {
    let file = failure.file.as_deref().unwrap_or(Path::new("spkg"));
    let line = failure.line.unwrap_or_default();
    format!(
        "{}:{line} {}",
        super::api_names::short_name(file),
        failure.kind
    )
}

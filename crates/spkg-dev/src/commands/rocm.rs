//! Compares ROCm stacks with those that the Spack of 2021 and of 2022 made.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use spkg_fetch::{Source, Sources};
use spkg_python::build::{BuildJob, BuildSettings, Prefixes, Stage};
use spkg_python::worker::Worker;
use spkg_recipe::{Recipes, bundled};
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use crate::isolated::{Isolated, output};
use crate::tally::{require_agreement, tally};
use crate::{recorded, repository};

const RECORDS: [&str; 2] = ["2021-05", "2022-12"];

/// Compare ROCm's versions, patches, URLs, CMake arguments and environments with the record
///
/// Spack's own recipes must give exactly what is recorded. The bundled recipes are other texts, with
/// other patch files: they must patch the same packages, use one release throughout, and give every
/// recorded URL, checksum, ROCm dependency, CMake setting and variable.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,
    /// The conformance folder
    conformance: PathBuf,
    /// The checkout of spack-packages that the record was made from; by default, the bundled recipes
    #[arg(long, requires = "record")]
    checkout: Option<PathBuf>,
    /// By default, both
    #[arg(long, value_parser = RECORDS)]
    record: Option<String>,
}

#[derive(Deserialize)]
struct Case {
    /// `None` if Spack refused.
    nodes: Option<BTreeMap<String, Facts>>,
}

/// One node. Only ROCm's have a URL.
#[derive(Deserialize)]
struct Facts {
    version: String,
    variants: BTreeMap<String, Value>,
    patches: Vec<String>,
    dependencies: BTreeSet<String>,
    url: Option<String>,
    sha256: Option<String>,
    cmake_args: Option<Vec<String>>,
    build_env: Option<Vec<[String; 3]>>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let root = args
        .checkout
        .as_deref()
        .map(repository::builtin)
        .transpose()?;
    let location = root
        .as_ref()
        .map_or(json!(bundled::LOCATION), |root| json!(root));
    let spkg = Isolated::new(&args.spkg, |_| Ok(recorded_site(location)))?;
    let root = root.map_or_else(|| bundled::unpack(spkg.home()), Ok)?;
    let recipes = Recipes::open(repository::settings_of(root)?, &|_| ())?;
    let mut subject = Subject {
        worker: recipes.launcher()?.spawn_quiet()?,
        recipes: &recipes,
        is_bundled: args.checkout.is_none(),
        spkg,
    };

    let mut differing = 0;
    for record in RECORDS
        .iter()
        .filter(|one| args.record.as_ref().is_none_or(|only| only == *one))
    {
        let cases: BTreeMap<String, Case> =
            recorded::read_json(&args.conformance.join(format!("rocm/{record}.json.gz")))?;
        let outcomes = cases.iter().flat_map(|(request, case)| {
            let outcomes = subject.check(request, case).into_iter();
            outcomes.map(move |outcome| outcome.with_context(|| request.clone()))
        });
        differing += tally(&format!("ROCm nodes and refusals of {record}"), outcomes);
    }
    require_agreement(differing)
}

fn recorded_site(repository: Value) -> Value {
    let compilers =
        json!({ "c": "/usr/bin/gcc", "cxx": "/usr/bin/g++", "fortran": "/usr/bin/gfortran" });
    let gcc = json!({
        "spec": "gcc@12.2.0 languages:=c,c++,fortran",
        "prefix": "/usr",
        "extra_attributes": { "compilers": compilers },
    });
    json!({
        "repos": { "builtin": repository },
        "packages": { "all": { "target": ["x86_64"] }, "gcc": { "externals": [gcc] } },
    })
}

/// The recipes under comparison.
struct Subject<'a> {
    spkg: Isolated,
    recipes: &'a Recipes,
    worker: Worker,
    is_bundled: bool,
}

impl Subject<'_> {
    /// One outcome for each ROCm node, or one for a refusal.
    fn check(&mut self, request: &str, case: &Case) -> Vec<Result<()>> {
        let mut command = self.spkg.command();
        command.args(["spec", "--json", request]);
        command.args(self.is_bundled.then_some("--deprecated"));
        let solved = output(&mut command).and_then(|text| Ok(ConcreteSpec::from_json(&text)?));
        match (solved, &case.nodes) {
            (Err(_), None) => vec![Ok(())],
            (Err(error), Some(_)) => vec![Err(error)],
            (Ok(_), None) => vec![Err(anyhow::anyhow!("solved, but Spack refused"))],
            (Ok(root), Some(nodes)) => {
                let rocm = || nodes.iter().filter(|(_, facts)| facts.url.is_some());
                let names: BTreeSet<String> = rocm().map(|(name, _)| name.clone()).collect();
                let graph = root.traverse(Order::Pre, DepTypes::ALL);
                let mut compare = |name: &str, theirs: &Facts| {
                    let node = graph.iter().find(|node| node.name == name);
                    let ours = self.facts(&root, node.context("it is missing")?)?;
                    if self.is_bundled {
                        covers(&ours, theirs, root.version.as_str(), &names)
                    } else {
                        equals(&ours, theirs, &names)
                    }
                };
                rocm()
                    .map(|(name, facts)| compare(name, facts).context(name.clone()))
                    .collect()
            }
        }
    }

    /// A node as the record would show it, with `/{name}` for each prefix until the slash is dropped.
    fn facts(&mut self, root: &ConcreteSpec, node: &ConcreteSpec) -> Result<Facts> {
        let nodes = root.traverse(Order::Pre, DepTypes::ALL).into_iter();
        let prefix = |one: &ConcreteSpec| match one.name.as_str() {
            // The compiler was no node then, so the record has its real prefix.
            "gcc" => "/usr".to_owned(),
            name => format!("/{{{name}}}"),
        };
        let prefixes: Prefixes = nodes
            .map(|one| (one.dag_hash().into(), prefix(one).into()))
            .collect();
        let path = Path::new("/{stage}");
        let stage = Stage {
            path: path.into(),
            source_path: path.join("spack-src"),
            ..Stage::default()
        };
        let settings = BuildSettings::default();
        let job = BuildJob::new(self.recipes, node, &prefixes, &stage, &settings);
        let described = job.describe(&mut self.worker)?;
        let plain = |text: &String| text.replace("/{", "{");

        let Some(Source::Url(source)) = self.recipes.sources::<Sources>(node)?.main else {
            bail!("its source is no archive");
        };
        let record = serde_json::to_value(node.node_json())?;
        let changes = described
            .own_environment
            .map(|changes| changes.0.into_iter());
        Ok(Facts {
            version: node.version.to_string(),
            variants: serde_json::from_value(record["parameters"].clone())?,
            patches: node.patches.iter().map(ToString::to_string).collect(),
            dependencies: node
                .dependencies
                .iter()
                .map(|edge| edge.spec.name.to_string())
                .collect(),
            url: Some(source.url),
            sha256: source.checksum,
            cmake_args: described
                .arguments
                .map(|words| words.iter().map(plain).collect()),
            build_env: changes.map(|changes| {
                let kind = |op| format!("{op:?}").replace("Set", "SetEnv");
                changes
                    .map(|change| [kind(change.op), change.name, plain(&change.value)])
                    .collect()
            }),
        })
    }
}

fn same<T: PartialEq + Debug>(what: &str, ours: T, theirs: T) -> Result<()> {
    ensure!(
        ours == theirs,
        "{what}: {ours:?}, but recorded is {theirs:?}"
    );
    Ok(())
}

fn includes<T: Ord + Debug>(
    what: &str,
    ours: impl Iterator<Item = T>,
    theirs: impl Iterator<Item = T>,
) -> Result<()> {
    let ours: BTreeSet<T> = ours.collect();
    let missing: Vec<T> = theirs.filter(|one| !ours.contains(one)).collect();
    ensure!(
        missing.is_empty(),
        "{what}: {missing:?} is missing from {ours:?}"
    );
    Ok(())
}

fn equals(ours: &Facts, theirs: &Facts, rocm: &BTreeSet<String>) -> Result<()> {
    same("version", &ours.version, &theirs.version)?;
    same(
        "source",
        (&ours.url, &ours.sha256),
        (&theirs.url, &theirs.sha256),
    )?;
    same(
        "patches",
        BTreeSet::from_iter(&ours.patches),
        BTreeSet::from_iter(&theirs.patches),
    )?;
    same(
        "ROCm dependencies",
        &ours.dependencies & rocm,
        &theirs.dependencies & rocm,
    )?;
    for (name, value) in &theirs.variants {
        same(
            &format!("variant {name}"),
            ours.variants.get(name),
            Some(value),
        )?;
    }
    if theirs.cmake_args.is_some() {
        same("CMake arguments", &ours.cmake_args, &theirs.cmake_args)?;
    }
    if theirs.build_env.is_some() {
        same("environment", &ours.build_env, &theirs.build_env)?;
    }
    Ok(())
}

fn covers(ours: &Facts, theirs: &Facts, release: &str, rocm: &BTreeSet<String>) -> Result<()> {
    same("release", ours.version.as_str(), release)?;
    // Spack paired older releases with the newest rocm-cmake.
    if theirs.version == release {
        same(
            "source",
            (&ours.url, &ours.sha256),
            (&theirs.url, &theirs.sha256),
        )?;
    }
    ensure!(
        theirs.patches.is_empty() || !ours.patches.is_empty(),
        "it is not patched"
    );
    includes(
        "ROCm dependencies",
        ours.dependencies.iter(),
        theirs.dependencies.intersection(rocm),
    )?;
    includes(
        "CMake settings",
        cmake_settings(ours),
        cmake_settings(theirs),
    )?;
    includes(
        "environment",
        ours.build_env.iter().flatten(),
        theirs.build_env.iter().flatten(),
    )
}

/// `-DNAME:TYPE=VALUE` as name and value. The recorded `LLLVM_` settings are typing errors, which
/// CMake ignores.
fn cmake_settings(facts: &Facts) -> impl Iterator<Item = (&str, &str)> {
    let settings = facts.cmake_args.iter().flatten().filter_map(|word| {
        let (name, value) = word.strip_prefix("-D")?.split_once('=')?;
        Some((name.split(':').next()?, value))
    });
    settings.filter(|(name, _)| !name.starts_with("LLLVM_"))
}

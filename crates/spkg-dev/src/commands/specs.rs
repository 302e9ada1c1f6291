use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use spkg_spec::{ConcreteSpec, NodeRecord, Spec, TargetRange, Version, link_nodes};

use crate::recorded::{read_json, read_rows, solves};
use crate::tally::{require_agreement, tally};

/// Compare parsing, spec algebra, version order and DAG hashes with Spack's.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of Spack's recorded behaviour
    conformance: PathBuf,
}

#[derive(Deserialize)]
struct Parse {
    input: String,
    canonical: Option<String>,
}

#[derive(Deserialize)]
struct Algebra {
    a: String,
    b: String,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Answer {
    satisfies: bool,
    intersects: bool,
    constrained: Option<String>,
}

#[derive(Deserialize)]
struct Solve {
    lock: Option<Lock>,
}

#[derive(Deserialize)]
struct Lock {
    concrete_specs: Map<String, Value>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let file = |name| args.conformance.join(format!("specs/{name}.jsonl.gz"));
    let (garbled, parses): (Vec<Parse>, Vec<Parse>) = read_rows(&file("spec-parse"))?
        .into_iter()
        .partition(|row: &Parse| is_garbled(row.canonical.as_deref()) && check_parse(row).is_err());
    let (lost, pairs): (Vec<Algebra>, Vec<Algebra>) = read_rows(&file("spec-algebra"))?
        .into_iter()
        .partition(|row: &Algebra| is_garbled(row.answer.constrained.as_deref()));
    let versions: Vec<String> = read_rows(&file("version-order"))?;
    let solves = solves(&args.conformance)?;
    let locks = solves
        .iter()
        .map(|(id, path)| check_lock(path).context(id.clone()));
    require_agreement(
        tally("spec-parse", parses.iter().map(check_parse))
            + tally(
                "spec-parse, where Spack prints no valid spec (ours must read back)",
                garbled.iter().map(check_round_trip),
            )
            + tally(
                "spec-algebra",
                pairs.iter().map(|row| check_algebra(row, |both| both)),
            )
            + tally(
                "spec-algebra, where Spack loses the target (all else must match)",
                lost.iter().map(|row| check_algebra(row, erase_target)),
            )
            + tally(
                "version-order",
                (0..versions.len()).map(|at| check_order(&versions, at)),
            )
            + tally("solves, hashes and JSON", locks),
    )
}

/// Whether Spack printed text that the grammar refuses. spkg does not copy those faults.
fn is_garbled(printed: Option<&str>) -> bool {
    printed.is_some_and(|text| text.parse::<Spec>().is_err())
}

/// Spack turns a range of targets into `target=` when the other spec has a platform but no target.
fn erase_target(mut spec: Spec) -> Spec {
    spec.arch.target = spec.arch.target.map(|_| TargetRange::new(""));
    spec
}

fn check_parse(row: &Parse) -> Result<()> {
    let ours = row
        .input
        .parse::<Spec>()
        .map(|spec| spec.to_string())
        .map_err(|error| error.message);
    ensure!(
        ours.as_ref().ok() == row.canonical.as_ref(),
        "`{}`: {ours:?}, not {:?}",
        row.input,
        row.canonical
    );
    Ok(())
}

fn check_round_trip(row: &Parse) -> Result<()> {
    let spec: Spec = row.input.parse()?;
    ensure!(
        spec.to_string().parse::<Spec>()? == spec,
        "`{spec}` does not read back"
    );
    Ok(())
}

fn check_algebra(row: &Algebra, as_spack_has_it: fn(Spec) -> Spec) -> Result<()> {
    let (a, b): (Spec, Spec) = (row.a.parse()?, row.b.parse()?);
    let ours = Answer {
        satisfies: a.satisfies(&b),
        intersects: a.intersects(&b),
        constrained: a
            .constrained(&b)
            .ok()
            .map(|both| as_spack_has_it(both).to_string()),
    };
    ensure!(
        ours == row.answer,
        "`{}` and `{}`: {ours:?}, not {:?}",
        row.a,
        row.b,
        row.answer
    );
    Ok(())
}

/// Neighbours may be equal, but only if they differ in no more than separators and zeros.
fn check_order(versions: &[String], at: usize) -> Result<()> {
    let (before, after): (Version, Version) = (
        versions[at.saturating_sub(1)].parse()?,
        versions[at].parse()?,
    );
    let are_alike = before == after && before.components() == after.components();
    ensure!(
        before < after || are_alike,
        "{before} does not sort before {after}"
    );
    Ok(())
}

fn check_lock(path: &Path) -> Result<()> {
    let Some(Lock { concrete_specs }) = read_json::<Solve>(path)?.lock else {
        return Ok(());
    };
    let records = concrete_specs
        .iter()
        .map(|(hash, node)| Ok((hash, NodeRecord::deserialize(node)?)));
    for (hash, spec) in link_nodes(records.collect::<Result<Vec<_>>>()?)? {
        let rehashed = ConcreteSpec::new(spec.node().clone());
        ensure!(rehashed.dag_hash() == hash, "{spec} hashes as {rehashed}");
        let written = serde_json::to_string(&spec.node_json())?;
        ensure!(
            written == serde_json::to_string(&concrete_specs[hash.as_str()])?,
            "{spec} is written as {written}"
        );
    }
    Ok(())
}

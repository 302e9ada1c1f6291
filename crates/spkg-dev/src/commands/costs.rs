use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};
use solver_tests::settings;
use spkg_host::parallel::map_in_order;

use crate::isolated::{Isolated, output};
use crate::recorded::{read_json, solves};
use crate::repository;
use crate::site::cores;
use crate::tally::{require_agreement, tally};

/// Compare the criteria that `spkg solve` prints with the `cost` of each recorded solve.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,
    /// The folder of Spack's recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages
    recipes: PathBuf,
    /// Take only the cases whose id holds this text
    #[arg(long, default_value = "")]
    only: String,
}

/// The kinds of criteria, by their number in the records, as `spkg solve` calls them.
const KINDS: [&str; 3] = ["built", "reused", "all"];

#[derive(Deserialize)]
struct Case {
    spack: Value,
    /// Name, kind and value, in order of priority.
    cost: Option<Vec<(String, usize, u64)>>,
    earlier: Option<Value>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let builtin = repository::builtin(&args.recipes)?;
    let spkg = Isolated::new(&args.spkg, |_| {
        Ok(json!({ "repos": { "builtin": builtin } }))
    })?;
    let site = std::path::absolute(args.conformance.join("site"))?;
    let compare = |id: &str, file: &Path| {
        let case: Case = read_json(file)?;
        let Some(recorded) = &case.cost else {
            return Ok(None);
        };
        let environment = spkg.home().join(id);
        write_environment(&case, &environment)?;
        let mut solve = spkg.command();
        solve
            .env("SPKG_HOST", settings::host().to_string())
            .env("GIT_ALLOW_PROTOCOL", "file");
        solve.arg("-C").arg(&site).arg("-e").arg(&environment);
        compare_criteria(recorded, &output(solve.args(["solve", "--show", "opt"]))?).map(Some)
    };
    let mut cases = solves(&args.conformance)?;
    cases.retain(|(id, _)| id.contains(&args.only));
    let outcomes = map_in_order(
        &cases,
        cores(),
        || (),
        |(), (id, file)| compare(id, file).context(id.clone()),
    );
    let compared = outcomes.into_iter().filter_map(Result::transpose);
    require_agreement(tally("recorded costs", compared))
}

fn write_environment(case: &Case, folder: &Path) -> Result<()> {
    let earlier = folder.join("earlier");
    fs_err::create_dir_all(&earlier)?;
    if let Some(lock) = &case.earlier {
        let roots = lock["roots"].as_array().into_iter().flatten();
        let specs: Vec<_> = roots.map(|root| &root["spec"]).collect();
        let manifest = json!({ "spack": { "specs": specs } });
        fs_err::write(earlier.join("spack.yaml"), manifest.to_string())?;
        fs_err::write(earlier.join("spack.lock"), lock.to_string())?;
    }
    let manifest = json!({ "spack": case.spack }).to_string();
    let manifest = manifest.replace("{earlier}", &earlier.to_string_lossy());
    Ok(fs_err::write(folder.join("spack.yaml"), manifest)?)
}

/// `table` has a row of priority, value, kind and name for each criterion.
fn compare_criteria(recorded: &[(String, usize, u64)], table: &str) -> Result<()> {
    let mut printed = table.lines().filter_map(|row| {
        let mut words = row.split_whitespace();
        let value: u64 = words.nth(1)?.parse().ok()?;
        Some((words.next()?, words.collect::<Vec<_>>().join(" "), value))
    });
    let (mut verdict, mut differences) = (None, Vec::new());
    for (name, kind, expected) in recorded {
        let kind = KINDS.get(*kind).context("the record has an unknown kind")?;
        let row = printed
            .next()
            .filter(|row| row.0 == *kind && row.1 == *name);
        let (.., value) = row.with_context(|| format!("`{name}` ({kind}) is not in its place"))?;
        if value != *expected {
            verdict.get_or_insert(if value < *expected { "less" } else { "more" });
            differences.push(format!("{name} ({kind}) is {value}, not {expected}"));
        }
    }
    match verdict {
        Some(verdict) => bail!("costs {verdict} than Spack's: {}", differences.join("; ")),
        None => Ok(()),
    }
}

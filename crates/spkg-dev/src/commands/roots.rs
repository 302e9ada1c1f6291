use std::path::PathBuf;
use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use solver_tests::check::Rules;
use solver_tests::settings;
use spkg_config::Config;
use spkg_host::parallel::map_in_order;
use spkg_recipe::Recipes;
use spkg_spec::{ConcreteSpec, Name, Spec};

use crate::isolated::output;
use crate::repository;
use crate::site::{Site, cores};

/// Run `spkg spec` on every package, and have the checker judge each graph.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,
    /// A checkout of spack-packages
    recipes: PathBuf,
    /// Take only these packages
    packages: Vec<Name>,
    /// Take only this many packages, evenly spread over the alphabet
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Print the explanation of each refusal
    #[arg(short, long)]
    verbose: bool,
}

const TIMEOUT: &str = "concretizer:timeout:20";
const MOST_LINES: usize = 12;
const SLOWEST_SHOWN: usize = 10;

/// How a root ended, if it ended well.
enum Verdict {
    Accepted,
    Refused(String),
}

pub(crate) fn run(args: Args) -> Result<()> {
    let site = Site::new(&args.spkg, &repository::builtin(&args.recipes)?)?;
    let config = settings::load(vec![site.scope()])?;
    let recipes = repository::open(&args.recipes)?;
    let spec = |name: &str| {
        let mut command = site.spkg();
        command.env("SPKG_HOST", settings::host().to_string());
        command.args(["-c", TIMEOUT, "spec", "--json", name]);
        command
    };
    // This indexes the recipes and probes the compiler.
    output(&mut spec("zlib"))?;

    let names = chosen(&args, &recipes);
    let start = Instant::now();
    let solve = |(): &mut (), name: &Name| {
        let start = Instant::now();
        let ended = spec(name).output();
        let took = start.elapsed();
        let ended = ended.map_err(anyhow::Error::from);
        (
            took,
            ended.and_then(|it| judge(name, &it, &recipes, &config)),
        )
    };
    let results = map_in_order(&names, cores(), || (), solve);
    report(&names, &results, start.elapsed(), args.verbose)
}

fn chosen(args: &Args, recipes: &Recipes) -> Vec<Name> {
    let all = match &args.packages[..] {
        [] => recipes.names(),
        named => named.to_vec(),
    };
    let count = args.sample.map_or(all.len(), |count| count.min(all.len()));
    (0..count)
        .map(|at| all[at * all.len() / count].clone())
        .collect()
}

fn judge(name: &Name, ended: &Output, recipes: &Recipes, config: &Config) -> Result<Verdict> {
    let message = String::from_utf8_lossy(&ended.stderr);
    match (ended.status.code(), message.split_once("error: ")) {
        (Some(0), _) => {}
        (Some(1), Some((_, refusal))) => {
            let is_explained = refusal.starts_with("cannot concretize")
                && (2..=MOST_LINES).contains(&refusal.lines().count());
            ensure!(is_explained, "no explanation that fits: {}", refusal.trim());
            return Ok(Verdict::Refused(refusal.to_owned()));
        }
        _ => bail!("{}: {}", ended.status, message.trim()),
    }
    let root = ConcreteSpec::from_json(str::from_utf8(&ended.stdout)?)?;
    let rules = Rules {
        library: recipes,
        packages: config.packages()?,
        concretizer: config.concretizer()?,
        host: &settings::host(),
        reusable: &[],
        allow_deprecated: false,
    };
    let faults = rules.faults(&[(&Spec::named(name.clone()), &root)]);
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(Verdict::Accepted)
}

fn report(
    names: &[Name],
    results: &[(Duration, Result<Verdict>)],
    total: Duration,
    verbose: bool,
) -> Result<()> {
    let (mut refused, mut faults) = (Vec::new(), 0);
    for (name, (_, verdict)) in names.iter().zip(results) {
        match verdict {
            Ok(Verdict::Accepted) => {}
            Ok(Verdict::Refused(explanation)) => {
                refused.push(name.as_str());
                if verbose {
                    println!("{explanation}");
                }
            }
            Err(fault) => {
                faults += 1;
                println!("FAULT {name}: {fault:#}");
            }
        }
    }
    println!("refused: {}", refused.join(" "));

    let mut times: Vec<_> = results.iter().map(|(took, _)| *took).zip(names).collect();
    times.sort_by(|a, b| b.cmp(a));
    let slowest = times.iter().take(SLOWEST_SHOWN);
    let slowest: Vec<_> = slowest
        .map(|(took, name)| format!("{name} {took:.0?}"))
        .collect();
    println!("slowest: {}", slowest.join(", "));
    let median = times.get(times.len() / 2).map(|(took, _)| *took);
    println!(
        "{} roots in {total:.1?} on {} cores, median {:.0?}: {} accepted by the checker, {} refused, {faults} faults",
        names.len(),
        cores(),
        median.unwrap_or_default(),
        names.len() - refused.len() - faults,
        refused.len(),
    );
    ensure!(faults == 0, "{faults} roots have no valid answer");
    Ok(())
}

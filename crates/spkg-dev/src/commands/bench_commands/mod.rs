//! Times the commands that users call, at two sizes of site and beside Spack.

mod cases;
mod recipes;
mod site;
mod table;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use spkg_host::parallel::map_in_order;

use self::cases::{CASES, Case, Work};
use self::site::{Site, Tool};
use self::table::{GROWTH, Peer, Row, print_head, print_list};
use crate::measure::{Sample, count_file_calls, measure, median, time, time_within};

/// The installed specs of a usual site. It has 200 roots and a view of 100,000 files.
const USUAL: usize = 5_000;
/// A command is not repeated once its runs have taken this long.
const ENOUGH: Duration = Duration::from_secs(1);
/// Spack is never stopped before it has taken this many times spkg's time.
const LEAST_PROVEN_RATIO: u32 = 3;

/// Time every command in a generated site and in one of ten times its size. Needs GNU time.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,
    /// A `spack` executable, to run each of its commands once in the smaller site
    spack: Option<PathBuf>,
    /// A checkout of spack-packages, for the commands that read all recipes
    #[arg(long, value_name = "DIR")]
    recipes: Option<PathBuf>,
    /// Measure only the commands that hold one of these texts
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    only: Vec<String>,
    /// Take the commands from this file, in place of `cases.tsv`
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Use sites of a tenth of the size
    #[arg(long)]
    quick: bool,
    /// Leave out the larger site
    #[arg(long)]
    no_growth: bool,
    /// Also count the file-system calls in the smaller site, with strace
    #[arg(long)]
    calls: bool,
    /// Of how many runs of spkg to take the median, where a command can be repeated
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Stop Spack after this long, if it has also taken three times spkg's time
    #[arg(long, value_name = "SECONDS", default_value_t = 4)]
    patience: u64,
    /// Leave the sites in this new folder, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

/// What a site is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Timed,
    Traced,
    Spack,
    Tenfold,
}

/// The sites that have been made, each with its role and whether it has the real recipes.
struct Sites<'a>(Vec<((Role, bool), Site<'a>)>);

pub(crate) fn run(mut args: Args) -> Result<()> {
    args.spkg = std::path::absolute(&args.spkg)?;
    args.spack = args.spack.map(std::path::absolute).transpose()?;
    let text = args.cases.as_ref().map(fs_err::read_to_string);
    let text = text.unwrap_or_else(|| Ok(CASES.to_owned()))?;
    let mut cases = cases::parse(&text)?;
    let untimed = cases::untimed(&args.spkg, &cases::parse(CASES)?)?;
    cases.retain(|case| {
        (args.only.is_empty() || args.only.iter().any(|text| case.words.contains(text)))
            && (args.recipes.is_some() || case.work != Work::RealRecipes)
    });
    let temporary = tempfile::tempdir()?;
    if let Some(kept) = &args.keep {
        fs_err::create_dir(kept)?;
    }
    let folder = fs_err::canonicalize(args.keep.as_deref().unwrap_or(temporary.path()))?;
    let sites = Sites::create(&args, &folder, &cases)?;

    print_head();
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for case in &cases {
        match sites.measure(case, &args) {
            Ok(row) => {
                row.print();
                rows.push(row);
            }
            Err(error) => {
                eprintln!("{error:#}");
                failed.push(case.label());
            }
        }
    }
    print_list("Not timed", untimed);
    print_list("Failed", failed.clone());
    let too_slow = rows.iter().filter_map(Row::too_slow);
    print_list("Less than twice as fast as Spack", too_slow);
    let outgrowing = rows.iter().filter_map(Row::outgrows_its_work);
    print_list("Grew faster than their work", outgrowing);
    ensure!(failed.is_empty(), "some commands failed");
    Ok(())
}

impl<'a> Sites<'a> {
    fn create(args: &'a Args, folder: &Path, cases: &[Case]) -> Result<Self> {
        let usual = if args.quick { USUAL / GROWTH } else { USUAL };
        let repository = recipes::write(folder, GROWTH, usual)?;
        let builtin = args.recipes.as_deref().map(crate::repository::builtin);
        let builtin = builtin.transpose()?.unwrap_or_default();
        let spkg = Tool::Spkg(&args.spkg);
        let spack = args.spack.as_deref().map(Tool::Spack);
        let (traced, large) = (args.calls.then_some(spkg), Some(spkg));
        let large = large.filter(|_| !args.no_growth);
        // Those that take longest come first.
        let plans = [
            ("large", (Role::Tenfold, false), large),
            ("spack-recipes", (Role::Spack, true), spack),
            ("recipes", (Role::Timed, true), Some(spkg)),
            ("traced-recipes", (Role::Traced, true), traced),
            ("spack", (Role::Spack, false), spack),
            ("usual", (Role::Timed, false), Some(spkg)),
            ("traced", (Role::Traced, false), traced),
        ];
        let create = |(): &mut (), &(name, (role, is_real), tool): &(&str, _, Option<Tool<'a>>)| {
            let uses_it = |case: &Case| is_real == (case.work == Work::RealRecipes);
            let (tool, home) = (
                tool.filter(|_| cases.iter().any(uses_it))?,
                folder.join(name),
            );
            eprintln!("Making {}", home.display());
            let specs = usual * if role == Role::Tenfold { GROWTH } else { 1 };
            let site = match is_real {
                true => Site::of_recipes(tool, home, &builtin),
                false => Site::generated((tool, &args.spkg), home, &repository, specs),
            };
            Some(site.map(|site| ((role, is_real), site)))
        };
        let sites = map_in_order(&plans, crate::site::cores(), || (), create);
        let sites = sites.into_iter().flatten().collect::<Result<_>>()?;
        // Otherwise the first commands would share the machine with the writing of the sites.
        nix::unistd::sync();
        Ok(Self(sites))
    }

    /// Runs the case in each site even if it fails in one, since later cases build on it.
    fn measure<'c>(&self, case: &'c Case, args: &Args) -> Result<Row<'c>> {
        let command = |role| {
            let wanted = (role, case.work == Work::RealRecipes);
            let (_, site) = self.0.iter().find(|(key, _)| *key == wanted)?;
            Some(site.command(case.words))
        };
        let sample = |role| command(role).map(|it| sample(case, &it, args.runs));
        let ours = sample(Role::Timed).unwrap_or_else(|| Ok(Sample::default()));
        let grown = sample(Role::Tenfold);
        let calls = command(Role::Traced).map(|command| {
            if case.is_repeatable {
                time(&command, case.status)?;
            }
            count_file_calls(&command, case.status)
        });
        let least = ours.as_ref().map_or(Duration::ZERO, |it| it.wall) * LEAST_PROVEN_RATIO;
        let limit = least.max(Duration::from_secs(args.patience));
        let spack = command(Role::Spack).filter(|_| case.is_in_spack);
        let spack = spack.map(|command| match case.must_finish {
            true => time(&command, case.status).map(Peer::Finished),
            false => time_within(limit, &command, case.status)
                .map(|ended| ended.map_or(Peer::StoppedAfter(limit), Peer::Finished)),
        });
        Ok(Row {
            case,
            ours: ours?,
            calls: calls.transpose()?,
            spack: spack.transpose()?,
            grown: grown.transpose()?,
        })
    }
}

/// The first run gives the memory. If more can follow, they give the times.
fn sample(case: &Case, command: &std::process::Command, runs: usize) -> Result<Sample> {
    let first = measure(command, case.status)?;
    if !case.is_repeatable || runs == 0 {
        return Ok(first);
    }
    let mut later: Vec<Sample> = Vec::new();
    while later.len() < runs && later.iter().map(|it| it.wall).sum::<Duration>() < ENOUGH {
        later.push(time(command, case.status)?);
    }
    Ok(Sample {
        peak_mb: first.peak_mb,
        ..median(&later)
    })
}

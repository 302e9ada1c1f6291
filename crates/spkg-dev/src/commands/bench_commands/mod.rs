//! Times the commands that users call, at two sizes of site and beside Spack.

mod site;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use self::site::Site;
use crate::measure::{Sample, count_file_calls, measure, median, time};

const CASES: &str = include_str!("cases.tsv");
const GROWTH: usize = 10;
/// The installed specs of a usual site. It has 200 roots and a view of 100,000 files.
const USUAL: usize = 5_000;

/// Time every command in a generated site and in one of ten times its size. Needs GNU time.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,
    /// A `spack` executable, to run each of its commands once in the smaller site
    spack: Option<PathBuf>,
    /// Measure only the commands that hold one of these texts
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    only: Vec<String>,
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
    /// Leave the sites in this new folder, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

/// A line of `cases.tsv`.
struct Case {
    is_repeatable: bool,
    status: i32,
    is_in_spack: bool,
    work: &'static str,
    words: &'static str,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let cases = cases(&args.only)?;
    let temporary = tempfile::tempdir()?;
    if let Some(kept) = &args.keep {
        fs_err::create_dir(kept)?;
    }
    let folder = fs_err::canonicalize(args.keep.as_deref().unwrap_or(temporary.path()))?;
    let usual = if args.quick { USUAL / GROWTH } else { USUAL };
    let repository = site::write_recipes(&folder, usual * GROWTH)?;
    let create = |name: &str, program: &Path, specs| {
        eprintln!("Generating a site of {specs} specs");
        Site::create((program, &args.spkg), folder.join(name), &repository, specs)
    };
    let small = create("usual", &args.spkg, usual)?;
    let large = (!args.no_growth).then(|| create("large", &args.spkg, usual * GROWTH));
    let traced = args.calls.then(|| create("traced", &args.spkg, usual));
    let spack = args.spack.as_ref().map(|it| create("spack", it, usual));
    let (large, traced, spack) = (large.transpose()?, traced.transpose()?, spack.transpose()?);

    println!(
        "| Command | ms | CPU ms | MB | Calls | Spack, ms | CPU ms | Ratio \
         | Tenfold, ms | CPU ms | MB | Growth of CPU | Its work |"
    );
    println!("| --- |{} --- |", " --: |".repeat(11));
    for case in &cases {
        let ours = case.sample(&small, args.runs)?;
        let calls = traced.as_ref().map(|it| case.calls(it)).transpose()?;
        let theirs = spack.as_ref().filter(|_| case.is_in_spack);
        let theirs = theirs.map(|it| time(&it.command(case.words), case.status));
        let grown = large.as_ref().map(|it| case.sample(it, args.runs));
        case.print(ours, calls, theirs.transpose()?, grown.transpose()?);
    }
    Ok(())
}

fn cases(only: &[String]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for line in CASES.lines().filter(|line| !line.starts_with('#')) {
        let [kind, tools, work, words] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("`{line}` does not have four fields");
        };
        if only.is_empty() || only.iter().any(|text| words.contains(text)) {
            cases.push(Case {
                is_repeatable: kind != "once",
                status: (kind == "fails").into(),
                is_in_spack: tools == "both",
                work,
                words,
            });
        }
    }
    Ok(cases)
}

impl Case {
    /// The first run gives the memory. If more can follow, they give the times.
    fn sample(&self, site: &Site, runs: usize) -> Result<Sample> {
        let command = site.command(self.words);
        let first = measure(&command, self.status)?;
        if !self.is_repeatable || runs == 0 {
            return Ok(first);
        }
        let later = (0..runs).map(|_| time(&command, self.status));
        Ok(Sample {
            peak_mb: first.peak_mb,
            ..median(&later.collect::<Result<Vec<_>>>()?)
        })
    }

    fn calls(&self, site: &Site) -> Result<u64> {
        let command = site.command(self.words);
        if self.is_repeatable {
            time(&command, self.status)?;
        }
        count_file_calls(&command, self.status)
    }

    fn print(
        &self,
        ours: Sample,
        calls: Option<u64>,
        spack: Option<Sample>,
        grown: Option<Sample>,
    ) {
        let times = |it: Sample| {
            let [wall, cpu] = [it.wall, it.cpu].map(|time| time.as_secs_f64() * 1e3);
            let digits = usize::from(wall < 100.0);
            format!("{wall:.digits$} | {cpu:.digits$}")
        };
        let spack = spack.map_or(" | | ".to_owned(), |it| {
            format!("{} | {:.1}", times(it), it.wall.div_duration_f64(ours.wall))
        });
        let grown = grown.map_or(" | | | ".to_owned(), |it| {
            let growth = it.cpu.div_duration_f64(ours.cpu);
            format!("{} | {} | {growth:.1}", times(it), it.peak_mb)
        });
        let calls = calls.map(|count| count.to_string()).unwrap_or_default();
        let first = if self.is_repeatable { "" } else { ", once" };
        println!(
            "| `{}`{first} | {} | {} | {calls} | {spack} | {grown} | {} |",
            self.words.replace("HOME/", ""),
            times(ours),
            ours.peak_mb,
            self.work
        );
    }
}

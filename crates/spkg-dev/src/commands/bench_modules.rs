//! Times module refreshes and `load`.

use std::time::Instant;

use anyhow::{Context, Result};

use crate::isolated::output;
use crate::module_site::{Inputs, Site};

/// The recorded configuration with the deepest hierarchy.
const CONFIGURATION: &str = "lmod-mpi-lapack";
const REFRESH: &str = "module lmod refresh -y";

/// Time module refreshes and `load`, in the recorded store and in one of many copies of it
///
/// The stores stand for ones that Spack made, so the first refresh asks the recipes for each run
/// environment, which an install by spkg would have recorded.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// The least numbers of specs
    #[arg(long, value_delimiter = ',', default_value = "219,5000")]
    sizes: Vec<usize>,

    /// How many times to run each command
    #[arg(long, default_value_t = 7)]
    runs: usize,
}

pub(crate) fn run(args: Args) -> Result<()> {
    println!(
        "{:>6}  {:<36}{:>12}{:>12}",
        "specs", "command", "median ms", "best ms"
    );
    for &size in &args.sizes {
        let (site, count) = Site::create(&args.inputs, size)?;
        let mut nodes = site.nodes.iter();
        let petsc = nodes.find(|(_, node)| node["name"] == "petsc");
        let load = format!("load --sh petsc/{}", petsc.context("there is no petsc")?.0);
        output(&mut site.spkg(CONFIGURATION, "list petsc")?)?;
        for (title, words, runs, empties_tree) in [
            ("first refresh, which runs recipes", REFRESH, 1, true),
            ("refresh into an empty tree", REFRESH, args.runs, true),
            ("refresh with nothing to change", REFRESH, args.runs, false),
            ("load petsc", &load, args.runs, false),
        ] {
            let mut times = Vec::new();
            for _ in 0..runs.max(1) {
                if empties_tree && site.root(CONFIGURATION).exists() {
                    fs_err::remove_dir_all(site.root(CONFIGURATION))?;
                }
                let mut command = site.spkg(CONFIGURATION, words)?;
                let start = Instant::now();
                output(&mut command)?;
                times.push(start.elapsed().as_secs_f64() * 1e3);
            }
            times.sort_by(f64::total_cmp);
            let (median, best) = (times[times.len() / 2], times[0]);
            println!("{count:>6}  {title:<36}{median:>12.1}{best:>12.1}");
        }
    }
    Ok(())
}

//! Times module refreshes and `load`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::isolated::output;
use crate::measure::{median, time};
use crate::module_site::{Inputs, Site};

/// The recorded configuration with the deepest hierarchy.
const CONFIGURATION: &str = "lmod-mpi-lapack";
const MAKE_INDEX: &str = "providers mpi";
const REFRESH: &str = "module lmod refresh -y";

/// Time module refreshes and `load`, in the recorded store and in one of many copies of it
///
/// The stores stand for ones that Spack made, so the first refresh asks the recipes for each run
/// environment, which an install by spkg would have recorded.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// A `spack` executable, to refresh the modules of each store once
    #[arg(long, value_name = "PROGRAM")]
    spack: Option<PathBuf>,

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
        "specs", "command", "median ms", "CPU ms"
    );
    for &size in &args.sizes {
        let (site, count) = Site::create(&args.inputs, size)?;
        let mut nodes = site.nodes.iter();
        let petsc = nodes.find(|(_, node)| node["name"] == "petsc");
        let load = format!("load --sh petsc/{}", petsc.context("there is no petsc")?.0);
        let report = |title: &str, command: Command, runs: usize, empties_tree: bool| {
            let mut samples = Vec::new();
            for _ in 0..runs.max(1) {
                if empties_tree && site.root(CONFIGURATION).exists() {
                    fs_err::remove_dir_all(site.root(CONFIGURATION))?;
                }
                samples.push(time(&command, 0)?);
            }
            let sample = median(&samples);
            let [wall, cpu] = [sample.wall, sample.cpu].map(|it| it.as_secs_f64() * 1e3);
            println!("{count:>6}  {title:<36}{wall:>12.1}{cpu:>12.1}");
            anyhow::Ok(())
        };
        output(&mut site.spkg(CONFIGURATION, MAKE_INDEX)?)?;
        for (title, words, runs, empties_tree) in [
            ("first refresh, which runs recipes", REFRESH, 1, true),
            ("refresh into an empty tree", REFRESH, args.runs, true),
            ("refresh with nothing to change", REFRESH, args.runs, false),
            ("load petsc", &load, args.runs, false),
        ] {
            report(title, site.spkg(CONFIGURATION, words)?, runs, empties_tree)?;
        }
        if let Some(spack) = &args.spack {
            output(&mut site.spack(spack, CONFIGURATION, MAKE_INDEX)?)?;
            let refresh = site.spack(spack, CONFIGURATION, REFRESH)?;
            report("Spack's refresh into an empty tree", refresh, 1, true)?;
        }
    }
    Ok(())
}
